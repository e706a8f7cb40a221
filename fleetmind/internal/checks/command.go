package checks

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/fleetmind/internal/confine/tether"
)

// What is kept of a command's output, from its end.
const (
	keepOfFailure = 4000
	keepOfSuccess = 600
)

// passedOn are the variables that a command inherits: where things are, and no secret.
var passedOn = []string{
	"PATH", "HOME", "USER", "LOGNAME", "SHELL", "LANG", "LC_ALL", "TZ", "TMPDIR", "XDG_CACHE_HOME",
	"GOROOT", "GOPATH", "GOCACHE", "GOMODCACHE", "CARGO_HOME", "RUSTUP_HOME", "JAVA_HOME", "PYENV_ROOT", "SSL_CERT_FILE", "SSL_CERT_DIR",
	"SYSTEMROOT", "COMSPEC", "PATHEXT", "USERPROFILE", "APPDATA", "LOCALAPPDATA", "TEMP", "TMP",
}

func environment() []string {
	env := slices.DeleteFunc(os.Environ(), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return !slices.Contains(passedOn, strings.ToUpper(name))
	})
	// Our command line treats a check, which runs a worker's code, as it does an agent's shell.
	return append(env, "CI=true", "NO_COLOR=1", "OPENCLAW_SHELL=exec")
}

// tail keeps the last bytes that are written to it.
type tail struct{ text []byte }

func (t *tail) Write(p []byte) (int, error) {
	const keep = 2 * keepOfFailure
	t.text = append(t.text, p[max(len(p)-keep, 0):]...)
	t.text = t.text[max(len(t.text)-keep, 0):]
	return len(p), nil
}

var terminalCodes = regexp.MustCompile(`\x1b\[[0-9;?]*[A-Za-z]|[\x00-\x08\x0b-\x1f]`)

// Run runs commands in a folder until one fails, and returns how each went.
// Nothing that one of them starts outlives it.
func (p *Project) Run(ctx context.Context, folder string, commands ...string) (ran []task.CommandRun, err error) {
	for _, line := range commands {
		c, err := p.runOne(ctx, folder, line)
		if err != nil {
			return ran, err
		}
		if ran = append(ran, c); c.Exit != 0 {
			break
		}
	}
	return ran, nil
}

func (p *Project) runOne(ctx context.Context, folder, line string) (task.CommandRun, error) {
	limited, cancel := context.WithTimeout(ctx, p.Timeout)
	defer cancel()
	var output tail
	began := time.Now()
	cmd := shell(limited, line)
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr, cmd.WaitDelay = folder, environment(), &output, &output, 200*time.Millisecond
	err := tether.Run(cmd)
	c := task.CommandRun{Command: line, Seconds: time.Since(began).Round(time.Millisecond).Seconds()}
	text, keep := terminalCodes.ReplaceAllString(strings.ToValidUTF8(string(output.text), ""), ""), keepOfFailure
	switch exit, exited := errors.AsType[*exec.ExitError](err); {
	case ctx.Err() != nil:
		return c, context.Cause(ctx)
	case err == nil, errors.Is(err, exec.ErrWaitDelay): // It passed, and left something running.
		keep = keepOfSuccess
	case limited.Err() != nil:
		c.Exit, text = -1, fmt.Sprintf("%s\n(killed at the time limit of %s)", text, p.Timeout)
	case exited:
		c.Exit = exit.ExitCode()
	default:
		return c, err
	}
	c.Output = task.Tail(strings.TrimSpace(text), keep)
	return c, nil
}

// failed returns the command that ended a run, if one did.
func failed(ran []task.CommandRun) *task.CommandRun {
	if n := len(ran); n > 0 && ran[n-1].Exit != 0 {
		return &ran[n-1]
	}
	return nil
}

// how says in a few words how a command failed.
func how(c *task.CommandRun) string {
	switch c.Exit {
	case -1:
		return fmt.Sprintf("`%s` was killed", c.Command)
	case notFound:
		return fmt.Sprintf("`%s` names a program that is not there", c.Command)
	}
	return fmt.Sprintf("`%s` exited with status %d", c.Command, c.Exit)
}

// notFound is the shell's status for a program that it cannot find.
const notFound = 127

// MissingProgram returns the program that a command starts with, if that is a plain name which is not on PATH.
func MissingProgram(ctx context.Context, line string) string {
	name := regexp.MustCompile(`^(?:\w+=\S*\s+)*(/?[\w.+-]+(?:/[\w.+-]+)*)(?:\s|$)`).FindStringSubmatch(strings.TrimSpace(line))
	if name == nil || strings.Contains(name[1], "/") && name[1][0] != '/' { // A path in the repository is not ours to judge.
		return ""
	}
	cmd := shell(ctx, lookUp+name[1])
	if cmd.Env = environment(); cmd.Run() != nil {
		return name[1]
	}
	return ""
}
