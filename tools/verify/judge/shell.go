package judge

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"time"

	"github.com/clawcrew/clawcrew/core/proof"
	"github.com/clawcrew/clawcrew/core/results"
	"github.com/clawcrew/clawcrew/core/text"
	"github.com/clawcrew/clawcrew/tools/verify/sandbox"
	"github.com/clawcrew/clawcrew/tools/verify/sandbox/tether"
)

// Shell runs commands in one folder, with a judge's Access. Nothing that a command starts outlives it.
type Shell struct {
	folder  string
	timeout time.Duration
	env     []string
	// temp is a folder that its commands may write in. Without one, it is the system's.
	temp string
	// reportGlobs name the reports that the checks write by themselves.
	reportGlobs []string
	// wrappers is the folder with the runners' wrappers. It lasts as long as the shell,
	// since one check may record a program's path for the next.
	wrappers string
	// cell is nil if the commands are unconfined.
	cell *sandbox.Cell
	// services is nil if the policy has none.
	services *services
	// coldCache is a cache of its own, if it has one.
	coldCache string
	// refused are the hosts that its commands have asked for in vain.
	refused []string
}

// OpenShell returns a shell that must be closed. If it cannot be confined, the error is a Trouble.
func (j *Judge) OpenShell(ctx context.Context, cache Cache, folder string) (*Shell, error) {
	s := &Shell{folder: folder, timeout: j.Policy.Timeout, reportGlobs: j.Policy.Results}
	if j.Access.Unconfined {
		s.env = j.Access.PlainEnvironment()
	} else if err := s.confine(ctx, j, cache); err != nil {
		s.Close()
		return nil, err
	}
	if err := s.claimServices(ctx, j); err != nil {
		s.Close()
		return nil, err
	}
	if err := s.makeWrappers(); err != nil {
		s.Close()
		return nil, fmt.Errorf("write the wrappers of the test runners: %w", err)
	}
	return s, nil
}

// confine gives the shell its cell.
func (s *Shell) confine(ctx context.Context, j *Judge, cache Cache) error {
	name := "shell-" + rand.Text()
	cacheDir := j.Store.Cache(string(cache))
	// What came from a lent host must serve no other change. Nor may it hide from a later run that the host is needed.
	if len(j.Access.Network.Lent) > 0 && cache != AuthorsCache {
		s.coldCache = filepath.Join(j.Home, "checks", copyPrefix+name)
		cacheDir = s.coldCache
	}
	cell, err := j.openCell(ctx, name, cacheDir, s.folder)
	if err != nil {
		return err
	}
	s.cell = cell
	s.env = cell.Env
	s.temp = cell.SharedTemp()
	return nil
}

// claimServices gets the shell its turn at the ports of the policy's services.
// That comes before the setup, which must not reach a server of the person's either.
func (s *Shell) claimServices(ctx context.Context, j *Judge) (err error) {
	if len(j.Policy.Services) == 0 {
		return nil
	}
	cell := s.cell
	if cell == nil {
		cell, err = j.OpenUnconfinedCell("shell-"+rand.Text(), s.folder)
		if err != nil {
			return err
		}
	}
	s.services, err = j.claimServices(ctx, cell)
	if err != nil {
		_ = cell.Close() // Nothing has run in it.
	}
	return err
}

func (s *Shell) makeWrappers() error {
	dir, err := os.MkdirTemp(s.temp, "wrappers-")
	if err != nil {
		return err
	}
	s.wrappers = dir
	return writeWrappers(dir)
}

// Close ends the shell's services, and removes its temporary folder.
func (s *Shell) Close() {
	if s.services != nil {
		s.services.close()
	}
	_ = os.RemoveAll(s.wrappers) // It lies in a temporary folder.
	if s.cell != nil {
		_ = s.cell.Close() // The system clears what is left of it.
	}
	if s.coldCache != "" {
		_ = sandbox.RemoveAll(s.coldCache) // RemoveCopies clears what is left.
	}
}

// SetupRun is how the setup commands went.
type SetupRun struct {
	// Failed is the first that failed, or nil.
	Failed *proof.CommandRun
	// Refused are the hosts that any of them has asked for in vain.
	Refused []string
}

// RunSetup runs the setup commands in an author's folder, until one fails.
func (j *Judge) RunSetup(ctx context.Context, folder string) (SetupRun, error) {
	shell, err := j.OpenShell(ctx, AuthorsCache, folder)
	if err != nil {
		return SetupRun{}, err
	}
	defer shell.Close()
	for _, line := range j.Policy.Setup {
		ran, err := shell.Run(ctx, line)
		if err != nil {
			return SetupRun{}, err
		}
		if ran.Exit != 0 {
			return SetupRun{Failed: &ran, Refused: shell.refused}, nil
		}
	}
	return SetupRun{Refused: shell.refused}, nil
}

