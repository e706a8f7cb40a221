// Package rig runs the real loader and a real binary under Node, with no gateway
// around them. It is for benchmarks, and for tests of what the loader does by
// itself: it shows nothing about the host.
package rig

import (
	_ "embed"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/clawcrew/clawcrew/tools/internal/gateway"
	"github.com/clawcrew/clawcrew/tools/internal/pack"
	"github.com/clawcrew/clawcrew/tools/internal/toolchain"
	"github.com/clawcrew/clawcrew/tools/internal/workspace"
)

//go:embed driver.js
var driver string

// Rig is one packed plugin, and a Node process that has registered it.
type Rig struct {
	// StateDir is the host's state folder, as the plugin sees it.
	StateDir   string
	PackageDir string

	dir      string
	node     *os.Process
	requests *json.Encoder
	answers  *json.Decoder
}

// Use is a use of a hook or of a tool.
type Use struct {
	// Hook is the host's name for it. All of its handlers run.
	Hook string `json:"hook,omitempty"`
	Tool string `json:"tool,omitempty"`
	// Input is the event, or the tool's parameters.
	Input   any `json:"input"`
	Context any `json:"context"`
	// Cold ends the plugin's process before each use.
	Cold bool `json:"cold,omitempty"`
	// Detached does not wait for the use to end.
	Detached bool `json:"detached,omitempty"`
}

// New packs a module and registers it with config. sessions holds what the
// host's getSessionEntry returns, by session key.
func New(b testing.TB, module string, config, sessions any) *Rig {
	b.Helper()
	plugins, err := workspace.Plugins(module)
	must(b, err)
	return start(b, map[string]any{"config": config, "sessions": sessions}, func(dir string) error {
		return pack.Folder(b.Context(), plugins[0], pack.Native, dir)
	})
}

// Copy registers a copy of a package, and keeps its log.
func Copy(t testing.TB, packageDir string) *Rig {
	t.Helper()
	return start(t, map[string]any{"keepLog": true}, func(dir string) error {
		// Another program copies it, since a file that this one has just written may be busy in its forks.
		return exec.Command("cp", "-R", packageDir, dir).Run()
	})
}

func start(b testing.TB, setup map[string]any, fill func(packageDir string) error) *Rig {
	b.Helper()
	r := &Rig{dir: b.TempDir(), StateDir: b.TempDir()}
	r.PackageDir = filepath.Join(r.dir, "package")
	node, err := toolchain.Node(b.Context())
	must(b, err)
	modules, err := toolchain.Host(b.Context())
	must(b, err)
	must(b, fill(r.PackageDir))
	must(b, os.Symlink(modules, filepath.Join(r.dir, "node_modules")))

	env := []string{"HOME=" + r.dir, "OPENCLAW_STATE_DIR=" + r.StateDir}
	program := filepath.Join(node, "node")
	cmd := workspace.Command(b.Context(), r.dir, env, program, "--input-type=module", "--eval", driver)
	cmd.Stderr = os.Stderr
	in, err := cmd.StdinPipe()
	must(b, err)
	out, err := cmd.StdoutPipe()
	must(b, err)
	must(b, cmd.Start())
	b.Cleanup(func() { _ = cmd.Wait() }) // The context's end kills it.

	r.node = cmd.Process
	r.requests = json.NewEncoder(in)
	r.answers = json.NewDecoder(out)
	setup["packageDir"] = r.PackageDir
	setup["stateDir"] = r.StateDir
	must(b, r.requests.Encode(setup))
	return r
}

type answer struct {
	Result json.RawMessage
	Times  []float64
	Log    []string
}

func (r *Rig) ask(b testing.TB, use Use, times int) (got answer) {
	b.Helper()
	must(b, r.requests.Encode(map[string]any{"use": use, "times": times}))
	must(b, r.answers.Decode(&got))
	return got
}

// Run makes a use some times over. It returns the last result, as JSON, and the median time in milliseconds.
func (r *Rig) Run(b testing.TB, use Use, times int) (result string, median float64) {
	b.Helper()
	got := r.ask(b, use, times)
	slices.Sort(got.Times)
	return string(got.Result), got.Times[len(got.Times)/2]
}

// Log returns the lines that a [Copy] has logged which hold words, each as "LEVEL message".
func (r *Rig) Log(t testing.TB, words string) []string {
	t.Helper()
	return slices.DeleteFunc(r.ask(t, Use{}, 0).Log, func(line string) bool { return !strings.Contains(line, words) })
}

// Kill ends Node as `kill -9` does.
func (r *Rig) Kill() error { return r.node.Kill() }

// Processes lists the plugin's running processes.
func (r *Rig) Processes() ([]int, error) { return gateway.ProcessesIn(r.dir, "") }

// Measure reports the median of b.N uses as "median-ms". It fails unless the
// result holds want, so that a fallback is never what is timed.
func (r *Rig) Measure(b *testing.B, use Use, want string) {
	b.Helper()
	r.Run(b, use, 1)
	b.ResetTimer()
	result, median := r.Run(b, use, b.N)
	if !strings.Contains(result, want) {
		b.Fatalf("the result has no %q: %.300s", want, result)
	}
	b.ReportMetric(median, "median-ms")
}

// MeasureMemory reports the memory of the plugin's running process as "MB".
func (r *Rig) MeasureMemory(b *testing.B) {
	b.Helper()
	var resident float64
	for b.Loop() {
		resident = r.Resident(b)
	}
	b.ReportMetric(resident, "MB")
}

// Resident returns the memory of the plugin's running process, in MB.
func (r *Rig) Resident(b *testing.B) float64 {
	b.Helper()
	pids, err := r.Processes()
	if err != nil || len(pids) != 1 {
		b.Fatalf("processes: %v, %v; want one", pids, err)
	}
	out, err := workspace.Output(exec.Command("ps", "-o", "rss=", "-p", strconv.Itoa(pids[0])))
	must(b, err)
	kibibytes, err := strconv.ParseFloat(strings.TrimSpace(out), 64)
	must(b, err)
	return kibibytes * 1024 / 1e6
}

func must(b testing.TB, err error) {
	b.Helper()
	if err != nil {
		b.Fatal(err)
	}
}
