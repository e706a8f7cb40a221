package setup

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	gocmp "github.com/google/go-cmp/cmp"

	"github.com/clawcrew/clawcrew/core/runtimes"
	"github.com/clawcrew/clawcrew/fleetmind/internal/config/local"
)

// runs describes each agent as describe.js does.
func (h *home) runs() map[string]Agent {
	word := func(path string) string {
		value, _ := lookUp(h.config, keysOf(path))
		return plain[string](value)
	}
	runs := map[string]Agent{}
	ids := slices.Collect(maps.Keys(blockAt(h.config, keysOf("agents.entries"))))
	for _, id := range append(ids, "") {
		entry := at("agents.entries", id)
		tools, _ := lookUp(h.config, agentKeys(id, sandboxToolsPath...))
		agent := Agent{
			Models:       []Model{{Runtime: cmp.Or(h.on[id], h.on[""], runtimes.OpenClaw.ID)}},
			SandboxTools: plain[[]string](tools),
			ExecMode:     cmp.Or(word(entry+".tools.exec.mode"), word("tools.exec.mode")),
		}
		if cmp.Or(word(entry+".sandbox.mode"), word("agents.defaults.sandbox.mode"), "off") != "off" {
			agent.Sandbox = cmp.Or(word(entry+".sandbox.backend"), "docker")
		}
		runs[id] = agent
	}
	return runs
}

// gateways are configs before any setup. Each has the project already, so that no trial is needed.
var gateways = map[string]string{
	"agents that setup makes": `"agents": {"entries": {"main": {}}}, PLUGIN {PROJECT}}}}`,
	"a default sandbox": `"agents": {"defaults": {"sandbox": {"mode": "all"}}, "entries": {"main": {}}},
		PLUGIN {PROJECT}}}}`,
	"the person's own agents": `"agents": {"entries": {"main": {}, "worker-1": {"name": "Smith"}, "worker-2": {},
		"reviewer": {"tools": {"profile": "minimal", "allow": ["read", "fleetmind_task_review"]}}}},
		PLUGIN {"workerAgentIds": {"worker-1": "smith", "worker-2": "wright"}, PROJECT}}}}`,
}

// homeOn returns a gateway whose agents are all on one runtime, and that setup has not seen.
func homeOn(t *testing.T, gateway, repository string, runtime runtimes.Runtime) *home {
	config := strings.NewReplacer(
		"PLUGIN", `"plugins": {"entries": {"fleetmind-delegation": {"config":`,
		"PROJECT", fmt.Sprintf(`"projects": {"calc": {"repo": %q, "reviewer": "reviewer"}}`, repository),
	).Replace(`{"tools": {"exec": {"mode": "ask"}, "alsoAllow": ["browser"]}, 
		"bindings": [{"agentId": "main", "match": {"channel": "telegram"}}], ` + gateway + `}`)
	h := &home{t: t, state: t.TempDir(), on: map[string]runtimes.ID{"": runtime.ID}}
	must(t, json.Unmarshal([]byte(config), &h.config))
	must(t, local.In(h.state).NoteSettings([]local.Setting{})) // Without any, setup would guess from the agents' names.
	return h
}

func (h *home) setUp() string {
	h.t.Helper()
	repository := h.own().Projects["calc"].Repo
	out, err := h.run(Options{Repo: repository, Approvers: []string{"telegram:1"}, Yes: true}, "")
	must(h.t, err)
	return out
}

func (h *home) entry(id string) object { return plain[object](blockAt(h.config, agentKeys(id))) }

func TestAnAgentThatHasMovedGetsWhatAFreshSetupWrites(t *testing.T) {
	repository := newRepository(t)
	for name, gateway := range gateways {
		fresh := map[runtimes.ID]*home{}
		for _, runtime := range runtimes.All() {
			fresh[runtime.ID] = homeOn(t, gateway, repository, runtime)
			fresh[runtime.ID].setUp()
		}
		for _, from := range runtimes.All() {
			for _, to := range runtimes.All() {
				for _, id := range []string{"worker-1", "reviewer"} {
					if from.ID == to.ID {
						continue
					}
					t.Run(fmt.Sprintf("%s/%s from %s to %s", name, id, from.ID, to.ID), func(t *testing.T) {
						t.Parallel()
						want := &home{config: plain[object](fresh[from.ID].config)}
						want.set(at("agents.entries", id), fresh[to.ID].entry(id))
						checkMove(t, homeOn(t, gateway, repository, from), id, to, want.config)
					})
				}
			}
		}
	}
}

