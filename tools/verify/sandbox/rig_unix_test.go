//go:build linux || darwin

package sandbox

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

const nobody = 65534

// leakyVariable makes the leaky mechanism known to the launcher.
const leakyVariable = "CLAWCREW_TEST_LEAKY_MECHANISM"

// leaky is a mechanism that confines nothing.
var leaky = Mechanism{
	Name:    "leaky",
	gaps:    func(bool) []Gap { return nil },
	network: keepsToLoopback,
	start: func(cell *Cell, program []string, _ []*os.File) (*exec.Cmd, error) {
		cmd := cell.command(program...)
		return cmd, cmd.Start()
	},
}

func TestMain(m *testing.M) {
	if os.Getenv(leakyVariable) != "" {
		mechanisms = append(mechanisms, leaky)
	}
	RunIfLauncher()
	os.Exit(m.Run())
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// rerunAsNobody runs a test in another process as another user. No permission stops root.
func rerunAsNobody(t *testing.T) {
	dir, err := os.MkdirTemp("", "nobody-")
	must(t, err)
	defer os.RemoveAll(dir)
	must(t, os.Chmod(dir, 0o777))
	executable, err := os.Executable()
	must(t, err)
	self, err := os.ReadFile(executable)
	must(t, err)
	binary := filepath.Join(dir, "test")
	must(t, os.WriteFile(binary, self, 0o755))

	again := exec.Command(binary, "-test.v", "-test.run=^"+t.Name()+"$")
	again.Dir = dir
	again.Env = []string{"PATH=/usr/bin:/bin", "TMPDIR=" + dir}
	again.Env = append(again.Env, "GORACE=atexit_sleep_ms=0", "AWS_EC2_METADATA_DISABLED=true")
	again.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
	out, err := again.CombinedOutput()
	if err != nil || !strings.Contains(string(out), "--- PASS: "+t.Name()) {
		t.Fatalf("%v: %s", err, out)
	}
}

// machine is a made-up user's files, all in one temporary folder, and a cell among them.
type machine struct {
	testing.TB
	*Cell
	root string
}

func (m machine) path(name string) string { return filepath.Join(m.root, name) }

func (m machine) write(files map[string]string) {
	for name, content := range files {
		must(m, os.MkdirAll(filepath.Dir(m.path(name)), 0o700))
		must(m, os.WriteFile(m.path(name), []byte(content), 0o700))
	}
}

// withCell returns the machine with a new cell, which is closed when the test ends.
// Its network is closed, if the mechanism can do that.
func (m machine) withCell(mechanism Mechanism, scope Scope) machine {
	if mechanism.network == leavesNetworkOpen {
		scope.Network.Open = true
	}
	cell, err := openWith(mechanism, filepath.Join(m.TempDir(), "cell.json"), scope)
	must(m, err)
	m.Cleanup(func() { must(m, cell.Close()) })
	m.Cell = cell
	return m
}

// shell readies a script to run in the cell. In it, $0 is the machine's folder.
func (m machine) shell(script string) *exec.Cmd {
	line, err := m.Command("/bin/sh", "-ec", script, m.root)
	must(m, err)
	cmd := exec.Command(line[0], line[1:]...)
	cmd.Dir = m.Folder
	return cmd
}

// passes checks that a script succeeds in the cell, and returns what it prints.
func (m machine) passes(script string) string {
	m.Helper()
	out, err := m.shell(script).CombinedOutput()
	if err != nil {
		m.Errorf("%s: %v: %s", script, err, out)
	}
	return string(out)
}

// fails checks that a script is started in the cell, and fails there.
func (m machine) fails(script string) {
	m.Helper()
	out := m.passes(fmt.Sprintf("if (%s) >/dev/null 2>&1; then echo could; else echo could not; fi", script))
	if out != "could not\n" {
		m.Errorf("%s: it %s", script, out)
	}
}
