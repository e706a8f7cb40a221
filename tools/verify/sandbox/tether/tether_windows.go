// Package tether runs a program so that nothing of it outlives its context.
package tether

import (
	"os/exec"
	"strconv"
)

// Run runs a command that was made with a context, and when the context ends, kills it with all its descendants.
func Run(cmd *exec.Cmd) error {
	cmd.Cancel = func() error {
		return exec.Command("taskkill", "/T", "/F", "/PID", strconv.Itoa(cmd.Process.Pid)).Run()
	}
	return cmd.Run()
}
