//go:build linux || darwin

package sandbox

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

// niceness is how much a cell's commands give way to all else. It leaves them a share of a busy machine.
const niceness = 5

// giveWay lowers the priority of the launcher's process group, which its command inherits.
func giveWay() error {
	// The refusal is for a launcher whose priority is lower already.
	err := unix.Setpriority(unix.PRIO_PGRP, 0, niceness)
	if err != nil && !errors.Is(err, fs.ErrPermission) {
		return fmt.Errorf("lower its priority: %w", err)
	}
	volunteerForOOM()
	return nil
}

// ownGroup starts a process in a group of its own.
func ownGroup() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setpgid: true} }

// tryLock takes a lock on a file, which every process that inherits the file shares.
func tryLock(file *os.File) bool { return unix.Flock(int(file.Fd()), unix.LOCK_EX|unix.LOCK_NB) == nil }
