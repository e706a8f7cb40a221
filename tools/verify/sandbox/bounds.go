package sandbox

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"github.com/gofrs/flock"
)

// A user who is not root cannot count on a cgroup. So each launcher looks at all of its cell's processes a few times a
// second, and the first to find the cell over a bound has them all end their commands.

// MaxProcesses is how many processes a cell may have at once.
const MaxProcesses = 2048

// Bounds is how much of the machine all of a cell's commands may use together.
type Bounds struct {
	// MemoryMB is 0 for half the machine's.
	MemoryMB int `json:"memoryMB"`
	// Processes is 0 for MaxProcesses.
	Processes int `json:"processes"`
}

func (b Bounds) withDefaults() Bounds {
	if b.MemoryMB == 0 {
		b.MemoryMB = int(machineMemory() / 2 >> 20)
	}
	if b.Processes == 0 {
		b.Processes = MaxProcesses
	}
	return b
}

// process is one row of the machine's table of processes.
type process struct {
	pid, parent int
	// resident is its memory in bytes, with all that it shares with others.
	resident int64
}

// descendants returns the processes below some others.
func descendants(table []process, roots []int) (found []process) {
	children := map[int][]process{}
	for _, p := range table {
		children[p.parent] = append(children[p.parent], p)
	}
	for len(roots) > 0 {
		parent := roots[0]
		roots = roots[1:]
		for _, child := range children[parent] {
			found = append(found, child)
			roots = append(roots, child.pid)
		}
		delete(children, parent) // The table is not read in one instant, so it may hold a circle.
	}
	return found
}

// exceeded says which bound some processes have passed, or returns "".
func (b Bounds) exceeded(processes []process) string {
	if len(processes) > b.Processes {
		return fmt.Sprintf("they had more than %d processes at once, which is the limit", b.Processes)
	}
	limit := int64(b.MemoryMB) << 20
	var resident, own int64
	for _, p := range processes {
		resident += p.resident
	}
	if resident <= limit {
		return ""
	}
	// That sum counts shared pages many times. The true one costs more, so it is taken only now.
	for _, p := range processes {
		own += ownMemory(p)
	}
	if own <= limit {
		return ""
	}
	return fmt.Sprintf("they used more than %d MB of memory, which is the limit (maxMemoryMB)", b.MemoryMB)
}

// warden is a launcher's watch on its cell's bounds.
type warden struct {
	cell *Cell
	// own is locked while this launcher runs, and the reason for ending its command is written to it.
	own      *flock.Flock
	lastLook time.Time
}

// launchersDir has a file for each launcher that is running, named for its process.
func (c *Cell) launchersDir() string { return c.privatePath("launchers") }

func (c *Cell) launcherFile(pid int) string {
	return filepath.Join(c.launchersDir(), strconv.Itoa(pid))
}

func newWarden(cell *Cell) (*warden, error) {
	own := flock.New(cell.launcherFile(os.Getpid()), flock.SetFlag(os.O_CREATE|os.O_TRUNC|os.O_RDWR))
	return &warden{cell: cell, own: own, lastLook: time.Now()}, own.Lock()
}

func (w *warden) close() { _ = os.Remove(w.own.Path()) } // The cell may have been closed.

// verdict returns why this launcher must end its command, or "".
func (w *warden) verdict() string {
	if found, _ := os.ReadFile(w.own.Path()); len(found) > 0 {
		return string(found)
	}
	if time.Since(w.lastLook) < boundsInterval {
		return ""
	}
	w.lastLook = time.Now()
	launchers := w.launchers()
	why := w.cell.Bounds.exceeded(descendants(processTable(), launchers))
	if why == "" {
		return ""
	}
	for _, pid := range launchers {
		w.tell(pid, why)
	}
	return why
}

func (w *warden) launchers() (pids []int) {
	entries, _ := os.ReadDir(w.cell.launchersDir()) // The cell may have been closed.
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if err == nil && isLocked(w.cell.launcherFile(pid)) {
			pids = append(pids, pid)
		}
	}
	return pids
}

// isLocked tells a launcher's file from one that a killed launcher has left, whose number may be another's by now.
func isLocked(file string) bool {
	probe := flock.New(file, flock.SetFlag(os.O_RDONLY))
	defer probe.Close()
	free, err := probe.TryRLock()
	return err == nil && !free
}

// tell has another launcher end its command, unless it has ended already.
func (w *warden) tell(pid int, why string) {
	file, err := os.OpenFile(w.cell.launcherFile(pid), os.O_WRONLY, 0)
	if err != nil {
		return
	}
	defer file.Close()
	_, _ = file.WriteString(why) // If it is not told, it finds the cell over its bound by itself.
}

// overBoundFile has the reason for which the cell's commands were last ended.
const overBoundFile = "over-bound"

func (c *Cell) noteOverBound(why string) {
	_ = os.WriteFile(c.privatePath(overBoundFile), []byte(why), 0o600) // The command's output says it too.
}

// TakeOverBound says which bound the cell's commands were ended at since the last call, or returns "".
// The words follow "because". Call it only while no command runs.
func (c *Cell) TakeOverBound() string {
	why, _ := os.ReadFile(c.privatePath(overBoundFile)) // Mostly they were not.
	_ = os.Remove(c.privatePath(overBoundFile))
	return string(why)
}
