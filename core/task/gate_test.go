package task_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/clawcrew/clawcrew/core/proof"
	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/core/text"
)

// life applies events to a task, a second apart, and reads it back after each as a store would.
type life struct {
	task.Task
	t   tester
	now time.Time
}

func inRepo(t tester) *life {
	l := &life{in(t, task.Accepted, task.RequiresSignoff), t, epoch}
	return l.must(task.FoundInRepo())
}

func (l *life) try(e task.Event) (changed bool) {
	l.now = l.now.Add(time.Second)
	next, err := after(l.Task, e, fmt.Sprint("op-", l.now.Unix()), l.now)
	if err != nil || next.Revision == l.Revision {
		return false
	}
	var stored task.Task
	if err := json.Unmarshal(text.JSON(next, ""), &stored); err != nil {
		l.t.Fatal(err)
	} else if err := stored.Load(); err != nil || stored.Unsaved {
		l.t.Fatal("a task that an event has made does not load as it is: ", err)
	}
	l.Task = stored
	return true
}

func (l *life) must(events ...task.Event) *life {
	l.t.Helper()
	for i, e := range events {
		if !l.try(e) {
			l.t.Fatal("event ", i, " changed nothing of a task that ", l.Stage().Predicate())
		}
	}
	return l
}

func ships(commit string) task.Event {
	worker := task.Actor{Name: "forge", Worker: "forge", Agent: true, Roles: []task.Role{task.AsWorker}}
	return worker.Request(task.Move{Action: task.Ship, Content: task.Content{Commit: commit}})
}

func passes(commit string, rules task.Rules) task.Event {
	return task.RecordProof(proof.Proof{Commit: commit, Passed: true}, rules)
}

var reviewed = task.Rules{Reviewer: "reviewer", Gates: []task.Step{task.StepReview}}

// The test keeps its own account of what has been proved, reviewed and signed off, and trusts no field of the task for that.
func TestOnlyProvenAndApprovedWorkIsEverDueToLand(t *testing.T) {
	landings := 0
	rapid.Check(t, func(t *rapid.T) {
		l := inRepo(t)
		var rules task.Rules
		var ship struct {
			commit                               string
			passed, flagged, approved, signedOff bool
		}
		for i := range 150 {
			switch kind := rapid.SampledFrom([]string{"move", "move", "move", "move", "move", "proof", "proof", "budget", "other tool"}).Draw(t, "kind"); kind {
			case "move":
				actor := actors[rapid.SampledFrom(slices.Sorted(maps.Keys(actors))).Draw(t, "actor")]
				m := task.Move{
					Action: rapid.SampledFrom([]task.Action{task.Ship, task.Signoff, task.Merge, task.Review, task.Rework, task.Unblock}).
						Draw(t, "action"),
					Verdict: rapid.SampledFrom([]task.Verdict{task.Approve, task.Changes}).Draw(t, "verdict"),
					Note:    "because",
					Content: task.Content{Commit: fmt.Sprint(i)},
				}
				if m.Action == task.Unblock && actor.Person() {
					m.Budget.Tokens = 1
				}
				if !l.try(actor.Request(m)) {
					continue
				}
				if m.Action == task.Ship {
					ship.commit, ship.passed, ship.flagged, ship.approved, ship.signedOff = m.Content.Commit, false, false, false, false
				}
				ship.approved = ship.approved ||
					m.Action == task.Review && m.Verdict == task.Approve && actor.Name == "reviewer"
				ship.signedOff = ship.signedOff ||
					(m.Action == task.Signoff || m.Action == task.Merge) && actor.Person()
			case "proof":
				proven := proof.Proof{
					Commit: rapid.SampledFrom([]string{ship.commit, "older"}).Draw(t, "commit"),
					Passed: rapid.Bool().Draw(t, "passed"),
				}
				if rapid.Bool().Draw(t, "flagged") {
					proven.Flags = []proof.Flag{{Path: "Makefile"}}
				}
				now := rapid.SampledFrom([]task.Rules{{}, reviewed}).Draw(t, "rules")
				if now.AutoMerge = rapid.Bool().Draw(t, "autoMerge"); l.try(task.RecordProof(proven, now)) {
					rules, ship.passed, ship.flagged = now, proven.Passed &&
						proven.Commit == ship.commit, proven.Flags != nil
				}
			case "budget":
				l.try(
					task.BlockFor(task.ByBudget, "Spent.").
						If(func(t *task.Task) bool { return i%3 == 0 && t.Status != task.Blocked }),
				)
			case "other tool":
				if l.Status == task.Shipped {
					l.Status = task.SignedOff
				} else if l.Status == task.Accepted && i%5 == 0 {
					l.Status, l.ShippedAt, ship.passed = task.Shipped, task.At(l.now), false
				}
				same(t, "loading", l.Load(), nil)
			}
			if step, _ := l.Next(); step == task.StepLand {
				landings++
				if !ship.passed || rules.Reviewer != "" && !ship.approved ||
					!ship.signedOff && (!rules.AutoMerge || ship.flagged) ||
					l.Change.Commit != ship.commit {
					t.Fatalf("under %+v, it is due to land with %+v", rules, ship)
				}
			}
			if l.Status == task.Merged {
				t.Fatal("it is merged with no landing")
			}
		}
	})
	if landings == 0 {
		t.Error("no life came as far as a landing")
	}
}

