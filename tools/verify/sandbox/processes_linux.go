package sandbox

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// mechanisms are in the order in which they are tried.
var mechanisms = []Mechanism{bubblewrap, landlock}

// adoptOrphans makes every descendant that loses its parent this process's child, whatever its session.
func adoptOrphans() error {
	_, _ = unix.Setsid() // It fails only for a process that leads its group already.
	return unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
}

// endDescendants kills this process's children, and then theirs as it adopts them, until it has none.
func endDescendants(*exec.Cmd) {
	for {
		reaped, err := unix.Wait4(-1, nil, unix.WNOHANG|unix.WALL, nil)
		if errors.Is(err, unix.ECHILD) {
			return
		}
		if reaped > 0 {
			continue
		}
		for _, child := range children() {
			_ = unix.Kill(child, unix.SIGKILL) // It may have ended by itself.
		}
		time.Sleep(time.Millisecond)
	}
}

func children() []int {
	var pids []int
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if err == nil && parentOf(pid) == os.Getpid() {
			pids = append(pids, pid)
		}
	}
	return pids
}

// parentOf returns the parent of a process, or 0 if the process has gone.
func parentOf(pid int) int {
	content, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	// The line is "PID (NAME) STATE PARENT …", and the name may hold anything.
	stat := string(content)
	afterName := strings.Fields(stat[strings.LastIndexByte(stat, ')')+1:])
	if len(afterName) < 2 {
		return 0
	}
	parent, _ := strconv.Atoi(afterName[1])
	return parent
}
