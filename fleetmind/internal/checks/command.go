package checks

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"regexp"
	"runtime"
	"strings"
	"time"

	"github.com/clawcrew/clawcrew/core/proof"
	"github.com/clawcrew/clawcrew/core/results"
	"github.com/clawcrew/clawcrew/core/text"
	"github.com/clawcrew/clawcrew/fleetmind/internal/confine"
	"github.com/clawcrew/clawcrew/fleetmind/internal/confine/tether"
)

// What is kept of a command's output, from its end.
const (
	keepOfFailure = 4000
	keepOfSuccess = 600
)

// tail keeps the last bytes that are written to it.
type tail struct{ text []byte }

func (t *tail) Write(p []byte) (int, error) {
	const keep = 2 * keepOfFailure
	t.text = append(t.text, p[max(len(p)-keep, 0):]...)
	t.text = t.text[max(len(t.text)-keep, 0):]
	return len(p), nil
}

var terminalCodes = regexp.MustCompile(`\x1b\[[0-9;?]*[A-Za-z]|[\x00-\x08\x0b-\x1f]`)

// Shell runs commands in one folder, with the project's access.
type Shell struct {
	folder  string
	timeout time.Duration
	env     []string
	// temp is a folder that its commands may write in, and results are the globs of their reports.
	temp    string
	results []string
	// cell is nil in a project that is unconfined.
	cell *confine.Cell
}

// OpenShell returns a shell that must be closed. If it cannot be confined, the error is a *repo.Trouble.
func (p *Project) OpenShell(ctx context.Context, user User, folder string) (s *Shell, err error) {
	s = &Shell{folder: folder, timeout: p.Timeout, env: p.PlainEnvironment(), results: p.Results}
	if p.Unconfined {
		return s, nil
	}
	if s.cell, err = p.OpenCell(ctx, user, folder, CellFile(p.Home, "shell-"+rand.Text())); err != nil {
		return nil, err
	}
	s.env, s.temp = s.cell.Env, s.cell.Temp
	return s, nil
}

// Close removes the shell's temporary folder.
func (s *Shell) Close() {
	if s.cell != nil {
		_ = s.cell.Close() // The system clears what is left of it.
	}
}

// Run runs commands in a folder until one fails, and returns how each went.
func (p *Project) Run(
	ctx context.Context,
	user User,
	folder string,
	commands ...string,
) (ran []proof.CommandRun, err error) {
	s, err := p.OpenShell(ctx, user, folder)
	if err != nil {
		return nil, err
	}
	defer s.Close()
	for _, line := range commands {
		c, _, err := s.Run(ctx, line, false)
		if err != nil {
			return ran, err
		}
		if ran = append(ran, c); c.Exit != 0 {
			break
		}
	}
	return ran, nil
}

func (s *Shell) command(ctx context.Context, line string) (*exec.Cmd, error) {
	if s.cell == nil {
		return shell(ctx, line), nil
	}
	words, err := s.cell.Command("/bin/sh", "-c", line)
	return exec.CommandContext(ctx, words[0], words[1:]...), err
}

// Run runs one command, and for a check reads how each test came out. Nothing that it starts outlives it.
func (s *Shell) Run(ctx context.Context, line string, isCheck bool) (proof.CommandRun, *results.Run, error) {
	var end tail
	if !isCheck || runtime.GOOS == "windows" {
		c, err := s.run(ctx, "", line, &end, func() []byte { return end.text })
		return c, &results.Run{}, err
	}
	reports, err := s.newReports()
	defer os.RemoveAll(reports.dir)
	if err != nil {
		return proof.CommandRun{}, nil, err
	}
	printed := results.Output{Rest: &end}
	c, err := s.run(ctx, reports.prelude(), line, &printed, func() []byte { printed.Close(); return end.text })
	tests, unread := reports.read(&printed.Run)
	if unread != nil && c.Exit == 0 {
		c.Exit, c.Output = 1, text.Line(unread.Error(), keepOfFailure)
	}
	return c, tests, err
}

// run writes what the command prints to output, and keeps what kept then returns.
func (s *Shell) run(
	ctx context.Context,
	prelude, line string,
	output io.Writer,
	kept func() []byte,
) (proof.CommandRun, error) {
	limited, cancel := context.WithTimeout(ctx, s.timeout)
	defer cancel()
	began := time.Now()
	cmd, err := s.command(limited, prelude+line)
	if err != nil {
		return proof.CommandRun{}, err
	}
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr, cmd.WaitDelay = s.folder, s.env, output, output, 200*time.Millisecond
	err = tether.Run(cmd)
	c := proof.CommandRun{Command: line, Seconds: time.Since(began).Round(time.Millisecond).Seconds()}
	words, keep := terminalCodes.ReplaceAllString(strings.ToValidUTF8(string(kept()), ""), ""), keepOfFailure
	switch exit, exited := errors.AsType[*exec.ExitError](err); {
	case ctx.Err() != nil:
		return c, context.Cause(ctx)
	case err == nil, errors.Is(err, exec.ErrWaitDelay): // It passed, and left something running.
		keep = keepOfSuccess
	case limited.Err() != nil:
		c.Exit, words = -1, fmt.Sprintf("%s\n(killed at the time limit of %s)", words, s.timeout)
	case exited:
		c.Exit = exit.ExitCode()
	default:
		return c, err
	}
	c.Output = text.Tail(strings.TrimSpace(words), keep)
	return c, nil
}

// failed returns the command that ended a run, if one did.
func failed(ran []proof.CommandRun) *proof.CommandRun {
	if n := len(ran); n > 0 && ran[n-1].Exit != 0 {
		return &ran[n-1]
	}
	return nil
}

// how says in a few words how a command failed.
func how(c *proof.CommandRun) string {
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
func (a *Access) MissingProgram(ctx context.Context, line string) string {
	name := regexp.MustCompile(`^(?:\w+=\S*\s+)*(/?[\w.+-]+(?:/[\w.+-]+)*)(?:\s|$)`).
		FindStringSubmatch(strings.TrimSpace(line))
	if name == nil ||
		strings.Contains(name[1], "/") && name[1][0] != '/' { // A path in the repository is not ours to judge.
		return ""
	}
	cmd := shell(ctx, lookUp+name[1])
	if cmd.Env = a.PlainEnvironment(); cmd.Run() != nil {
		return name[1]
	}
	return ""
}
