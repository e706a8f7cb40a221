//go:build !windows

// Package tether runs a program so that nothing of it outlives the call, or this process.
package tether

import (
	"fmt"
	"os"
	"os/exec"
	"syscall"
)

// guarded runs its arguments beside a watcher, which kills the process group when descriptor 3
// closes. That happens even if this process is killed.
const guarded = `(read -r _ <&3; kill -9 0) >/dev/null 2>&1 & exec "$@" 3<&-`

// Run runs a command that was made with a context, in a process group of its own,
// and leaves nothing of that group behind.
func Run(cmd *exec.Cmd) error {
	watched, held, err := os.Pipe()
	if err != nil {
		return fmt.Errorf("tether %s: %w", cmd.Path, err)
	}
	defer watched.Close()
	defer held.Close()
	cmd.Args = append([]string{"sh", "-c", guarded, "sh", cmd.Path}, cmd.Args[1:]...)
	cmd.Path = "/bin/sh"
	cmd.ExtraFiles = []*os.File{watched}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	return cmd.Run()
}
