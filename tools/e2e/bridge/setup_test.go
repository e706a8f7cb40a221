// Package bridge tests the loader and the Go side together, on the real
// gateway, with a plugin that misbehaves on request. The tests run in order.
package bridge

import (
	"cmp"
	"context"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/clawcrew/clawcrew/tools/bridge"
	"github.com/clawcrew/clawcrew/tools/e2e/suite"
	"github.com/clawcrew/clawcrew/tools/internal/gateway"
	"github.com/clawcrew/clawcrew/tools/internal/pack"
	"github.com/clawcrew/clawcrew/tools/internal/standin"
	"github.com/clawcrew/clawcrew/tools/internal/workspace"
)

const session = "agent:main:main"

var shared = suite.Shared{Prepare: func(ctx context.Context, g *gateway.Gateway) error {
	dir := g.PackageDir("probe")
	if err := cmp.Or(pack.Loader(dir), pack.Binary(ctx, "probe", pack.Native, dir)); err != nil {
		return err
	}
	var generated bridge.Generated
	declared, declareErr := workspace.Output(exec.Command(binary(g), "--declare"))
	index, indexErr := os.ReadFile("probe/index.js")
	if err := cmp.Or(declareErr, indexErr, json.Unmarshal([]byte(declared), &generated)); err != nil {
		return err
	}
	generated.Files["index.js"] = string(index)
	for name, text := range generated.Files {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o644); err != nil {
			return err
		}
	}
	return g.LoadFolder(dir)
}}

func TestMain(m *testing.M) { shared.Main(m) }

func binary(g *gateway.Gateway) string { return filepath.Join(g.PackageDir("probe"), "bin", "probe") }

func do(what string) gateway.Config { return gateway.Config{"do": what} }

// call returns a tool's text, or the host's refusal.
func call(t *testing.T, g *gateway.Gateway, tool, what string) string {
	t.Helper()
	result, err := g.Invoke(t.Context(), session, tool, do(what))
	if err != nil {
		return err.Error()
	}
	return result.Text
}

// healthy waits until the plugin answers, and returns the answer, which names the process.
func healthy(t *testing.T, g *gateway.Gateway) (answer string) {
	t.Helper()
	suite.Must(t, standin.Until(t.Context(), "the plugin to answer", func() bool {
		answer = call(t, g, "probe_refusing", "greet")
		return strings.Contains(answer, " from ")
	}))
	return answer
}

func waitForProcesses(t *testing.T, g *gateway.Gateway, count int) {
	t.Helper()
	suite.Must(t, standin.Until(t.Context(), "the right number of processes", func() bool {
		pids, err := g.Processes("probe")
		return err == nil && len(pids) == count
	}))
}

// configure sets the plugin's config, and waits until a process answers with it.
func configure(t *testing.T, g *gateway.Gateway, config gateway.Config) {
	t.Helper()
	const applied = "config hot reload applied"
	before := len(g.Log(applied))
	suite.Must(t, g.Configure(gateway.Config{"plugins.entries.probe.config": config}))
	suite.Must(t, g.WaitLog(t.Context(), applied, before+1))
	suite.Holds(t, healthy(t, g), config["greeting"].(string)+" from ")
}

// withBinary puts content, or nothing, in the binary's place. It checks the log
// line, each hook's fallback, and the recovery once the binary is back.
func withBinary(t *testing.T, content, logged string) {
	t.Helper()
	g := shared.Get(t)
	healthy(t, g)
	suite.Must(t, os.Rename(binary(g), binary(g)+".real"))
	if content != "" {
		suite.Must(t, os.WriteFile(binary(g), []byte(content), 0o755))
	}
	suite.Must(t, g.KillPlugin(t.Context(), "probe"))
	suite.Must(t, standin.Until(t.Context(), "the log to say "+logged, func() bool {
		suite.Holds(t, call(t, g, "probe_refusing", "greet"), "the fallback refuses")
		return g.Log("ERROR probe: "+logged) != nil
	}))
	// This hook steps aside, so the call gets as far as the tool.
	suite.Holds(t, call(t, g, "probe_yielding", "greet"), "Probe did not answer: "+logged)
	suite.Must(t, os.Rename(binary(g)+".real", binary(g)))
	healthy(t, g)
}
