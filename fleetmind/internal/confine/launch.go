package confine

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"slices"
	"syscall"
	"time"
)

// launchFlag makes this binary the launcher: BINARY --confine CELL PROGRAM ARGUMENTS.
const launchFlag = "--confine"

// cannotLaunch is the shell's status for a command that cannot be run.
const cannotLaunch = 126

// The launcher takes over here, so that it works in every binary that can open a cell, and starts none of the rest.
func init() {
	if len(os.Args) > 3 && os.Args[1] == launchFlag {
		status, err := launch(os.Args[2], os.Args[3:])
		if err != nil {
			fmt.Fprintln(os.Stderr, "cannot run a confined command:", err)
		}
		syscall.Exit(status) // Unlike os.Exit, it runs nothing more of a program that was never started.
	}
}

// launch runs a program in a cell, and stays outside it. It ends the program and all its
// descendants when the program ends, when the cell is closed, or when its own parent goes.
func launch(file string, program []string) (status int, err error) {
	parent := os.Getppid()
	opened, err := os.Stat(file)
	if err != nil {
		return cannotLaunch, errors.New("its run has ended")
	}
	c, err := Find(file)
	i := slices.IndexFunc(mechanisms, func(m Mechanism) bool { return m.Name == c.Mechanism })
	if err != nil || i < 0 {
		return cannotLaunch, errors.Join(err, errors.New("no mechanism is known for it"))
	}
	stop := make(chan os.Signal, 1)
	signal.Notify(stop, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	if err := adoptOrphans(); err != nil {
		return cannotLaunch, err
	}
	cmd, err := mechanisms[i].start(c, program)
	if err != nil {
		return cannotLaunch, err
	}
	defer endDescendants(cmd)
	done := make(chan error, 1)
	go func() { done <- cmd.Wait() }()
	for watch := time.Tick(100 * time.Millisecond); ; {
		select {
		case <-done:
			if ended, _ := cmd.ProcessState.Sys().(syscall.WaitStatus); ended.Signaled() {
				return 128 + int(ended.Signal()), nil
			}
			return cmd.ProcessState.ExitCode(), nil
		case <-stop:
		case <-watch:
			if now, err := os.Stat(
				file,
			); err == nil && now.ModTime().Equal(opened.ModTime()) &&
				os.Getppid() == parent {
				continue
			}
		}
		return 128 + int(syscall.SIGKILL), nil
	}
}

// command readies a program with the cell's variables, and the launcher's own input and output.
func (c *Cell) command(program ...string) *exec.Cmd {
	cmd := exec.Command(program[0], program[1:]...)
	cmd.Env, cmd.Stdin, cmd.Stdout, cmd.Stderr = c.Env, os.Stdin, os.Stdout, os.Stderr
	return cmd
}