func TestApprovalWithoutAPassedProofIsRefusedOrDropped(t *testing.T) {
	approved := inRepo(t).must(ships("c"), passes("c", task.Rules{}), asks(task.Move{Action: task.Signoff})).Task
	var edited, older task.Task
	same(
		t,
		"decoding",
		json.Unmarshal(
			[]byte(strings.Replace(string(text.JSON(approved, "")), `"passed":true`, `"passed":false`, 1)),
			&edited,
		),
		nil,
	)
	if err := edited.Load(); err == nil {
		t.Errorf("it loads, and %s", edited.Stage().Predicate())
	}
	older.Record = approved.Record
	same(
		t,
		"decoding",
		json.Unmarshal(
			fmt.Appendf(
				nil,
				`{"clawcrew_in_repo": true, "clawcrew_shipment": {"at": %q, "commit": "c", "proof": {"passed": false}, "approvedBy": "someone"}}`,
				older.ShippedAt,
			),
			&older,
		),
		nil,
	)
	same(
		t,
		"in format 2",
		[]any{older.Load(), older.Stage(), older.Change.ApprovedBy},
		[]any{nil, task.StageChecking, ""},
	)
	same(
		t,
		"a landing of what was never approved",
		task.BeginLanding(task.Approved{}, "commit").Changes(&approved, epoch),
		false,
	)
}

func TestNoteOfAReassignAndTheAnswerBothReachAWaitingTasksWorker(t *testing.T) {
	d := draft()
	d.After, d.Waits = []string{"0000000b"}, true
	waiting, err := task.New(d, "create", epoch)
	same(t, "error", err, nil)
	l := (&life{waiting, t, epoch}).must(
		asks(task.Move{Action: task.Reassign, To: "pixel", Note: "Use the new API."}),
		asks(task.Move{Action: task.Answer, Note: "Go ahead."}),
	)
	same(
		t,
		"stage, words",
		[]any{l.Stage(), l.Unread},
		[]any{task.StageQueued, "The task was reassigned to you: Use the new API.\n\nGo ahead."},
	)
}

func TestAnotherToolsMoveVoidsTheClaimAndTheHoldOnce(t *testing.T) {
	l := &life{in(t, task.Delegated, task.RequiresSignoff), t, epoch}
	run := task.Run{ID: "run", Worker: "forge", Lease: time.Minute}
	l.must(run.Take(time.Time{}), task.Held(task.Hold{Kind: task.Unavailable}, false))
	l.Title = "Renamed"
	same(t, "after an edit", []any{l.Load(), run.Holds(&l.Task), l.State.Hold != nil}, []any{nil, true, true})
	l.Worker = "pixel"
	same(t, "after a reassign", []any{l.Load(), run.Holds(&l.Task), l.State.Hold != nil}, []any{nil, false, false})
	l.must(run.Renew())
	l.Worker = "forge"
	same(t, "after that is undone", []any{l.Load(), run.Holds(&l.Task)}, []any{nil, false})
}
