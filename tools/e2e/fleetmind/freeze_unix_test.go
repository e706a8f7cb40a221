//go:build !windows

package fleetmind

import "syscall"

// freeze stops a process where it is.
func freeze(pid int) error { return syscall.Kill(pid, syscall.SIGSTOP) }
