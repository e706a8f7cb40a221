package sandbox

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"

	"github.com/clawcrew/clawcrew/core/confinement"
)

// bubblewrap gives a command a file system and a table of processes that hold nothing but its own.
var bubblewrap = Mechanism{Name: "bubblewrap", Gaps: bubblewrapGaps, hides: true, start: startInBubblewrap}

// bubblewrapPaths are where bwrap is looked for. It runs outside the cell, so it is not taken from a PATH.
var bubblewrapPaths = []string{"/usr/bin/bwrap", "/usr/local/bin/bwrap", "/run/current-system/sw/bin/bwrap"}

// machineInfoPaths tell a program how many processors and how much memory it has.
var machineInfoPaths = []string{"/sys/devices/system/cpu", "/sys/fs/cgroup"}

func bubblewrapGaps() []string {
	if landlockABI() < abiScopes {
		return []string{"connect to abstract sockets, such as an X server's"}
	}
	return nil
}

func startInBubblewrap(cell *Cell, program []string) (*exec.Cmd, error) {
	installed := realPaths(bubblewrapPaths...)
	if len(installed) == 0 {
		return nil, errors.New("it is not installed")
	}
	dir, err := os.Getwd()
	if err != nil {
		return nil, err
	}
	line := []string{installed[0], "--die-with-parent", "--new-session", "--cap-drop", "ALL"}
	line = append(line, "--unshare-pid", "--unshare-ipc", "--unshare-uts")
	scratch, err := scratchOptions(cell)
	if err != nil {
		return nil, err
	}
	line = append(line, "--proc", "/proc", "--dev", "/dev")
	line = append(line, scratch...)
	line = append(line, mountOptions(cell)...)
	line = append(line, "--chdir", dir, "--")
	line = append(line, program...)

	// Abstract sockets belong to the network, which stays shared, so Landlock guards them. The thread
	// stays locked, because bubblewrap takes its parent for dead when the thread that started it ends.
	runtime.LockOSThread()
	if err := restrictScopes(); err != nil {
		return nil, err
	}
	cmd := cell.command(line...)
	return cmd, cmd.Start()
}

// scratchOptions gives a command its own /tmp and /dev/shm, on disk, where they take none of the machine's memory.
// They are new for each command, so that no earlier one has left a link where bubblewrap will mount something.
func scratchOptions(cell *Cell) (options []string, err error) {
	for _, path := range []string{"/tmp", "/dev/shm"} {
		folder := filepath.Join(cell.scratchDir(), filepath.Base(path))
		if err := os.MkdirAll(folder, 0o700); err != nil {
			return nil, err
		}
		options = append(options, "--bind", folder, path)
	}
	return options, nil
}

// mountOptions returns the options that give a command the paths of its policy, and close all else.
func mountOptions(cell *Cell) (options []string) {
	for _, path := range slices.Concat(machineInfoPaths, cell.Read) {
		target, err := os.Readlink(path)
		isLinkInRoot := err == nil && filepath.Dir(path) == "/"
		switch {
		case isLinkInRoot: // A link costs less than a mount.
			options = append(options, "--symlink", target, path)
		case !confinement.WithinAny(path, cell.Write):
			options = append(options, "--ro-bind-try", path, path)
		}
	}
	for _, path := range cell.Write {
		options = append(options, "--bind-try", path, path)
	}
	return append(options, "--remount-ro", "/dev", "--remount-ro", "/")
}
