// Package rig times the real loader and a real binary under Node, with no
// gateway around them. It is for benchmarks: it shows nothing about the host.
package rig

import (
	"cmp"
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
	StateDir string

	dir      string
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
}

// New packs a module and registers it with config. sessions holds what the
// host's getSessionEntry returns, by session key.
func New(b *testing.B, module string, config, sessions any) *Rig {
	b.Helper()
	r := &Rig{dir: b.TempDir(), StateDir: b.TempDir()}
	node, nodeErr := toolchain.Node(b.Context())
	modules, hostErr := toolchain.Host(b.Context())
	plugins, pluginErr := workspace.Plugins(module)
	must(b, cmp.Or(nodeErr, hostErr, pluginErr))
	packageDir := filepath.Join(r.dir, module)
	must(b, pack.Folder(b.Context(), plugins[0], pack.Native, packageDir))
	must(b, os.Symlink(modules, filepath.Join(r.dir, "node_modules")))

	cmd := workspace.Command(b.Context(), r.dir, []string{"HOME=" + r.dir, "OPENCLAW_STATE_DIR=" + r.StateDir},
		filepath.Join(node, "node"), "--input-type=module", "--eval", driver)
	cmd.Stderr = os.Stderr
	in, inErr := cmd.StdinPipe()
	out, outErr := cmd.StdoutPipe()
	must(b, cmp.Or(inErr, outErr, cmd.Start()))
	b.Cleanup(func() { _ = cmd.Wait() }) // The context's end kills it.
	r.requests, r.answers = json.NewEncoder(in), json.NewDecoder(out)
	must(b, r.requests.Encode(map[string]any{"packageDir": packageDir, "stateDir": r.StateDir, "config": config, "sessions": sessions}))
	return r
}

// Run makes a use some times over. It returns the last result, as JSON, and the median time in milliseconds.
func (r *Rig) Run(b *testing.B, use Use, times int) (result string, median float64) {
	b.Helper()
	var answer struct {
		Result json.RawMessage
		Times  []float64
	}
	must(b, r.requests.Encode(map[string]any{"use": use, "times": times}))
	must(b, r.answers.Decode(&answer))
	slices.Sort(answer.Times)
	return string(answer.Result), answer.Times[len(answer.Times)/2]
}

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
		resident = r.resident(b)
	}
	b.ReportMetric(resident, "MB")
}

func (r *Rig) resident(b *testing.B) float64 {
	b.Helper()
	pids, err := gateway.ProcessesIn(r.dir, "")
	if err != nil || len(pids) != 1 {
		b.Fatalf("processes: %v, %v; want one", pids, err)
	}
	out, err := workspace.Output(exec.Command("ps", "-o", "rss=", "-p", strconv.Itoa(pids[0])))
	must(b, err)
	kibibytes, err := strconv.ParseFloat(strings.TrimSpace(out), 64)
	must(b, err)
	return kibibytes * 1024 / 1e6
}

func must(b *testing.B, err error) {
	b.Helper()
	if err != nil {
		b.Fatal(err)
	}
}
