package sandbox

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"

	"github.com/clawcrew/clawcrew/core/confinement"
)

// bubblewrap gives a command a file system and a table of processes that hold nothing but its own.
var bubblewrap = Mechanism{
	Name:    "bubblewrap",
	gaps:    bubblewrapGaps,
	hides:   true,
	network: givesOwnNetwork,
	start:   startInBubblewrap,
}

// machineInfoPaths tell a program how many processors and how much memory it has.
var machineInfoPaths = []string{"/sys/devices/system/cpu", "/sys/fs/cgroup"}

func bubblewrapGaps(openNetwork bool) []Gap {
	if openNetwork && landlockABI() < abiScopes {
		return []Gap{gapAbstractSockets}
	}
	return nil
}

func startInBubblewrap(cell *Cell, program []string, namespaces []*os.File) (*exec.Cmd, error) {
	line, err := bubblewrapLine(cell, program)
	if err != nil {
		return nil, err
	}
	// The thread stays locked, because bubblewrap takes its parent for dead when the thread that started it ends.
	runtime.LockOSThread()
	if cell.OwnNetwork {
		join, err := joinNamespaces(namespaces)
		if err != nil {
			return nil, err
		}
		line = append(join, line...)
	} else if err := restrictScopes(); err != nil { // Abstract sockets belong to the network, so Landlock guards them.
		return nil, err
	}
	cmd := cell.command(line...)
	return cmd, cmd.Start()
}

func bubblewrapLine(cell *Cell, program []string) ([]string, error) {
	bwrap, err := systemProgram("bwrap")
	if err != nil {
		return nil, err
	}
	dir, err := os.Getwd()
	if err != nil {
		return nil, err
	}
	scratch, err := scratchOptions(cell)
	if err != nil {
		return nil, err
	}
	return slices.Concat(
		[]string{bwrap, "--die-with-parent", "--new-session", "--cap-drop", "ALL"},
		[]string{"--unshare-pid", "--unshare-ipc", "--unshare-uts"},
		[]string{"--proc", "/proc", "--dev", "/dev"},
		scratch,
		mountOptions(cell),
		[]string{"--chdir", dir, "--"},
		program,
	), nil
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
