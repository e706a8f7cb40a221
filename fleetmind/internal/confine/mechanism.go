package confine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"time"
)

// Mechanism is one way to enforce a policy.
type Mechanism struct {
	Name string
	// Gaps says what it cannot prevent on this machine.
	Gaps func() []string
	// hides says that what is denied seems not to be there.
	hides bool
	// start starts a program under a cell's policy. It is called in the launcher.
	start func(c *Cell, program []string) (*exec.Cmd, error)
}

// Unavailable says why nothing can be confined on this machine.
type Unavailable struct{ Tried []string }

func (u *Unavailable) Error() string {
	return "Commands cannot be confined on this machine: " + cmp.Or(
		strings.Join(u.Tried, "; "),
		"we know no means on "+runtime.GOOS,
	) + "."
}

// Mend says what would make a mechanism work.
const Mend = "On Linux, install bubblewrap (`sudo apt-get install bubblewrap`), or use a kernel with Landlock"

var chosen struct {
	sync.Mutex
	mechanism *Mechanism
}

// Choose returns the first mechanism that passes a self-test on this machine, or an *Unavailable. It remembers only a success.
func Choose(ctx context.Context) (Mechanism, error) {
	chosen.Lock()
	defer chosen.Unlock()
	var failed Unavailable
	for i := 0; chosen.mechanism == nil; i++ {
		if i == len(mechanisms) {
			return Mechanism{}, cmp.Or[error](ctx.Err(), &failed)
		} else if err := selfTest(ctx, mechanisms[i]); err != nil {
			failed.Tried = append(failed.Tried, fmt.Sprintf("%s: %.300v", mechanisms[i].Name, err))
		} else {
			chosen.mechanism = &mechanisms[i]
		}
	}
	return *chosen.mechanism, nil
}

// canaryScript writes in its own folder, and then tries a file outside it.
const canaryScript = `echo own > own && cat own; { cat "$0"; echo spoilt > "$0"; echo new > "$0.new"; } 2>/dev/null; true`

// selfTest has a command try to read and write a canary.
func selfTest(ctx context.Context, m Mechanism) error {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	dir, err := os.MkdirTemp("", "fm-test-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	const song = "canary\n"
	folder, canary := filepath.Join(dir, "folder"), filepath.Join(dir, "canary")
	if err := cmp.Or(os.Mkdir(folder, 0o700), os.WriteFile(canary, []byte(song), 0o600)); err != nil {
		return err
	}
	c, err := open(m, filepath.Join(dir, "cell.json"), Scope{Folder: folder, Cache: folder, Path: "/usr/bin:/bin"})
	if err != nil {
		return err
	}
	defer c.Close()
	words, err := c.Command("/bin/sh", "-c", canaryScript, canary)
	if err != nil {
		return err
	}
	cmd := exec.CommandContext(ctx, words[0], words[1:]...)
	cmd.Dir = folder
	out, err := cmd.CombinedOutput()
	after, _ := os.ReadFile(canary)
	switch {
	case err != nil || !strings.HasPrefix(string(out), "own\n"):
		return fmt.Errorf("it does not run (%s)", cmp.Or(strings.TrimSpace(string(out)), fmt.Sprint(err)))
	case strings.Contains(string(out), song):
		return errors.New("a command could read a file outside its folder")
	case string(after) != song || len(realPaths(canary+".new")) > 0:
		return errors.New("a command could write outside its folder")
	}
	return nil
}
