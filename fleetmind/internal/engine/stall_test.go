package engine_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/clawcrew/clawcrew/core/notice"
	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/fleetmind/internal/engine"
	"github.com/clawcrew/clawcrew/fleetmind/internal/project"
	"github.com/clawcrew/clawcrew/fleetmind/testbed/ledgertest"
)

func TestWaitForTheModelIsToldOnceWithItsEnd(t *testing.T) {
	simulated(t, func(t *testing.T, r *rig) {
		r.OnTurn = func(ctx context.Context, turn *turn) (string, error) {
			turn.WaitForModel(20 * second)
			turn.Spend(1)
			turn.WaitForModel(time.Hour)
			turn.Spend(1)
			return runsFor(time.Hour)(ctx, turn)
		}
		id := r.Add(inContext(phone))
		r.Add(inContext(phone))
		reset := notice.Moment(time.Now().Add(time.Hour + 20*second))
		r.worker()
		r.pm()
		pass(time.Minute)
		same(t, "notices", len(r.saying("at its limit until "+reset)), 1)
		pass(time.Hour)
		same(t, "notices and runs", []int{len(r.saying("held up")), len(r.Turns())}, []int{1, 2})
		same(t, "the hold", r.Task(id).State.Hold, nil)
	})
}

func TestSubscriptionsResetIsWaitedFor(t *testing.T) {
	simulated(t, func(t *testing.T, r *rig) {
		reset := time.Now().Add(90 * time.Minute)
		r.OnTurn = func(ctx context.Context, turn *turn) (string, error) {
			if time.Now().Before(reset) {
				return "", errors.New("you have hit your usage limit. Try again in ~90 min")
			}
			return runsFor(time.Hour)(ctx, turn)
		}
		r.Add(inContext(phone))
		r.worker()
		r.pm()
		pass(89 * time.Minute)
		same(t, "notices and runs", []int{len(r.saying(notice.Moment(reset))), len(r.Turns())}, []int{1, 1})
		pass(2 * time.Minute)
		same(t, "runs", len(r.Turns()), 2)
	})
}

func TestRunWithNoSignOfLifeIsToldOfOnceAndGoesOn(t *testing.T) {
	simulated(t, func(t *testing.T, r *rig) {
		r.OnTurn = func(ctx context.Context, turn *turn) (string, error) {
			for _, step := range []string{"read a.go", "exec make"} {
				time.Sleep(10 * time.Minute)
				turn.Do(step)
			}
			time.Sleep(40 * time.Minute)
			turn.Do("read b.go")
			return runsFor(time.Hour)(ctx, turn)
		}
		id := r.Add(inContext(phone))
		r.worker()
		r.pm()
		pass(34 * time.Minute)
		same(t, "early notices", len(r.saying("held up")), 0)
		pass(25 * time.Minute)
		same(t, "notices", len(r.saying("no sign of life for 15 minutes")), 1)
		same(t, "notices with the last step", len(r.saying("exec make")), 1)
		pass(2 * time.Minute)
		same(t, "the hold", r.Task(id).State.Hold, nil)
		same(t, "runs", len(r.Turns()), 1)
	})
}

var errTooLong = errors.New("context overflow: prompt too large for the model")

func TestSessionThatIsTooLongIsReplacedByOneThatKnowsWhereTheTaskStands(t *testing.T) {
	simulated(t, func(t *testing.T, r *rig) {
		r.OnTurn = func(_ context.Context, turn *turn) (string, error) {
			if len(r.Turns()) != 2 {
				return "Done.", nil
			}
			turn.Spend(1)
			turn.Do("exec cat huge.log")
			return "", errTooLong
		}
		id := r.Add(inContext(phone))
		r.worker()
		for _, words := range []string{"Make it blue.", "And round."} {
			pass(time.Minute)
			r.as(person, id, task.Move{Action: task.Answer, Note: words})
		}
		pass(time.Minute)

		turns := r.Turns()
		same(t, "runs", len(turns), 4)
		own := "agent:forge-agent:fleetmind:" + id
		same(
			t,
			"sessions",
			[]string{turns[1].Session, turns[2].Session, turns[3].Session},
			[]string{own, own + ":1", own + ":1"},
		)
		holds(
			t,
			turns[2].Message,
			r.Task(id).DefinitionOfDone,
			"This is a new session",
			"- Make it blue.",
			"│ exec cat huge.log",
		)
		same(t, "whether it is briefed twice", strings.Contains(turns[3].Message, "new session"), false)
	})
}

func TestTaskThatFitsNoSessionIsBlockedInTheEnd(t *testing.T) {
	simulated(t, func(t *testing.T, r *rig) {
		r.OnTurn = func(context.Context, *turn) (string, error) { return "", errTooLong }
		id := r.Add(inContext(phone))
		r.worker()
		pass(10 * time.Minute)
		same(t, "runs", len(r.Turns()), 5)
		holds(t, r.Task(id).BlockedReason, "context overflow")
	})
}

func TestFullDiskIsToldOfWhileNothingCanBeWrittenAndAfterwards(t *testing.T) {
	simulated(t, func(t *testing.T, r *rig) {
		var full atomic.Bool
		r.Add(inContext(phone))
		r.Add(inContext(phone))
		r.worker(func(e *engine.Engine) { e.DiskIsFull = full.Load })
		pass(time.Minute)
		full.Store(true)
		pass(10 * time.Minute)
		told := func() []int { return []int{len(r.saying("disk is full")), len(r.saying("disk was full from"))} }
		same(t, "notices while it is full", told(), []int{1, 0})
		full.Store(false)
		pass(10 * time.Minute)
		same(t, "notices afterwards", told(), []int{1, 1})
	})
}

func TestWaitForAServicesPortIsToldOf(t *testing.T) {
	free, port := ownServer(t)
	must(t, free.Close())
	sharesNetwork := func(p *project.Project) { p.Access.Network.Open = true }
	w := newWorkshop(t, ledgertest.SQLite, withRedis(port, ""), sharesNetwork)
	first := w.delegate(nil)
	w.open(func(e *engine.Engine) { e.SilentFor = second })
	w.woken(first, 1)
	waiting := w.delegate(nil, "echo new > c.txt")
	holds(t, w.held(waiting), "has not started", fmt.Sprintf("turn at the ports of the project's services (%d)", port))
	w.next(first) <- "echo new > b.txt"
	same(t, "files", w.landedFiles(waiting), []string{"c.txt"})
}
