package confine

import (
	"bytes"
	"errors"
	"os"
	"os/exec"
	"strconv"
	"time"

	"golang.org/x/sys/unix"
)

var mechanisms = []Mechanism{bubblewrap, landlock}

// adoptOrphans has every descendant that loses its parent become this process's child, whatever its session.
func adoptOrphans() error {
	_, _ = unix.Setsid() // It fails only for a process that leads its group already.
	return unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
}

// endDescendants kills this process's children, and then theirs as they come to it, until it has none.
func endDescendants(*exec.Cmd) {
	for {
		if pid, err := unix.Wait4(-1, nil, unix.WNOHANG|unix.WALL, nil); errors.Is(err, unix.ECHILD) {
			return
		} else if pid > 0 {
			continue
		}
		for _, child := range children() {
			_ = unix.Kill(child, unix.SIGKILL) // It may have ended by itself.
		}
		time.Sleep(time.Millisecond)
	}
}

func children() (pids []int) {
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if err != nil {
			continue
		}
		stat, _ := os.ReadFile(
			"/proc/" + entry.Name() + "/stat",
		) // After the name, in brackets, come the state and the parent.
		if fields := bytes.Fields(
			stat[bytes.LastIndexByte(stat, ')')+1:],
		); len(fields) > 1 &&
			string(fields[1]) == strconv.Itoa(os.Getpid()) {
			pids = append(pids, pid)
		}
	}
	return pids
}
