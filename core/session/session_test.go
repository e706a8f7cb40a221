package session_test

import (
	"encoding/json"
	"os"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/clawcrew/clawcrew/core/session"
)

var (
	agents = rapid.OneOf(
		rapid.StringMatching(`[a-z0-9][a-z0-9_-]{0,20}`),
		rapid.SampledFrom([]string{"fleetmind", "review", "main"}),
	)
	ids = rapid.StringMatching(`[0-9a-f]{8}`)
)

func same[T any](t rapid.TB, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestKeyGivesBackWhatItWasBuiltFrom(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		agent, task, ship := agents.Draw(t, "agent"), ids.Draw(t, "task"), ids.Draw(t, "ship")
		same(t, session.Parse(session.Work(agent, task)), session.Key{AgentID: agent, TaskID: task})
		same(t, session.Parse(session.Renewed(agent, task, 2)), session.Key{AgentID: agent, TaskID: task})
		review := session.Key{AgentID: agent, TaskID: task, ShipID: ship}
		same(t, session.Parse(session.Review(agent, task, ship)), review)
		same(t, session.Parse(session.Wake(agent, task, ship)), session.Key{AgentID: agent, WokenFor: task})
	})
}

func TestNoSharedSessionPassesForATasksOwn(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		agent := agents.Draw(t, "agent")
		words := rapid.OneOf(
			rapid.String(),
			rapid.Just("x:fleetmind:0000000a:review:c0ffee00"),
			rapid.Just(session.Work("forge", "0000000a")),
		)
		same(t, session.Parse("agent:"+agent+":main"), session.Key{AgentID: agent})
		thread := session.SlackThread(agent, words.Draw(t, "channel"), words.Draw(t, "thread"))
		same(t, session.Parse(thread), session.Key{AgentID: agent})
	})
}

func TestTurnOfATaskIsNeverTakenForThePMs(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		id := rapid.String().Draw(t, "id")
		same(t, session.IsPMTurn(session.PMTurn("", id)), true)
		same(t, session.PlanOf(session.PMTurn("plan-0000000a", id)), "plan-0000000a")
		same(t, session.IsPMTurn(session.TaskTurn(ids.Draw(t, "task"), id, rapid.Int().Draw(t, "run"))), false)
	})
}

// The host has stored keys like these, so their form cannot change. The tests of fleetmind/js/keys.js read the same file.
func TestKeysAreThoseThatTheGatewayReads(t *testing.T) {
	var known struct {
		Sessions []struct{ Key, AgentID, TaskID, ShipID string }
		Turns    []string
	}
	text, err := os.ReadFile("testdata/keys.json")
	if err == nil {
		err = json.Unmarshal(text, &known)
	}
	if err != nil {
		t.Fatal(err)
	}
	var keys []string
	for _, s := range known.Sessions {
		keys = append(keys, s.Key)
		same(t, session.Parse(s.Key), session.Key{AgentID: s.AgentID, TaskID: s.TaskID, ShipID: s.ShipID})
	}
	same(t, []string{
		"agent:forge:main", session.SlackThread("forge", "C0PLAN", "1700000000.000100"),
		session.Work("forge", "0000000a"), session.Review("critic", "0000000a", "c0ffee00"),
	}, keys[:4])
	same(t, []string{session.TaskTurn("0000000a", "claim", 2), session.PMTurn("plan-0000000a", "wake")}, known.Turns)
}
