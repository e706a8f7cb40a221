package judge

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/natefinch/atomic"

	"github.com/clawcrew/clawcrew/core/results"
	"github.com/clawcrew/clawcrew/core/text"
	"github.com/clawcrew/clawcrew/tools/verify/gitstore"
)

// The store's notes keep the results of the last few trees that passed, and a list of flaky tests.
// All of that can be found out again, so a note that cannot be read counts as missing.
const (
	memoryVersion = 2
	keptResults   = 32
	keptFlaky     = 500
)

type note[T any] struct {
	Version int `json:"version"`
	Content T   `json:"content"`
}

func readNote[T any](file string) (none T) {
	data, err := os.ReadFile(file)
	if err != nil {
		return none
	}
	var n note[T]
	err = json.Unmarshal(data, &n)
	if err != nil || n.Version != memoryVersion {
		return none
	}
	return n.Content
}

func writeNote[T any](file string, content T) error {
	if err := os.MkdirAll(filepath.Dir(file), 0o700); err != nil {
		return err
	}
	data := text.JSON(note[T]{Version: memoryVersion, Content: content}, "")
	return atomic.WriteFile(file, bytes.NewReader(data))
}

// resultsDigest names the settings that decide the results of a tree.
// Access is among them, since a test may skip itself when it lacks a path or a variable.
func (j *Judge) resultsDigest() string {
	access := j.Access
	access.Private = nil // It differs between the programs that share a store.
	return digestOf([]any{j.Policy.Setup, j.Policy.Services, j.Policy.Checks, j.Policy.Results, access})
}

// variablesDigest names the values of the variables that the commands are given.
func (j *Judge) variablesDigest() string {
	var values []string
	for _, name := range j.Access.PassEnv {
		values = append(values, os.Getenv(name))
	}
	return digestOf(values)
}

func digestOf(value any) string { return fmt.Sprintf("%.8x", sha256.Sum256(text.JSON(value, ""))) }

func (j *Judge) resultsFile(ctx context.Context, commit gitstore.Commit) (string, error) {
	tree, err := j.Store.TreeOf(ctx, commit)
	if err != nil {
		return "", err
	}
	return j.Store.Note("results", fmt.Sprintf("%s-%s-%s.json", j.resultsDigest(), j.variablesDigest(), tree)), nil
}

// knownResults returns the results of a commit's files and when they passed, or nil.
func (j *Judge) knownResults(ctx context.Context, commit gitstore.Commit) (*results.Run, time.Time) {
	file, err := j.resultsFile(ctx, commit)
	if err != nil {
		return nil, time.Time{}
	}
	info, err := os.Stat(file)
	if err != nil {
		return nil, time.Time{}
	}
	return readNote[*results.Run](file), info.ModTime()
}

func (j *Judge) keepResults(ctx context.Context, commit gitstore.Commit, run *results.Run) error {
	file, err := j.resultsFile(ctx, commit)
	if err != nil {
		return err
	}
	files := j.resultsFiles("")
	room := keptResults + j.lookAhead() - 1
	for _, old := range files[min(len(files), room):] {
		_ = os.Remove(old) // Another run may have been first.
	}
	if err := writeNote(file, run); err != nil {
		return fmt.Errorf("keep the results of the checks: %w", err)
	}
	return nil
}

// resultsFiles lists the files of results whose names have a prefix, the newest first.
func (j *Judge) resultsFiles(prefix string) []string {
	entries, _ := os.ReadDir(j.Store.Note("results")) // There is none before the first check.
	written := map[string]time.Time{}
	for _, entry := range entries {
		name := entry.Name()
		info, err := entry.Info()
		if err == nil && strings.HasPrefix(name, prefix) && strings.HasSuffix(name, ".json") {
			written[j.Store.Note("results", name)] = info.ModTime()
		}
	}
	return slices.SortedFunc(maps.Keys(written), func(a, b string) int { return written[b].Compare(written[a]) })
}

// LatestResults returns those of the last run of these checks that passed, or nil.
func (j *Judge) LatestResults() *results.Run {
	files := j.resultsFiles(j.resultsDigest())
	if len(files) == 0 {
		return nil
	}
	return readNote[*results.Run](files[0])
}

// FlakyFile is where the list of flaky tests is kept.
func (j *Judge) FlakyFile() string { return j.Store.Note("flaky.json") }

// Flaky returns the tests, or checks, that have failed and then passed on the same files, with how often.
func (j *Judge) Flaky() map[string]int { return readNote[map[string]int](j.FlakyFile()) }

// noteFlaky adds to the list of flaky tests, and returns those that are new to it.
func (j *Judge) noteFlaky(names []string) (added []string, err error) {
	j.Activity.flakyList.Lock()
	defer j.Activity.flakyList.Unlock()
	counts := map[string]int{}
	maps.Copy(counts, j.Flaky())
	for _, name := range names {
		if counts[name] == 0 {
			added = append(added, name)
		}
		if counts[name] > 0 || len(counts) < keptFlaky {
			counts[name]++
		}
	}
	if err := writeNote(j.FlakyFile(), counts); err != nil {
		return nil, fmt.Errorf("keep the list of flaky tests: %w", err)
	}
	return added, nil
}
