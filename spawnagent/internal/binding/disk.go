package binding

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/natefinch/atomic"
)

// The formats of both kinds of file. The second adds agents, and is the one that is written.
const (
	firstVersion  = 1
	agentsVersion = 2
)

// record is a file's content: a binding, or an intent to make one.
type record struct {
	Version int `json:"version"`
	// SessionKey is the child's, and is empty in an intent.
	SessionKey string `json:"sessionKey,omitempty"`
	Intent
	// ClaimedBy is the child that an intent has recognised by its label.
	ClaimedBy string `json:"claimedBy,omitempty"`
}

// digest names a file for a key, which may hold any character.
func digest(key string) string {
	sum := sha256.Sum256([]byte(key))
	return hex.EncodeToString(sum[:16])
}

func (s *Store) bindingPath(sessionKey string) string {
	return filepath.Join(s.dir, "bindings", digest(sessionKey)+".json")
}

func (s *Store) intentPath(parent, id string) string {
	return filepath.Join(s.dir, "intents", digest(parent)+"-"+digest(id)+".json")
}

// intents reads, by path, those whose file's name has the prefix.
func (s *Store) intents(prefix string) (map[string]record, error) {
	dir := filepath.Join(s.dir, "intents")
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, unlessMissing(err)
	}
	intents := map[string]record{}
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), prefix) || filepath.Ext(entry.Name()) != ".json" {
			continue
		}
		path := filepath.Join(dir, entry.Name())
		if intent, err := load(path); err == nil {
			intents[path] = intent
		} else if unlessMissing(err) != nil {
			return nil, err
		}
	}
	return intents, nil
}

func load(path string) (record, error) {
	var r record
	text, err := os.ReadFile(path)
	if err != nil {
		return r, err
	}
	switch err := json.Unmarshal(text, &r); {
	case err != nil:
		return r, fmt.Errorf("%s is damaged: %w", path, err)
	case r.Version != firstVersion && r.Version != agentsVersion:
		return r, fmt.Errorf(
			"%s has format %d, and this release reads formats up to %d",
			path,
			r.Version,
			agentsVersion,
		)
	case len(r.Limits) == 0:
		return r, fmt.Errorf("%s is damaged: it has no limits", path)
	}
	return r, nil
}

// save leaves either the whole record or none of it.
func save(path string, r record) error {
	r.Version = agentsVersion
	text, err := json.Marshal(r)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	if err := atomic.WriteFile(path, bytes.NewReader(text)); err != nil {
		return err
	}
	// The new name must outlast a power cut too. Windows cannot sync a folder, and need not.
	if dir, err := os.Open(filepath.Dir(path)); err == nil {
		_ = dir.Sync()
		return dir.Close()
	}
	return nil
}

func unlessMissing(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

// Check reads every stored file. It counts the bindings, and returns what is
// wrong with those that cannot be used, or with the folder.
func (s *Store) Check() (bindings int, faults []error) {
	for _, kind := range []string{"bindings", "intents"} {
		dir := filepath.Join(s.dir, kind)
		entries, err := os.ReadDir(dir)
		if unlessMissing(err) != nil {
			faults = append(faults, err)
			continue
		}
		for _, entry := range entries {
			if filepath.Ext(entry.Name()) != ".json" {
				continue
			}
			if r, err := load(filepath.Join(dir, entry.Name())); unlessMissing(err) != nil {
				faults = append(faults, err)
			} else if r.SessionKey != "" {
				bindings++
			}
		}
	}
	return bindings, faults
}
