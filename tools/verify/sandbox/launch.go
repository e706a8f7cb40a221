package sandbox

import (
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"strconv"
	"syscall"
	"time"

	"github.com/clawcrew/clawcrew/core/confinement"
	"github.com/clawcrew/clawcrew/core/network"
)

// The launcher exits as a shell does.
const (
	statusCannotRun = 126
	statusSignaled  = 128 // plus the signal's number
	statusKilled    = statusSignaled + int(syscall.SIGKILL)
)

// watchInterval is how often the launcher looks whether its cell and its parent are still there.
const watchInterval = 100 * time.Millisecond

// launch takes a cell's file and a program. It runs the program in the cell, and stays outside it.
// It ends the program and all its
// descendants when the program ends, when the cell is closed, or when its own parent goes.
func launch(args []string) (status int, err error) {
	parent := os.Getppid()
	cell, stillOpen, err := watchCell(args[0])
	if err != nil {
		return 0, err
	}
	stillWanted := func() bool { return stillOpen() && os.Getppid() == parent }
	if !cell.needsProxy() {
		cell.Env = confinement.WithUpstream(cell.Env, cell.Upstream)
		return runConfined(cell, args[1:], nil, stillWanted)
	}

	// This comes before the launcher adopts orphans, or it would adopt the keeper and end it.
	keeper, err := linkToKeeper(cell)
	if err != nil {
		return 0, fmt.Errorf("make its network: %w", err)
	}
	cell.Env = confinement.WithProxy(cell.Env, keeper.proxyPort)
	status, err = runConfined(cell, args[1:], keeper.namespaces, stillWanted)
	refused := keeper.close()
	if status != 0 && len(refused) > 0 { // Many programs say only that their proxy has failed.
		fmt.Fprintf(os.Stderr, "\n%s\n", network.Refusal(refused...))
	}
	return status, err
}

// runConfined runs a program until it ends, passes a bound, or is no longer wanted.
func runConfined(cell *Cell, program []string, namespaces []*os.File, stillWanted func() bool) (int, error) {
	mechanism, err := mechanismNamed(cell.Mechanism)
	if err != nil {
		return 0, err
	}
	if program[0] == thisProgram {
		program[0], err = os.Executable()
		if err != nil {
			return 0, err
		}
		cell.Read = append(cell.Read, program[0])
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
	cmd, err := mechanism.start(cell, program, namespaces)
	if err != nil {
		return 0, err
	}
	defer endDescendants(cmd)

	mayGoOn := func() bool {
		if why := bounds.verdict(); why != "" {
			fmt.Fprintf(os.Stderr, "\nThis command and all others in its folder were ended, because %s.\n", why)
			cell.noteOverBound(why)
			return false
		}
		return stillWanted()
	}
	return supervise(cmd, stop, mayGoOn), nil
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
