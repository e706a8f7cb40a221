// Package bridge tests the loader and the Go side together, with a plugin that
// misbehaves on request. The tests on the real gateway run in order, and those
// in failures_test.go then side by side, each under a Node of its own.
package bridge

import (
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
	if err := packProbe(ctx, dir); err != nil {
		return err
	}
	if err := g.LoadFolder(dir); err != nil {
		return err
	}
	if err := loadForLaterHosts(g, dir); err != nil {
		return err
	}
	return g.Configure(policyAgents())
}}

func packProbe(ctx context.Context, dir string) error {
	if err := pack.Loader(dir); err != nil {
		return err
	}
	if err := pack.Binary(ctx, "probe", pack.Native, dir); err != nil {
		return err
	}
	var generated bridge.Generated
	declared, err := workspace.Output(exec.Command(binaryIn(dir), "--declare"))
	if err != nil {
		return err
	}
	if err := json.Unmarshal([]byte(declared), &generated); err != nil {
		return err
	}
	index, err := os.ReadFile("probe/index.js")
	if err != nil {
		return err
	}
	generated.Files["index.js"] = string(index)
	for name, text := range generated.Files {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o644); err != nil {
			return err
		}
	}
	return nil
}

func TestMain(m *testing.M) { shared.Main(m) }

func binaryIn(packageDir string) string { return filepath.Join(packageDir, "bin", "probe") }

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
	reload(t, g, gateway.Config{"plugins.entries.probe.config": config})
	suite.Holds(t, healthy(t, g), config["greeting"].(string)+" from ")
}

// reload changes the config, and waits until the host has applied it.
func reload(t *testing.T, g *gateway.Gateway, changes gateway.Config) {
	t.Helper()
	const applied = "config hot reload applied"
	before := len(g.Log(applied))
	suite.Must(t, g.Configure(changes))
	suite.Must(t, g.WaitLog(t.Context(), applied, before+1))
}
