package task_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/clawcrew/clawcrew/core/proof"
	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/core/text"
)

// shipAccount is the test's own account of what has been proved, reviewed and signed off, which trusts no field of the
// task.
type shipAccount struct {
	commit                     string
	rules                      task.Rules
	passed, flagged, signedOff bool
	// approvedBy is the last reviewer who approved it.
	approvedBy string
}

func (s *shipAccount) mayLand() bool {
	reviewed := s.rules.Reviewer == "" || s.approvedBy == s.rules.Reviewer
	needsNobody := s.rules.AutoMerge && !s.flagged
	return s.passed && reviewed && (s.signedOff || needsNobody)
}

// anyMove has anyone ask for a move that bears on a landing.
func (s *shipAccount) anyMove(t *rapid.T, l *life) {
	actor := actors[pick(t, "actor", slices.Sorted(maps.Keys(actors))...)]
	m := task.Move{
		Action:  pick(t, "action", task.Ship, task.Signoff, task.Merge, task.Review, task.Rework, task.Unblock),
		Verdict: pick(t, "verdict", task.Approve, task.Changes),
		Note:    "because",
		Content: task.Content{Commit: fmt.Sprint(l.Revision)},
	}
	if m.Action == task.Unblock && actor.Person() {
		m.Budget.Tokens = 1
	}
	if !l.try(actor.Request(m)) {
		return
	}
	switch {
	case m.Action == task.Ship:
		*s = shipAccount{commit: m.Content.Commit}
	case m.Action == task.Review && m.Verdict == task.Approve:
		s.approvedBy = actor.Name
	case m.Action == task.Signoff || m.Action == task.Merge:
		s.signedOff = actor.Person()
	}
}

// anyProof reports a proof of any outcome, under rules that may have changed.
func (s *shipAccount) anyProof(t *rapid.T, l *life) {
	p := proof.Proof{
		Commit: pick(t, "commit", s.commit, s.commit, "older"),
		Passed: pick(t, "passed", true, true, false),
	}
	if rapid.Bool().Draw(t, "flagged") {
		p.Flags = []proof.Flag{{Path: "Makefile"}}
	}
	rules := pick(t, "rules", task.Rules{}, reviewedBy("reviewer"), reviewedBy("stranger"))
	rules.AutoMerge = rapid.Bool().Draw(t, "autoMerge")
	if l.try(task.RecordProof(p, rules)) {
		s.rules = rules
		s.passed = p.Passed && p.Commit == s.commit
		s.flagged = p.Flags != nil
	}
}

// otherToolMoves has FleetMind's CLI sign the task off, or now and then ship it.
func (s *shipAccount) otherToolMoves(t *rapid.T, l *life) {
	if l.Status == task.Shipped {
		l.Status = task.SignedOff
	} else if l.Status == task.Accepted && l.Revision%5 == 0 {
		l.Status = task.Shipped
		l.ShippedAt = task.At(l.now)
		s.passed = false
	}
	same(t, "loading", l.Load(), nil)
}

func TestOnlyProvenAndApprovedWorkIsEverDueToLand(t *testing.T) {
	landings := 0
	rapid.Check(t, func(t *rapid.T) {
		l := inRepo(t)
		var ship shipAccount
		for range 150 {
			switch kind := rapid.IntRange(0, 19).Draw(t, "kind"); {
			case kind < 12:
				ship.anyMove(t, l)
			case kind < 17:
				ship.anyProof(t, l)
			case kind < 19:
				ship.otherToolMoves(t, l)
			case l.Status != task.Blocked:
				l.try(task.BlockFor(task.ByBudget, "Spent."))
			}
			if step, _ := l.Next(); step == task.StepLand {
				landings++
				if !ship.mayLand() || l.Change.Commit != ship.commit {
					t.Fatalf("it is due to land with %+v", ship)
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

	var edited task.Task
	failed := bytes.Replace(text.JSON(approved, ""), []byte(`"passed":true`), []byte(`"passed":false`), 1)
	same(t, "decoding", json.Unmarshal(failed, &edited), nil)
	if err := edited.Load(); err == nil {
		t.Errorf("it loads, and %s", edited.Stage().Predicate())
	}

	const format2 = `{"clawcrew_in_repo": true,
		"clawcrew_shipment": {"at": %q, "commit": "c", "proof": {"passed": false}, "approvedBy": "someone"}}`
	older := task.Task{Record: approved.Record}
	same(t, "decoding", json.Unmarshal(fmt.Appendf(nil, format2, older.ShippedAt), &older), nil)
	same(t, "loading format 2", older.Load(), nil)
	same(t, "its stage and approver", []any{older.Stage(), older.Change.ApprovedBy}, []any{task.StageChecking, ""})

	unapproved := task.BeginLanding(task.Approved{}, "commit")
	same(t, "a landing of what was never approved", unapproved.Changes(&approved, epoch), false)
}

func TestNoteOfAReassignAndTheAnswerBothReachAWaitingTasksWorker(t *testing.T) {
	d := draft()
	d.After, d.Waits = []string{"0000000b"}, true
	waiting, err := task.New(d, "create", epoch)
	same(t, "error", err, nil)
	l := (&life{Task: waiting, t: t, now: epoch}).must(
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
	l := lifeFrom(t, task.Delegated)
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
