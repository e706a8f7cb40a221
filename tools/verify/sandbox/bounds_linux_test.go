package sandbox

import (
	"bufio"
	"io"
	"os"
	"strconv"
	"strings"
	"testing"
)

// holds is a command that takes so many MB of memory, says so, and keeps them until its input ends.
func holds(megabytes int) string {
	return `exec perl -e '$|=1; vec($kept, ` + strconv.Itoa(megabytes<<20) + `, 8) = 1; print "has it\n"; <STDIN>'`
}

func TestBoundsOfEachMechanism(t *testing.T) {
	if os.Geteuid() == 0 {
		rerunAsNobody(t)
		return
	}
	for _, mechanism := range mechanisms {
		for name, check := range map[string]func(*testing.T, machine){
			"counts the memory of all commands": countsMemoryOfAllCommands,
			"counts shared memory once":         countsSharedMemoryOnce,
			"counts processes":                  countsProcesses,
			"gives way":                         givesWay,
		} {
			t.Run(mechanism.Name+" "+name, func(t *testing.T) {
				t.Parallel()
				m := machine{TB: t, root: t.TempDir()}
				bounds := Bounds{MemoryMB: 100, Processes: 30}
				check(
					t,
					m.withCell(mechanism, Scope{Folder: m.root, Cache: m.root, Path: "/usr/bin:/bin", Bounds: bounds}),
				)
			})
		}
	}
}

// start runs a script until its first line, and returns what waits for its end and gives all that it then printed.
func (m machine) start(script string) (wait func() string) {
	cmd := m.shell(script)
	_, err := cmd.StdinPipe() // It stays open until the command has ended.
	must(m, err)
	out, err := cmd.StdoutPipe()
	must(m, err)
	cmd.Stderr = cmd.Stdout
	must(m, cmd.Start())
	printed := bufio.NewReader(out)
	first, _ := printed.ReadString('\n')
	return func() string {
		rest, _ := io.ReadAll(printed)
		if err := cmd.Wait(); cmd.ProcessState.ExitCode() != statusKilled {
			m.Errorf("%s gave %v", script, err)
		}
		return first + string(rest)
	}
}

func countsMemoryOfAllCommands(t *testing.T, m machine) {
	first := m.start(holds(60))
	second := m.start(holds(60))
	for _, said := range []string{first(), second()} {
		if !strings.Contains(said, "more than 100 MB of memory, which is the limit (maxMemoryMB)") {
			t.Errorf("it was told: %s", said)
		}
	}
	m.passes("true") // The cell takes new commands.
}

func countsSharedMemoryOnce(_ *testing.T, m machine) {
	m.passes(`perl -e 'vec($kept, 40 << 20, 8) = 1; fork; fork; sleep 1; wait'`)
}

func countsProcesses(t *testing.T, m machine) {
	said := m.start("echo began; for n in $(seq 40); do setsid sleep 600 & done; wait")()
	if !strings.Contains(said, "more than 30 processes") {
		t.Errorf("it was told: %s", said)
	}
}

func givesWay(t *testing.T, m machine) {
	fields := strings.Fields(m.passes("nice; cat /proc/self/oom_score_adj"))
	if nice, _ := strconv.Atoi(fields[0]); nice < niceness || fields[1] != "1000" {
		t.Errorf("its niceness and its score are %v", fields)
	}
}

func TestBubblewrapLeavesNoFolderInMemoryToFill(t *testing.T) {
	m := machine{TB: t, root: t.TempDir()}
	m = m.withCell(bubblewrap, Scope{Folder: m.root, Cache: m.root, Path: "/usr/bin:/bin"})
	kinds := m.passes(`touch /tmp/a /dev/shm/a; stat -f -c %T /tmp /dev/shm "$TMPDIR"`)
	if strings.Contains(kinds, "tmpfs") {
		t.Errorf("its temporary folders are on %q", kinds)
	}
	m.fails("touch /dev/a")
	m.fails("touch /a")
	m.fails("ls " + m.launchersDir())
}