// Run runs one command. A command that fails is no error.
func (s *Shell) Run(ctx context.Context, line string) (proof.CommandRun, error) {
	var end tail
	exit, err := s.execute(ctx, line, &end)
	return s.record(line, exit, &end), err
}

// RunCheck is Run for a check, and also reads how each test came out. The first check starts the services.
// If one of them does not come up, its run is returned in place of the check's.
func (s *Shell) RunCheck(ctx context.Context, line string) (proof.CommandRun, *results.Run, error) {
	if s.services != nil {
		failed, err := s.services.start(ctx)
		if err != nil {
			return proof.CommandRun{}, nil, err
		}
		if failed != nil {
			return *failed, &results.Run{}, nil
		}
	}
	if runtime.GOOS == "windows" { // The prelude is written for a POSIX shell.
		ran, err := s.Run(ctx, line)
		return ran, &results.Run{}, err
	}
	reports, err := s.newReports()
	if err != nil {
		return proof.CommandRun{}, nil, fmt.Errorf("prepare for the test reports of `%s`: %w", line, err)
	}
	defer reports.remove()

	var end tail
	printed := results.Output{Rest: &end}
	exit, err := s.execute(ctx, reports.prelude()+line, &printed)
	if err != nil {
		return proof.CommandRun{}, nil, err
	}
	printed.Close()
	ran := s.record(line, exit, &end)
	tests, unreadable := reports.read(&printed.Run)
	if unreadable != nil && ran.Exit == 0 {
		ran.Exit = 1
		ran.Output = text.Line(unreadable.Error(), keepOfFailure)
	}
	return ran, tests, nil
}

// ending is how a command's process ended.
type ending struct {
	status   int
	timedOut bool
	took     time.Duration
}

// execute runs a script, and writes all that it prints to output.
func (s *Shell) execute(ctx context.Context, script string, output io.Writer) (ending, error) {
	limited, cancel := context.WithTimeout(ctx, s.timeout)
	defer cancel()
	began := time.Now()
	cmd, err := s.command(limited, script)
	if err != nil {
		return ending{}, fmt.Errorf("confine a command: %w", err)
	}
	cmd.Dir = s.folder
	cmd.Env = s.env
	cmd.Stdout = output
	cmd.Stderr = output
	cmd.WaitDelay = 200 * time.Millisecond
	err = tether.Run(cmd)

	took := time.Since(began)
	exit, exited := errors.AsType[*exec.ExitError](err)
	switch {
	case ctx.Err() != nil:
		return ending{}, context.Cause(ctx)
	case err == nil, errors.Is(err, exec.ErrWaitDelay): // The second has passed, and left something running.
		return ending{took: took}, nil
	case limited.Err() != nil:
		return ending{status: killed, timedOut: true, took: took}, nil
	case exited:
		return ending{status: exit.ExitCode(), took: took}, nil
	}
	return ending{}, fmt.Errorf("start a command: %w", err)
}

func (s *Shell) command(ctx context.Context, script string) (*exec.Cmd, error) {
	if s.cell == nil {
		return plainShell(ctx, script), nil
	}
	words, err := s.cell.Command("/bin/sh", "-c", script)
	if err != nil {
		return nil, err
	}
	return exec.CommandContext(ctx, words[0], words[1:]...), nil
}

// record returns a command's run as a proof keeps it.
func (s *Shell) record(line string, exit ending, end *tail) proof.CommandRun {
	if exit.timedOut {
		fmt.Fprintf(end, "\n(killed at the time limit of %s)", s.timeout)
	}
	ran := proof.CommandRun{Command: line, Exit: exit.status, Seconds: exit.took.Round(time.Millisecond).Seconds()}
	refused, overBound := s.takeNotes()
	if exit.status == 0 {
		ran.Output = text.Tail(end.printable(), keepOfSuccess)
		return ran
	}
	ran.Output = text.Tail(end.printable(), keepOfFailure)
	ran.Refused = refused[:min(len(refused), maxRefused)]
	ran.OverBound = overBound
	if s.cell != nil {
		ran.Lack = s.cell.Advice(line, ran.Output)
	}
	return ran
}

// maxRefused is how many refused hosts a proof keeps for one command, and for one run.
const maxRefused = 20

// takeNotes returns what the cell has noted since the command before.
func (s *Shell) takeNotes() (refused []string, overBound string) {
	if s.cell == nil {
		return nil, ""
	}
	refused = s.cell.TakeRefused()
	for _, host := range refused {
		if len(s.refused) < maxRefused && !slices.Contains(s.refused, host) {
			s.refused = append(s.refused, host)
		}
	}
	return refused, s.cell.TakeOverBound()
}

// borrowed returns the lent hosts that its commands have reached.
func (s *Shell) borrowed() []string {
	if s.cell == nil {
		return nil
	}
	return s.cell.Borrowed()
}
