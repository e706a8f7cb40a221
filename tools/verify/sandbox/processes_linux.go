package sandbox

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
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

// endDescendants kills this process's descendants, until it has none.
func endDescendants(*exec.Cmd) {
	for {
		reaped, err := unix.Wait4(-1, nil, unix.WNOHANG|unix.WALL, nil)
		if errors.Is(err, unix.ECHILD) {
			return
		}
		if reaped > 0 {
			continue
		}
		for _, p := range descendants(processTable(), []int{os.Getpid()}) {
			_ = unix.Kill(p.pid, unix.SIGKILL) // It may have ended by itself.
		}
		time.Sleep(time.Millisecond)
	}
}

// environmentOf returns another process's variables, if they can be read.
func environmentOf(pid int) []byte {
	variables, _ := os.ReadFile(fmt.Sprintf("/proc/%d/environ", pid))
	return variables
}
