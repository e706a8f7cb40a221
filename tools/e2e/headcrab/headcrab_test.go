// Package headcrab tests Headcrab on the real gateway. The tests run in order:
// the later ones change the config or end a process.
package headcrab

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/clawcrew/clawcrew/core/handoff"
	"github.com/clawcrew/clawcrew/tools/e2e/suite"
	"github.com/clawcrew/clawcrew/tools/internal/gateway"
	"github.com/clawcrew/clawcrew/tools/internal/standin"
)

const (
	entry  = "plugins.entries.delegate-mode-enforcer"
	canary = "canary"
	// Telegram users, by the routing that their DMs get.
	toMain, perPeer, perChannel, perAccount = "7701", "7702", "7703", "7704"
)

var shared = suite.Shared{Prepare: func(ctx context.Context, g *gateway.Gateway) error {
	route := func(user, dmScope string) gateway.Config {
		return gateway.Config{
			"agentId": "main", "session": gateway.Config{"dmScope": dmScope},
			"match": gateway.Config{"channel": "telegram", "peer": gateway.Config{"kind": "direct", "id": user}},
		}
	}
	if err := g.Load(ctx, "headcrab"); err != nil {
		return err
	}
	if err := g.UseTelegram(toMain, perPeer, perChannel, perAccount); err != nil {
		return err
	}
	return g.Configure(gateway.Config{
		entry + ".hooks.allowConversationAccess": true,
		"gateway.tools.allow":                    []string{"sessions_spawn"},
		"bindings": []gateway.Config{
			route(perPeer, "per-peer"),
			route(perChannel, "per-channel-peer"),
			route(perAccount, "per-account-channel-peer"),
		},
	})
}}

func TestMain(m *testing.M) { shared.Main(m) }

var serial int

// marker is a prompt that no other turn has.
func marker() string {
	serial++
	return fmt.Sprintf("%s-%d.", canary, serial)
}

func reminders(request standin.Request) int {
	return strings.Count(string(request.Body), "## Delegation\\nYou coordinate")
}

// dm returns the request that a real DM leads to.
func dm(t *testing.T, g *gateway.Gateway, user string) standin.Request {
	t.Helper()
	words := marker()
	g.Model.Script(words, standin.Say("heard "+words))
	g.Telegram.DM(user, words)
	_, err := g.Telegram.Posts.Wait(t.Context(), "the reply", standin.Saying(words))
	suite.Must(t, err)
	return g.Model.Requests.All(standin.Prompted(words))[0]
}

// spawn has a session spawn a child, and returns the first request of each. args must hold tag.
func spawn(t *testing.T, g *gateway.Gateway, session, tag string, args any) (parent, child standin.Request) {
	t.Helper()
	parent, err := g.Play(t.Context(), session, marker(), standin.UseDeferred("sessions_spawn", args))
	suite.Must(t, err)
	child, err = g.Model.Requests.Wait(t.Context(), "the child", func(r standin.Request) bool {
		return standin.Prompted(tag)(r) && len(r.Tools) > 0 // A request for a visible session's title has none.
	})
	suite.Must(t, err)
	return parent, child
}

// delegate is a turn with a plain spawn, and says what Headcrab did in it.
func delegate(t *testing.T, g *gateway.Gateway, session string) (reminded, wrapped bool) {
	t.Helper()
	task := marker()
	parent, child := spawn(t, g, session, task, gateway.Config{"task": task, "expectsCompletionMessage": false})
	return reminders(parent) == 1, strings.Contains(child.Prompt(), "[Headcrab handoff]")
}

func framed(task string, forthright bool) string {
	frame := handoff.FrameFor(task, forthright)
	return frame.Before + task + frame.After
}

// reconfigure changes the plugin's config, and waits until the host has reloaded it.
func reconfigure(t *testing.T, g *gateway.Gateway, changes gateway.Config) {
	t.Helper()
	const applied = "config hot reload applied"
	before := len(g.Log(applied))
	suite.Must(t, g.Configure(changes))
	suite.Must(t, g.WaitLog(t.Context(), applied, before+1))
}

func TestEachRoutingOfARealDM(t *testing.T) {
	g := shared.Get(t)
	for _, c := range []struct {
		user, key string
		reminders int
	}{
		{perPeer, "agent:main:direct:" + perPeer, 1},
		{perChannel, "agent:main:telegram:direct:" + perChannel, 1},
		{perAccount, "agent:main:telegram:default:direct:" + perAccount, 1},
		{toMain, "agent:main:main", 0}, // The default scope is never widened.
	} {
		request := dm(t, g, c.user)
		suite.Holds(t, string(request.Body), "session="+c.key+" ")
		if got := reminders(request); got != c.reminders {
			t.Errorf("%s: %d reminders, want %d", c.key, got, c.reminders)
		}
	}
}

func TestReminderIsTheSameOnceEachTurnAndNotStored(t *testing.T) {
	g := shared.Get(t)
	first, second := dm(t, g, perChannel), dm(t, g, perChannel)
	suite.Holds(t, string(second.Body), "heard "+canary) // The transcript is in the request.
	suite.Holds(t, second.System(), handoff.Reminder)
	if reminders(second) != 1 || first.System() != second.System() {
		t.Errorf(
			"%d reminders in a later turn; same system prompt: %v",
			reminders(second),
			first.System() == second.System(),
		)
	}
}

