package task_test

import (
	"errors"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/clawcrew/clawcrew/core/budget"
	"github.com/clawcrew/clawcrew/core/proof"
	"github.com/clawcrew/clawcrew/core/task"
)

func TestWorkersOwnProgressLeavesTheVersionAsItIs(t *testing.T) {
	l := lifeFrom(t, task.Delegated)
	seen := l.DecisionVersion()
	step, _ := l.Next()
	run := task.Run{ID: "run", Worker: l.Worker, Step: step, Lease: time.Minute, Idle: time.Minute}
	l.must(run.Take(time.Time{}))
	l.try(asks(entitled(task.Ack)))
	l.must(
		task.FoundInRepo(),
		run.RecordTrail([]task.Deed{{At: 1, What: "exec make"}}),
		task.RecordSpend(budget.Reading{Meter: "meter", Usage: budget.Usage{Tokens: 10}}),
	)
	same(t, "stage and version", []any{l.Stage(), l.DecisionVersion()}, []any{task.StageWorking, seen})
}

func TestAllThatAPersonDecidesOnMakesANewVersion(t *testing.T) {
	edits := func(e task.Edit) task.Event { return asks(task.Move{Action: task.Update, Edit: e}) }
	flagged := proof.Proof{Commit: "c", Passed: true, Flags: []proof.Flag{{Path: "Makefile", Reason: "is protected"}}}
	l := inRepo(t)
	versions := map[string]bool{l.DecisionVersion(): true}
	for i, e := range []task.Event{
		edits(task.Edit{Description: new("Other words")}),
		edits(task.Edit{Paths: &[]string{"docs/**"}}),
		task.Held(task.Hold{Kind: task.Quiet, Reason: "It stopped."}, false),
		asks(entitled(task.Answer)),
		asks(entitled(task.Block)),
		asks(entitled(task.Unblock)),
		asks(entitled(task.Block)), // The same question is asked again.
		asks(entitled(task.Unblock)),
		ships("c"),
		asks(entitled(task.Rework)),
		ships("c"), // The same work is shipped again.
		task.RecordProof(flagged, task.Rules{}),
		asks(entitled(task.Signoff)),
		asks(entitled(task.Reassign)),
		asks(entitled(task.Abandon)),
	} {
		if l.must(e); versions[l.DecisionVersion()] {
			t.Errorf("event %d leads to a version that the task has had", i)
		}
		versions[l.DecisionVersion()] = true
	}
}

func TestMoveIsRefusedAsChangedJustWhenItNamesAnotherVersion(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		l := inRepo(t)
		for range 40 {
			seen := l.DecisionVersion()
			anyEvent(t, l)
			m := entitled(pick(t, "action", task.Abandon, task.Reassign, task.Update, task.Answer, task.Signoff))
			m.Version = seen
			_, err := task.Next(l.Task, asks(m), "decide", l.now)
			same(t, "refused as changed", errors.Is(err, task.WorkChanged), seen != l.DecisionVersion())
		}
	})
}