// checkMove sets a gateway up, moves an agent there and back and there again, and removes the team.
func checkMove(t *testing.T, h *home, id string, to runtimes.Runtime, want object) {
	original := plain[object](h.config)
	h.setUp()
	first := plain[object](h.config)
	for _, step := range []struct {
		on   runtimes.ID
		want object
	}{{to.ID, want}, {h.on[""], first}, {to.ID, want}} {
		h.on[id] = step.on
		out := h.setUp()
		if diff := gocmp.Diff(step.want, h.config); diff != "" || strings.Contains(out, "Warning") {
			t.Fatalf("on %s (-want +got):\n%s%s", step.on, diff, out)
		}
	}
	if out := h.setUp(); !strings.Contains(out, "Nothing was changed") {
		t.Errorf("one more run:\n%s", out)
	}
	_, err := h.run(Options{Remove: true, Yes: true}, "")
	if diff := gocmp.Diff(original, h.config); err != nil || diff != "" {
		t.Errorf("after --remove: %v (-want +got):\n%s", err, diff)
	}
}

func TestAMoveIsMendedInATeamOfWhichSetupTookNoNotes(t *testing.T) {
	repository := newRepository(t)
	fresh := homeOn(t, gateways["agents that setup makes"], repository, runtimes.ClaudeCode)
	fresh.setUp()
	h := homeOn(t, gateways["agents that setup makes"], repository, runtimes.OpenClaw)
	h.setUp()
	must(t, os.Remove(local.In(h.state).Path("setup.json")))
	h.on["worker-1"] = runtimes.ClaudeCode.ID
	h.setUp()
	if diff := gocmp.Diff(fresh.entry("worker-1"), h.entry("worker-1")); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

// The released setup gave a worker that had moved to Claude Code its tools, and left its sandbox.
func TestTheSandboxThatTheReleasedSetupLeftIsTakenAway(t *testing.T) {
	h := homeOn(t, gateways["agents that setup makes"], newRepository(t), runtimes.OpenClaw)
	h.setUp()
	dir := local.In(h.state)
	notes, err := dir.Settings()
	tools := local.Setting{Keys: agentKeys("worker-1", "tools", "alsoAllow"), Existed: 4, Value: []any{pluginID}}
	must(t, err, dir.NoteSettings(append(notes, tools)))
	h.set("agents.entries.worker-1.tools.alsoAllow", tools.Value)
	h.on["worker-1"] = runtimes.ClaudeCode.ID

	out := h.setUp()
	const listed = "has left:\n  agents.entries.worker-1.sandbox\n  agents.entries.worker-1.tools.sandbox\n"
	if !strings.Contains(out, listed) || strings.Contains(out, "This will set") || h.runs()["worker-1"].Sandbox != "" {
		t.Errorf("the worker is %v after:\n%s", h.entry("worker-1"), out)
	}
}

func TestAMoveLeavesWhatThePersonHasSet(t *testing.T) {
	h := homeOn(t, gateways["agents that setup makes"], newRepository(t), runtimes.OpenClaw)
	h.setUp()
	h.set("agents.entries.worker-1.sandbox.backend", "docker")
	h.set("agents.entries.worker-1.tools.sandbox.tools.alsoAllow", []any{pluginID, "tts"})
	h.set("agents.entries.worker-2.tools.alsoAllow", []any{pluginID})
	h.set("agents.entries.reviewer.tools.profile", "full")
	want := &home{config: plain[object](h.config)}
	want.set("agents.entries.worker-1.tools.sandbox.tools.alsoAllow", []any{"tts"})
	want.set("agents.entries.worker-1.tools.alsoAllow", []any{"browser", pluginID})

	h.on["worker-1"] = runtimes.ClaudeCode.ID
	out := h.setUp()
	if diff := gocmp.Diff(want.config, h.config); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
	if !strings.Contains(out, "worker-1 runs on Claude Code") || !strings.Contains(out, "worker-1.sandbox.mode") {
		t.Errorf("it did not say what to do about the sandbox:\n%s", out)
	}
}