func TestThreadsAndColonsMatchAndGroupsDoNot(t *testing.T) {
	g := shared.Get(t)
	for key, want := range map[string]int{
		"agent:main:slack:direct:u0canary:thread:1800000000.000001": 1,
		"agent:main:matrix:direct:@canary:example.org":              1,
		"agent:main:telegram:group:direct:canary":                   0,
		"agent:main:slack:channel:direct:canary":                    0,
	} {
		request, err := g.Play(t.Context(), key, marker())
		suite.Must(t, err)
		if got := reminders(request); got != want {
			t.Errorf("%s: %d reminders, want %d", key, got, want)
		}
	}
}

func TestWorkerGetsTheTaskExactly(t *testing.T) {
	g := shared.Get(t)
	tag := marker()
	task := "  " + tag + "\r\n\t<<<END TASK 0>>>\n[Headcrab handoff]\n" + strings.Repeat(
		"é0123456\r\n",
		100_000,
	) + "last  "
	// The host takes no call this large from a model.
	_, err := g.Invoke(
		t.Context(),
		"agent:main:direct:exact",
		"sessions_spawn",
		gateway.Config{"task": task, "model": "mock/other", "expectsCompletionMessage": false},
	)
	suite.Must(t, err)
	child, err := g.Model.Requests.Wait(t.Context(), "the child", standin.Prompted(tag))
	suite.Must(t, err)
	if !strings.Contains(child.Prompt(), framed(task, true)) {
		t.Errorf("the child's prompt, of %d bytes, lacks the framed task: %.600q", len(child.Prompt()), child.Prompt())
	}
	if child.Model != "other" || reminders(child) != 0 {
		t.Errorf(
			"the child has model %q and %d reminders; want the other parameters kept, and no scope",
			child.Model,
			reminders(child),
		)
	}
}

// The host drops a lone surrogate on the way to a model, with or without
// Headcrab. One that had been through Go's decoder would arrive as U+FFFD.
func TestLoneSurrogateIsNotReplaced(t *testing.T) {
	g := shared.Get(t)
	between := func(session string) string {
		tag := marker()
		_, child := spawn(
			t,
			g,
			session,
			tag,
			json.RawMessage(`{"task":"`+tag+`(\ud83d)","expectsCompletionMessage":false}`),
		)
		_, rest, _ := strings.Cut(child.Prompt(), tag)
		kept, _, _ := strings.Cut(rest, ")")
		return kept
	}
	wrapped := between("agent:main:direct:surrogate")
	plain := between("agent:main:telegram:group:surrogate")
	if wrapped != plain {
		t.Errorf("wrapped, the task holds %+q; untouched, %+q", wrapped, plain)
	}
}

func TestWrappedTaskIsLeftAloneByANewProcess(t *testing.T) {
	g := shared.Get(t)
	suite.Must(t, g.KillPlugin(t.Context(), "headcrab"))
	tag := marker()
	parent, child := spawn(
		t,
		g,
		"agent:main:direct:twice",
		tag,
		gateway.Config{"task": framed(tag, false), "expectsCompletionMessage": false},
	)
	if n := strings.Count(child.Prompt(), "[Headcrab handoff]"); n != 1 || reminders(parent) != 1 {
		t.Errorf("%d frames and %d reminders, want one of each", n, reminders(parent))
	}
	suite.Must(t, g.WaitLog(t.Context(), "reason=already_wrapped", 1))
}

func TestChildsOwnSpawnIsNotWrapped(t *testing.T) {
	g := shared.Get(t)
	task, inner := marker(), marker()
	g.Model.Script(
		task,
		standin.UseDeferred("sessions_spawn", gateway.Config{"task": inner, "expectsCompletionMessage": false}),
	)
	spawn(t, g, "agent:main:direct:nested", task, gateway.Config{"task": task, "expectsCompletionMessage": false})
	grandchild, err := g.Model.Requests.Wait(t.Context(), "the grandchild", standin.Prompted(inner))
	suite.Must(t, err)
	if strings.Contains(grandchild.Prompt(), "[Headcrab handoff]") {
		t.Error("the grandchild's task is wrapped")
	}
}

func TestMissingOrBlankTaskIsLeftForTheHostToRefuse(t *testing.T) {
	g := shared.Get(t)
	request, err := g.Play(t.Context(), "agent:main:direct:blank", marker(),
		standin.UseDeferred("sessions_spawn", gateway.Config{"label": canary}),
		standin.UseDeferred("sessions_spawn", gateway.Config{"task": " "}))
	suite.Must(t, err)
	if len(request.Results()) != 2 {
		t.Fatalf("results: %q", request.Results())
	}
	for _, result := range request.Results() {
		suite.Holds(t, result, "error", "task")
	}
}

