package sandbox

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// boundsInterval is how often a launcher measures its cell. Each time starts a program.
const boundsInterval = time.Second

func machineMemory() int64 {
	bytes, _ := unix.SysctlUint64("hw.memsize") // Every Mac has it.
	return int64(bytes)
}

func processTable() (table []process) {
	out, _ := exec.Command("/bin/ps", "-axo", "pid=,ppid=,rss=").Output() // The next look tries again.
	for line := range strings.Lines(string(out)) {
		var p process
		var kilobytes int64
		if _, err := fmt.Sscan(line, &p.pid, &p.parent, &kilobytes); err == nil {
			p.resident = kilobytes << 10
			table = append(table, p)
		}
	}
	return table
}

func ownMemory(p process) int64 { return p.resident }

// volunteerForOOM does nothing, since macOS takes no such hint from a user.
func volunteerForOOM() {}

func diskTempDir() string { return os.TempDir() }

// environmentOf returns another process's arguments and variables, if they can be read.
func environmentOf(pid int) []byte {
	variables, _ := unix.SysctlRaw("kern.procargs2", pid)
	return variables
}
