package spawnagent

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/clawcrew/clawcrew/tools/e2e/suite"
	"github.com/clawcrew/clawcrew/tools/internal/gateway"
	"github.com/clawcrew/clawcrew/tools/internal/standin"
)

// heldSpawn starts a spawn whose child runs while the host keeps back its key, until release is called.
func heldSpawn(t *testing.T, g *gateway.Gateway, preset, task string) (parent string, release func()) {
	t.Helper()
	parent, label, words := newSession(), unique("held"), unique("turn")
	g.Model.Script(words, standin.Use("spawn_agent", object{"agent": preset, "task": task, "label": label}))
	go func() { _, _ = g.Turn(t.Context(), parent, words) }() // It ends in whatever way the fault makes it.
	eventually(t, "the intent to be stored", func() bool { return stored(g, "intents", parent) != nil })
	release = func() { writeFile(t, filepath.Join(g.StateDir, label), "") }
	t.Cleanup(release)
	return parent, release
}

// One gateway's life is too short for these to have a spawn each, so they follow one child.
func TestLimitsHoldThroughFaults(t *testing.T) {
	g := shared.Get(t)
	name, file := newPreset(t, g, "cleanup: keep\ntools: Read, probe_echo"), unique("file")
	var child, path string
	echo := func() string {
		result, err := g.Invoke(t.Context(), child, "probe_echo", object{})
		return fmt.Sprint(result.Text, err)
	}
	stillBound := func(t *testing.T) {
		task := endingTask(g, read(), write(file))
		speakTo(t, g, child, task)
		suite.Holds(t, readOnly(t, g, task, file).System(), promptOf(name))
	}

	if !t.Run("CrashBetweenIntentAndBindingLeavesNoFreeChild", func(t *testing.T) {
		task, resume := pausedTask(t, g, read(), write(file))
		parent, release := heldSpawn(t, g, name, task)
		// The child has outwaited the spawn, and goes by the intent.
		suite.Holds(t, atStep(t, g, task, 0).System(), promptOf(name))
		if early := stored(g, "bindings", name); early != nil {
			t.Fatalf("bound before the crash: %q", early)
		}
		suite.Must(t, g.KillPlugin(t.Context(), binary))
		release()
		resume()
		readOnly(t, g, task, file)
		path = stored(g, "bindings", name)[0]
		text, err := os.ReadFile(path)
		suite.Must(t, err)
		var binding struct {
			Version    int
			SessionKey string
		}
		suite.Must(t, json.Unmarshal(text, &binding))
		child = binding.SessionKey
		if binding.Version != 2 || sessionEntry(t, g, child, nil)["spawnedBy"] != parent {
			t.Fatalf("the binding is %s", text)
		}
	}) {
		return
	}

	t.Run("UnreadableBindingRefusesEveryTool", func(t *testing.T) {
		whole, err := os.ReadFile(path)
		suite.Must(t, err)
		writeFile(t, path, string(whole[:len(whole)/2]))
		suite.Holds(t, echo(), "limits cannot be read")
		writeFile(t, path, string(whole))
		suite.Holds(t, echo(), "echo answers")
	})

	t.Run("UnwritableBindingSpawnsNothing", func(t *testing.T) {
		intents := filepath.Join(g.StateDir, "spawn-agent", "intents")
		suite.Must(t, os.Rename(intents, intents+".aside"))
		writeFile(t, intents, "a file in the folder's place")
		suite.Holds(
			t,
			play(t, g, newSession(), spawn(name, unique("task")))[0],
			"nothing was spawned",
			"cannot be stored",
		)
		suite.Must(t, os.Remove(intents))
		suite.Must(t, os.Rename(intents+".aside", intents))
	})

	t.Run("WithTheProcessDownOnlyChildrenAreRefused", func(t *testing.T) {
		program := filepath.Join(g.PackageDir("spawnagent"), "bin", binary)
		suite.Must(t, os.Rename(program, program+".aside"))
		suite.Must(t, g.KillPlugin(t.Context(), binary))
		suite.Holds(t, echo(), "process did not answer")
		own := unique("file")
		if results := play(t, g, newSession(), write(own)); !wrote(g, own) {
			t.Errorf("a session that is nobody's child could not write: %q", results)
		}
		suite.Must(t, os.Rename(program+".aside", program))
		eventually(t, "the process to return", func() bool { return strings.Contains(echo(), "echo answers") })
	})

	t.Run("WithoutTheGrantSpawnAgentAndDoctorNameIt", func(t *testing.T) {
		suite.Must(t, g.Configure(object{grant: nil}))
		defer func() { suite.Must(t, g.Configure(object{grant: true})) }()
		eventually(t, "the refusal", func() bool {
			result, _ := g.Invoke(
				t.Context(),
				"agent:main:main",
				"spawn_agent",
				object{"agent": name, "task": "anything"},
			)
			return result.IsError && strings.Contains(result.Text, grant)
		})
		newPreset(t, g, "model: mock/absent")
		newPreset(t, g, "tools:\n  denny: [exec]")
		out, err := g.OpenClaw(t.Context(), "spawn-agent", "doctor", "--json")
		if err == nil {
			t.Error("doctor found faults and succeeded")
		}
		suite.Holds(
			t,
			out,
			`"ok": false`,
			"allowConversationAccess is not granted",
			`lacks the model \"mock/absent\"`,
			"denny",
			"is in the tested range",
		)
		suite.Holds(t, out, "agent bare cannot see spawn_agent, agent_presets_list: hidden by the minimal profile")
		if strings.Contains(out, "agent chatty") {
			t.Errorf("doctor finds fault with the messaging profile: %s", out)
		}
	})

	t.Run("LimitsAndPromptOutliveAnEditAKilledGatewayAndASweep", func(t *testing.T) {
		writeFile(t, presetPath(g, name), "---\nname: "+name+"\n---\nAnything goes.")
		g.Kill()
		// What a session that was deleted unseen, and a child that never came, leave behind.
		const gone = "agent:main:subagent:deleted-unseen"
		writeBinding(t, g.StateDir, gone)
		writeFile(t, filepath.Join(g.StateDir, "spawn-agent", "intents", "old.json"),
			`{"version":1,"limits":[{}],"parent":"agent:main:main","label":"never came","at":"2026-01-01T00:00:00Z"}`)
		suite.Must(t, g.Start(t.Context()))
		eventually(
			t,
			"the sweep",
			func() bool { return stored(g, "bindings", gone) == nil && stored(g, "intents", "never came") == nil },
		)
		stillBound(t)
	})
}