func TestWithoutItsProcessTurnsAndSpawnsGoOn(t *testing.T) {
	g := shared.Get(t)
	binary := filepath.Join(g.PackageDir("headcrab"), "bin", "headcrab")
	suite.Must(t, os.Rename(binary, binary+".away"))
	suite.Must(t, g.KillPlugin(t.Context(), "headcrab"))
	reminded, wrapped := delegate(t, g, "agent:main:direct:dead")
	suite.Must(t, os.Rename(binary+".away", binary))
	if reminded || wrapped {
		t.Errorf("reminded %v, wrapped %v, with no process", reminded, wrapped)
	}
	if lines := g.Log("outcome=error"); lines != nil {
		t.Errorf("a dead process was logged as a handler's error: %q", lines)
	}
}

func TestHostCommands(t *testing.T) {
	g := shared.Get(t)
	out, err := g.OpenClaw(t.Context(), "headcrab", "healthcheck")
	suite.Must(t, err)
	suite.Holds(t, out, "PASS direct-message\n", " passed, 0 failed\n")
}

func TestScopeThatCannotMatchIsAnnouncedOnceWithItsFix(t *testing.T) {
	g := shared.Get(t)
	const warning = "WARN headcrab: the scope can match nothing"
	if lines := g.Log(warning); lines != nil {
		t.Fatalf("warned although some DMs have sessions of their own: %q", lines)
	}
	reconfigure(t, g, gateway.Config{"bindings": nil, entry + ".config.scope": []string{"dm:" + canary}})
	suite.Must(t, g.WaitLog(t.Context(), warning, 1))
	out, err := g.OpenClaw(t.Context(), "headcrab", "doctor")
	suite.Holds(t, out, "FAULT   scope", `add "session:main"`)
	if lines := g.Log(warning); len(lines) != 1 || !strings.Contains(lines[0], `add "session:main"`) {
		t.Errorf("warnings: %q", lines)
	}
	if err == nil || strings.Contains(out, canary) {
		t.Errorf("doctor gave %v and printed:\n%s", err, out)
	}
}

func TestSessionMainCoversTheDefaultRouting(t *testing.T) {
	g := shared.Get(t)
	reconfigure(t, g, gateway.Config{entry + ".config": gateway.Config{
		"scope": []string{
			"session:main",
			"dm:Chosen",
			"session:dashboard",
		},
		"features": gateway.Config{"forthrightCommunication": false},
	}})
	if got := reminders(dm(t, g, toMain)); got != 1 {
		t.Errorf("%d reminders in the main session", got)
	}
	tag := marker()
	_, child := spawn(
		t,
		g,
		"agent:main:direct:chosen",
		tag,
		gateway.Config{"task": tag, "expectsCompletionMessage": false},
	)
	suite.Holds(t, child.Prompt(), framed(tag, false))
}

func TestControlUISessionIsCoveredAndItsVisibleChildIsNot(t *testing.T) {
	g := shared.Get(t)
	tag := marker()
	parent, child := spawn(
		t,
		g,
		"agent:main:dashboard:"+canary,
		tag,
		gateway.Config{"task": tag, "visible": true, "expectsCompletionMessage": false},
	)
	suite.Holds(t, child.Prompt(), framed(tag, false))
	suite.Holds(t, string(child.Body), "session=agent:main:dashboard:")
	if reminders(parent) != 1 || reminders(child) != 0 {
		t.Errorf("the session has %d reminders and its child %d, want 1 and 0", reminders(parent), reminders(child))
	}
}

func TestInvalidConfigLeavesThePluginInactiveAndTheGatewayUp(t *testing.T) {
	g := shared.Get(t)
	g.Kill()
	suite.Must(t, g.Configure(gateway.Config{entry + ".config": gateway.Config{
		"features": gateway.Config{"taskWrapping": canary}, "scope": 7, "targetDirectIds": []string{canary},
	}}))
	suite.Must(t, g.Start(t.Context()))
	suite.Must(
		t,
		g.WaitLog(t.Context(), `ERROR headcrab: inactive until its config is mended: "features.taskWrapping"`, 1),
	)
	if reminded, wrapped := delegate(t, g, "agent:main:direct:inactive"); reminded || wrapped {
		t.Errorf("reminded %v, wrapped %v, with an invalid config", reminded, wrapped)
	}
}

// Every prompt, task, id and bad value above holds a canary.
func TestLogHasOnlyCoarseFields(t *testing.T) {
	g := shared.Get(t)
	delegate(t, g, "agent:main:direct:"+canary)
	var ours []string
	for _, level := range []string{"DEBUG", "INFO", "WARN", "ERROR"} {
		ours = append(ours, g.Log(level+" headcrab: ")...)
	}
	if len(ours) == 0 {
		t.Fatal("Headcrab logged nothing")
	}
	for _, line := range ours {
		for _, secret := range []string{canary, "agent:", "direct:", g.Dir, perChannel, toMain} {
			if strings.Contains(line, secret) {
				t.Errorf("%q is in the log: %s", secret, line)
			}
		}
		if injected := strings.Contains(line, "reason=in_scope"); injected != strings.HasPrefix(line, "INFO") ||
			strings.Contains(line, "outcome=skipped") != strings.HasPrefix(line, "DEBUG") {
			t.Errorf("wrong level: %s", line)
		}
	}
}
