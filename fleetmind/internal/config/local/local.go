// Package local keeps what belongs to one gateway, and not to the ledger, in
// small files in the host's state folder: its id, whether it is paused, what it
// has spent each day, the config that it is running, and what setup has changed.
package local

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"

	"github.com/google/uuid"
	"github.com/natefinch/atomic"

	"github.com/clawcrew/clawcrew/core/roster"
	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/core/text"
)

// version is that of every file here.
const version = 1

// Dir is the plugin's folder.
type Dir string

// In returns the plugin's folder in the host's state folder.
func In(stateDir string) Dir { return Dir(filepath.Join(stateDir, "fleetmind-delegation")) }

// Path returns the path of something in the folder.
func (d Dir) Path(names ...string) string {
	return filepath.Join(append([]string{string(d)}, names...)...)
}

// Private returns where the host keeps its state and its config.
func (d Dir) Private() []string {
	return []string{filepath.Dir(string(d)), os.Getenv("OPENCLAW_CONFIG_PATH")}
}

type file[T any] struct {
	Version int `json:"version"`
	Content T   `json:"content"`
}

// read returns the zero value for a file that is not there.
func read[T any](d Dir, name string) (T, error) {
	var f file[T]
	text, err := os.ReadFile(d.Path(name))
	if errors.Is(err, fs.ErrNotExist) {
		return f.Content, nil
	}
	if err == nil {
		err = json.Unmarshal(text, &f)
	}
	switch {
	case err != nil:
		err = fmt.Errorf("cannot read %s; mend or remove it: %w", d.Path(name), err)
	case f.Version != version:
		err = fmt.Errorf(
			"%s has version %d, and this release knows version %d; upgrade the plugin",
			d.Path(name),
			f.Version,
			version,
		)
	}
	return f.Content, err
}

func write[T any](d Dir, name string, content T) error {
	if err := os.MkdirAll(string(d), 0o700); err != nil {
		return err
	}
	return atomic.WriteFile(d.Path(name), bytes.NewReader(text.JSON(file[T]{version, content}, "")))
}

// GatewayID returns the id by which tasks name this gateway, and makes one up the first time.
func (d Dir) GatewayID() (string, error) {
	id, err := read[string](d, "gateway.json")
	if id == "" && err == nil {
		id = strings.ReplaceAll(uuid.NewString(), "-", "")[:12]
		err = write(d, "gateway.json", id)
	}
	return id, err
}

// NoteUserPath records the PATH that the gateway gives a project which names none.
func (d Dir) NoteUserPath(path string) error { return write(d, "path.json", path) }

// UserPath returns what NoteUserPath recorded.
func (d Dir) UserPath() (string, error) { return read[string](d, "path.json") }

// Paused reports whether a person has paused this gateway's runs.
func (d Dir) Paused() bool {
	_, err := os.Stat(d.Path("paused.json"))
	return err == nil
}

// SetPaused pauses or resumes this gateway's runs, if the actor may, and says what happens now.
func (d Dir) SetPaused(actor task.Actor, paused bool) (string, error) {
	if _, err := actor.Admit(task.Pause, false); err != nil {
		return "", err
	}
	if paused {
		return "Paused. This gateway's runs stop, and none starts until you resume. Checks and landings go on.", write(
			d,
			"paused.json",
			actor.Name,
		)
	}
	if err := os.Remove(d.Path("paused.json")); errors.Is(err, fs.ErrNotExist) {
		return "This gateway is not paused.", nil
	} else if err != nil {
		return "", err
	}
	return "Resumed. Work goes on where it stopped.", nil
}

// Running is the config that the gateway's process last started with. The binary,
// run alone, has no config, and learns the team's rules from this.
type Running struct {
	PID    int         `json:"pid"`
	Digest string      `json:"digest"`
	Team   roster.Team `json:"team"`
}

// Digest identifies a config, without giving away its secrets.
func Digest(config any) string { return fmt.Sprintf("%x", sha256.Sum256(text.JSON(config, ""))) }

// Announce records that this process runs a config.
func (d Dir) Announce(config any, team roster.Team) error {
	return write(d, "running.json", Running{os.Getpid(), Digest(config), team})
}

// Running returns what the gateway's process last announced.
func (d Dir) Running() (Running, error) { return read[Running](d, "running.json") }

// Alive reports whether that process is still there.
func (r Running) Alive() bool {
	process, err := os.FindProcess(r.PID)
	return r.PID > 0 && err == nil && (runtime.GOOS == "windows" || process.Signal(syscall.Signal(0)) == nil)
}

// Setting is one that setup has changed in the host's config.
type Setting struct {
	// Keys lead to it. The first Existed of them were there before.
	Keys    []string `json:"keys"`
	Existed int      `json:"existed"`
	Was     any      `json:"was,omitempty"`
	Value   any      `json:"value"`
}

// Settings returns what setup has changed, in order.
func (d Dir) Settings() ([]Setting, error) { return read[[]Setting](d, "setup.json") }

// NoteSettings replaces that.
func (d Dir) NoteSettings(all []Setting) error { return write(d, "setup.json", all) }
