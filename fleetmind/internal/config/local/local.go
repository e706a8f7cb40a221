// Package local keeps what belongs to one gateway, and not to the ledger, in
// small files in the host's state folder: its id, whether it is paused, what it
// has spent each day, the config that it is running, and what setup has changed.
package local

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"

	"github.com/google/uuid"

	"github.com/clawcrew/clawcrew/core/roster"
	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/core/text"
)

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

// GatewayID returns the id by which tasks name this gateway, and makes one up the first time.
func (d Dir) GatewayID() (string, error) {
	const name = "gateway.json"
	id, err := read[string](d, name)
	if id != "" || err != nil {
		return id, err
	}
	id = strings.ReplaceAll(uuid.NewString(), "-", "")[:12]
	return id, write(d, name, id)
}

// NoteUserPath records the PATH that the gateway gives a project which names none.
func (d Dir) NoteUserPath(path string) error { return write(d, "path.json", path) }

// UserPath returns what NoteUserPath recorded.
func (d Dir) UserPath() (string, error) { return read[string](d, "path.json") }

// pausedFile says all by being there. It is empty, so that a gateway can be paused when its disk is full.
const pausedFile = "paused.json"

// Paused reports whether a person has paused this gateway's runs.
func (d Dir) Paused() bool {
	_, err := os.Stat(d.Path(pausedFile))
	return err == nil
}

// SetPaused pauses or resumes this gateway's runs, if the actor may, and says what happens now.
func (d Dir) SetPaused(actor task.Actor, paused bool) (string, error) {
	if _, err := actor.Admit(task.Pause, false); err != nil {
		return "", err
	}
	if paused {
		return d.pause()
	}
	return d.resume()
}

func (d Dir) pause() (string, error) {
	if err := os.MkdirAll(string(d), 0o700); err != nil {
		return "", fmt.Errorf("pause: %w", err)
	}
	if err := os.WriteFile(d.Path(pausedFile), nil, 0o600); err != nil {
		return "", fmt.Errorf("pause: %w", err)
	}
	return "Paused. This gateway's runs stop, and none starts until you resume. Checks and landings go on.", nil
}

func (d Dir) resume() (string, error) {
	err := os.Remove(d.Path(pausedFile))
	if errors.Is(err, fs.ErrNotExist) {
		return "This gateway is not paused.", nil
	}
	if err != nil {
		return "", fmt.Errorf("resume: %w", err)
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
	return write(d, "running.json", Running{PID: os.Getpid(), Digest: Digest(config), Team: team})
}

// Running returns what the gateway's process last announced.
func (d Dir) Running() (Running, error) { return read[Running](d, "running.json") }

// Alive reports whether the process that announced the config is still there.
func (r Running) Alive() bool {
	if r.PID <= 0 {
		return false
	}
	process, err := os.FindProcess(r.PID)
	if err != nil {
		return false
	}
	if runtime.GOOS == "windows" { // There FindProcess fails for a process that has ended.
		return true
	}
	return process.Signal(syscall.Signal(0)) == nil
}

// Setting is a change that setup has made to the host's config.
type Setting struct {
	// Keys are the path to the setting. Existed counts how many of them were in the config before.
	Keys    []string `json:"keys"`
	Existed int      `json:"existed"`
	Was     any      `json:"was,omitempty"`
	Value   any      `json:"value"`
}

// Settings returns what setup has changed, in order.
func (d Dir) Settings() ([]Setting, error) { return read[[]Setting](d, "setup.json") }

// NoteSettings replaces the record of what setup has changed.
func (d Dir) NoteSettings(all []Setting) error { return write(d, "setup.json", all) }
