package task_test

import (
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/clawcrew/clawcrew/core/budget"
	"github.com/clawcrew/clawcrew/core/proof"
	"github.com/clawcrew/clawcrew/core/task"
)

// anyRequest returns any command, by anyone.
func anyRequest(t *rapid.T, l *life) task.Event {
	commands := task.Commands(task.AsOperator, task.AsProjectReviewer)
	m := task.Move{
		Action:  pick(t, "command", commands...).Action,
		To:      pick(t, "to", "forge", "pixel"),
		Note:    pick(t, "note", "because", "because", ""),
		Verdict: pick(t, "verdict", task.Approve, task.Changes),
		Content: task.Content{Commit: "c"},
		Budget:  pick(t, "budget", budget.Budget{}, budget.Budget{}, budget.Budget{Tokens: 1000}),
	}
	if m.Action == task.Abandon && l.Revision < 40 { // Most lives should last.
		m.Action = task.Ship
	}
	if m.Action == task.Update {
		waits := task.Edit{After: &[]string{"0000000b"}, Waits: true}
		m.Edit = pick(t, "edit", task.Edit{}, task.Edit{Description: new(l.now.String())}, waits)
	}
	worker := task.Actor{Name: l.Worker, Worker: l.Worker, Agent: true, Roles: []task.Role{task.AsWorker}}
	return pick(t, "actor", worker, actors["person"], actors["pm"], actors["reviewer"]).Request(m)
}

// anyStep returns what the service might make of the task's next step.
func anyStep(t *rapid.T, l *life) task.Event {
	step, _ := l.Next()
	run := task.Run{ID: l.now.String(), Worker: l.Worker, Step: step, Lease: time.Second, Idle: time.Second}
	if step == task.StepRelease {
		awaited := task.Awaiting{Task: in(t, pick(t, "awaited", task.Statuses()...), task.RequiresSignoff)}
		return task.Awaited([]task.Awaiting{awaited})
	}
	if l.State.Claim == nil || !l.State.Claim.Running() {
		return run.Take(time.Time{})
	}
	run.ID = l.State.Claim.Lease
	outcomes := []task.Outcome{task.Failed("no"), task.HeldUp(task.Hold{Kind: task.GitFails}, true, 0)}
	switch step {
	case task.StepWork:
		outcomes = append(outcomes, task.Settled(task.Hold{Kind: task.Quiet}), task.Done(ships("c")))
	case task.StepReview:
		outcomes = append(outcomes, task.Pass(""), task.AskPerson("unsure"), task.SendBack("no"))
	case task.StepLand:
		approved, _ := l.Change.Approved()
		landing := []task.Event{task.BeginLanding(approved, "d"), task.CancelLanding(), task.MarkLanded("d")}
		outcomes = append(outcomes, task.Done(pick(t, "landing", landing...)))
		fallthrough
	default:
		p := proof.Proof{Commit: "c", Passed: pick(t, "passed", true, true, false)}
		rules := pick(t, "rules", task.Rules{}, task.Rules{AutoMerge: true}, reviewedBy("reviewer"))
		proved := task.Continue(task.SetContent(task.Content{Commit: "c"}), task.RecordProof(p, rules))
		outcomes = append(outcomes, proved, proved)
	}
	return run.Record(pick(t, "outcome", outcomes...))
}

// anyFact returns something that the service may find at any time.
func anyFact(t *rapid.T, l *life) task.Event {
	facts := []task.Event{
		task.OverBudget(&l.Task, budget.Budget{Tokens: 1}),
		task.RecordSpend(budget.Reading{Meter: "meter", Usage: budget.Usage{Tokens: int64(l.Revision)}}),
		task.MarkRead(l.Unread),
		task.TurnStarted(),
		task.Remind(),
		task.LiftHold(),
	}
	return pick(t, "fact", facts...)
}

// anyEvent applies one event of any kind, or has another tool set the status.
func anyEvent(t *rapid.T, l *life) {
	switch kind := rapid.IntRange(0, 19).Draw(t, "kind"); {
	case kind < 10:
		l.try(anyStep(t, l))
	case kind < 17:
		l.try(anyRequest(t, l))
	case kind < 19:
		l.try(anyFact(t, l))
	case l.Open():
		l.Status = pick(t, "status", task.OpenStatuses()...)
		same(t, "loading after another tool's move", l.Load(), nil)
	}
}

func TestNoEventsLeadToATaskThatCannotBeLoadedOrThatNobodyLooksAfter(t *testing.T) {
	reached := map[task.Stage]bool{}
	rapid.Check(t, func(t *rapid.T) {
		l := lifeFrom(t, task.Delegated)
		if pick(t, "in a repository", true, true, false) {
			l.must(task.FoundInRepo())
		}
		for range 120 {
			anyEvent(t, l)
			reached[l.Stage()] = true
			unattended := l.Due().IsZero() && l.NeedsPersonFrom().IsZero()
			if unattended && !l.Ended() {
				t.Fatalf("it %s, and neither the service nor a person will ever look at it", l.Stage().Predicate())
			}
		}
	})
	for _, stage := range []task.Stage{task.StageWaiting, task.StageReview, task.StageLanding, task.StageMerged} {
		same(t, "reached "+string(stage), reached[stage], true)
	}
}
