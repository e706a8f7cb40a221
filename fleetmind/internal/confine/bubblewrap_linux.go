package confine

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"

	"github.com/clawcrew/clawcrew/core/confinement"
)

// bubblewrap gives a command a file system and a table of processes that hold nothing else.
var bubblewrap = Mechanism{Name: "bubblewrap", hides: true, start: startInBubblewrap, Gaps: func() []string {
	if landlockABI() < abiScopes {
		return []string{"connect to abstract sockets, such as an X server's"}
	}
	return nil
}}

func startInBubblewrap(c *Cell, program []string) (*exec.Cmd, error) {
	// It runs outside the cell, so it is not taken from a PATH.
	installed := realPaths("/usr/bin/bwrap", "/usr/local/bin/bwrap", "/run/current-system/sw/bin/bwrap")
	if installed == nil {
		return nil, errors.New("it is not installed")
	}
	words := []string{
		installed[0],
		"--die-with-parent",
		"--new-session",
		"--unshare-pid",
		"--unshare-ipc",
		"--unshare-uts",
		"--cap-drop",
		"ALL",
		"--proc",
		"/proc",
		"--dev",
		"/dev",
		"--tmpfs",
		"/tmp",
	}
	for _, path := range append([]string{"/sys/devices/system/cpu", "/sys/fs/cgroup"}, c.Read...) {
		if target, err := os.Readlink(
			path,
		); err == nil &&
			filepath.Dir(path) == "/" { // A link costs less than a mount.
			words = append(words, "--symlink", target, path)
		} else if !confinement.WithinAny(
			path,
			c.Write,
		) {
			words = append(words, "--ro-bind-try", path, path)
		}
	}
	for _, path := range c.Write {
		words = append(words, "--bind-try", path, path)
	}
	dir, err := os.Getwd()
	if err != nil {
		return nil, err
	}
	// Sockets with no path belong to the network, which stays shared. The thread must live on, or bubblewrap takes its parent for dead.
	runtime.LockOSThread()
	if err := restrictThread(nil); err != nil {
		return nil, err
	}
	cmd := c.command(append(append(words, "--remount-ro", "/", "--chdir", dir, "--"), program...)...)
	return cmd, cmd.Start()
}
