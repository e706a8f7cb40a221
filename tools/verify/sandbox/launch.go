package sandbox

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"strconv"
	"sync/atomic"
	"syscall"
	"time"
)

// launchFlag makes this binary the launcher: BINARY --confine CELL PROGRAM ARGUMENTS.
const launchFlag = "--confine"

// The launcher exits as a shell does.
const (
	statusCannotRun = 126
	statusSignaled  = 128 // plus the signal's number
	statusKilled    = statusSignaled + int(syscall.SIGKILL)
)

// watchInterval is how often the launcher looks whether its cell and its parent are still there.
const watchInterval = 100 * time.Millisecond

// ErrNoLauncher means that the program has not called [RunIfLauncher].
var ErrNoLauncher = errors.New(
	"this program cannot launch confined commands: call sandbox.RunIfLauncher first in its main or TestMain",
)

// canLaunch is true once RunIfLauncher has returned. A program that does not call it would run its own
// main again in place of each confined command, and from there open more cells without end.
var canLaunch atomic.Bool

// RunIfLauncher runs a confined command and exits, if this process was started by [Cell.Command].
// Otherwise it returns at once. Call it first in the main or TestMain of every program that uses cells.
func RunIfLauncher() {
	if len(os.Args) <= 3 || os.Args[1] != launchFlag {
		canLaunch.Store(true)
		return
	}
	status, err := launch(os.Args[2], os.Args[3:])
	if err != nil {
		fmt.Fprintln(os.Stderr, "cannot run a confined command:", err)
		status = statusCannotRun
	}
	syscall.Exit(status) // Unlike os.Exit, it runs no exit hooks of a program that never started.
}

// launch runs a program in a cell, and stays outside it. It ends the program and all its
// descendants when the program ends, when the cell is closed, or when its own parent goes.
func launch(file string, program []string) (status int, err error) {
	parent := os.Getppid()
	opened, err := os.Stat(file)
	if err != nil {
		return 0, errors.New("its run has ended")
	}
	cell, err := Find(file)
	if err != nil {
		return 0, err
	}
	mechanism, err := mechanismNamed(cell.Mechanism)
	if err != nil {
		return 0, err
	}
	stop := make(chan os.Signal, 1)
	signal.Notify(stop, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	if err := adoptOrphans(); err != nil {
		return 0, fmt.Errorf("adopt its orphans: %w", err)
	}
	if err := giveWay(); err != nil {
		return 0, err
	}
	bounds, err := newWarden(cell)
	if err != nil {
		return 0, fmt.Errorf("watch its bounds: %w", err)
	}
	defer bounds.close()
	defer func() { _ = RemoveAll(cell.scratchDir()) }() // Closing the cell clears what is left.
	cmd, err := mechanism.start(cell, program)
	if err != nil {
		return 0, err
	}
	defer endDescendants(cmd)

	stillWanted := func() bool {
		if why := bounds.verdict(); why != "" {
			fmt.Fprintf(os.Stderr, "\nThis command and all others in its folder were ended, because %s.\n", why)
			return false
		}
		current, err := os.Stat(file)
		sameCell := err == nil && current.ModTime().Equal(opened.ModTime())
		return sameCell && os.Getppid() == parent
	}
	return supervise(cmd, stop, stillWanted), nil
}

// supervise waits until a command ends or must be ended, and returns the status to exit with.
func supervise(cmd *exec.Cmd, stop <-chan os.Signal, stillWanted func() bool) int {
	done := make(chan error, 1)
	go func() { done <- cmd.Wait() }()
	watch := time.Tick(watchInterval)
	for {
		select {
		case <-done:
			return exitStatus(cmd.ProcessState)
		case <-stop:
			return statusKilled
		case <-watch:
			if !stillWanted() {
				return statusKilled
			}
		}
	}
}

func exitStatus(state *os.ProcessState) int {
	if status, ok := state.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		return statusSignaled + int(status.Signal())
	}
	return state.ExitCode()
}

// scratchDir returns a folder that is this launcher's alone, and goes when its command ends.
func (c *Cell) scratchDir() string { return c.privatePath("scratch", strconv.Itoa(os.Getpid())) }

// command readies a program with the cell's variables, and the launcher's own input and output.
func (c *Cell) command(program ...string) *exec.Cmd {
	cmd := exec.Command(program[0], program[1:]...)
	cmd.Env = c.Env
	cmd.Stdin = os.Stdin
	cmd.Stdout = os.Stdout
	cmd.Stderr = os.Stderr
	return cmd
}
