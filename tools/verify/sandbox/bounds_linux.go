package sandbox

import (
	"fmt"
	"os"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// boundsInterval is how often a launcher measures its cell.
const boundsInterval = 200 * time.Millisecond

func machineMemory() int64 {
	var info unix.Sysinfo_t
	_ = unix.Sysinfo(&info) // It fails only for a bad pointer.
	return int64(info.Totalram) * int64(info.Unit)
}

// processTable leaves out a process that ends while it is read.
func processTable() (table []process) {
	// After "PID (NAME)", whose name may hold anything, these are the fields of /proc/PID/stat.
	const parentField, residentField = 1, 21
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if err != nil {
			continue
		}
		content, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
		stat := string(content)
		fields := strings.Fields(stat[strings.LastIndexByte(stat, ')')+1:])
		if len(fields) <= residentField {
			continue
		}
		parent, _ := strconv.Atoi(fields[parentField])
		pages, _ := strconv.ParseInt(fields[residentField], 10, 64)
		table = append(table, process{pid: pid, parent: parent, resident: pages * int64(os.Getpagesize())})
	}
	return table
}

// ownMemory returns a process's share of the pages that no file could give back.
// One that hides its figures counts with all that it has.
func ownMemory(p process) (bytes int64) {
	content, err := os.ReadFile(fmt.Sprintf("/proc/%d/smaps_rollup", p.pid))
	if os.IsPermission(err) {
		return p.resident
	}
	for line := range strings.Lines(string(content)) {
		var name string
		var kilobytes int64
		_, _ = fmt.Sscan(line, &name, &kilobytes) // The first line has no figure.
		if name == "Pss_Anon:" || name == "Pss_Shmem:" || name == "SwapPss:" {
			bytes += kilobytes << 10
		}
	}
	return bytes
}

// volunteerForOOM has the kernel end this process and its descendants first, when memory runs out.
func volunteerForOOM() {
	// Some containers refuse this, and the bounds still hold.
	_ = os.WriteFile("/proc/self/oom_score_adj", []byte("1000"), 0)
}

// diskTempDir returns the system's temporary folder or, if that is kept in memory, the one that is on disk.
func diskTempDir() string {
	const onDisk = "/var/tmp"
	if inMemory(os.TempDir()) && !inMemory(onDisk) && unix.Access(onDisk, unix.W_OK) == nil {
		return onDisk
	}
	return os.TempDir()
}

func inMemory(folder string) bool {
	var info unix.Statfs_t
	err := unix.Statfs(folder, &info)
	return err == nil && info.Type == unix.TMPFS_MAGIC
}
