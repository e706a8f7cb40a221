package sandbox

import (
	"cmp"
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"
)

// UserPath returns this process's PATH, followed by what the user's login shell adds to it.
// A program that runs as a service has only a minimal PATH of its own.
func UserPath() string { return userPath() }

var userPath = sync.OnceValue(func() string {
	own := filepath.SplitList(os.Getenv("PATH"))
	login := filepath.SplitList(loginShellPath())
	var dirs []string
	for _, dir := range slices.Concat(own, login) {
		if filepath.IsAbs(dir) && !slices.Contains(dirs, dir) {
			dirs = append(dirs, dir)
		}
	}
	return strings.Join(dirs, string(os.PathListSeparator))
})

// StartingPath returns the PATH that a process was started with, whatever it has set since.
// It returns "" if this system does not tell.
func StartingPath(pid int) string {
	// On macOS the arguments come first, and one of them may look like the variable.
	for _, entry := range slices.Backward(strings.Split(string(environmentOf(pid)), "\x00")) {
		if path, isPath := strings.CutPrefix(entry, "PATH="); isPath {
			return path
		}
	}
	return ""
}

// loginShellPath returns the PATH of the user's login shell, or "" if that shell does not answer.
func loginShellPath() string {
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
	defer cancel()
	// The mark tells the PATH from whatever the user's profile prints.
	const mark = "PATH-OF-THE-LOGIN-SHELL="
	shell := cmp.Or(os.Getenv("SHELL"), "sh")
	cmd := exec.CommandContext(ctx, shell, "-l", "-c", `printf '\n%s' `+mark+"; printenv PATH")
	cmd.WaitDelay = 100 * time.Millisecond
	out, _ := cmd.Output()
	_, afterMark, _ := strings.Cut(string(out), mark)
	path, _, _ := strings.Cut(afterMark, "\n")
	return path
}
