package engine_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/clawcrew/clawcrew/core/outbox"
	"github.com/clawcrew/clawcrew/core/roster"
	"github.com/clawcrew/clawcrew/core/session"
	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/fleetmind/internal/engine"
	"github.com/clawcrew/clawcrew/fleetmind/internal/ledger"
	"github.com/clawcrew/clawcrew/fleetmind/internal/ledger/inbox"
	"github.com/clawcrew/clawcrew/fleetmind/internal/notify"
	"github.com/clawcrew/clawcrew/fleetmind/testbed/ledgertest"
)

func (r *rig) plan(key string, adjust ...func(*task.Draft)) string {
	r.t.Helper()
	d := ledgertest.Draft()
	d.ID, d.Context, d.Planner = task.IDForKey(
		key,
	), &task.DeliveryContext{
		Route: phone,
	}, &task.Planner{
		Session: "agent:pm:main",
		Wake:    true,
	}
	d.Turn = "the PM's turn"
	for _, change := range adjust {
		change(&d)
	}
	t, _, err := r.Delegate(r.t.Context(), pmAgent, d)
	must(r.t, err)
	return t.ID
}

func after(keys ...string) func(*task.Draft) { return func(d *task.Draft) { d.After = keys } }

func TestTaskWaitsUntilAllThatItNamesHaveFinished(t *testing.T) {
	simulated(t, func(t *testing.T, r *rig) {
		a, b := r.plan("a", func(d *task.Draft) { d.Lifecycle = task.ShippedIsDone }), r.plan("b")
		last := r.plan("last", after("a", b))
		first := r.worker()
		pass(second)
		r.Do(a, task.Ship)
		r.Do(b, task.Ship)
		first.stop()
		pass(10 * 24 * time.Hour) // Waiting does not make it stale.
		r.worker()
		r.pm()
		pass(time.Minute)
		for _, move := range []task.Move{{Action: task.Ack, Worker: "forge"}, {Action: task.Unblock}} {
			if _, err := r.Ledger.Do(
				t.Context(),
				task.Actor{Name: "pm", Roles: []task.Role{task.AsPM, task.AsWorker}},
				last,
				move,
			); err == nil {
				t.Errorf("a waiting task took %s", move.Action)
			}
		}
		same(t, "turns, posts of it", []int{len(r.Turns()), len(r.saying(last))}, []int{2, 0})
		r.Do(b, task.Signoff)
		pass(30 * second)
		holds(t, r.Turns()[2].Message, last+" has been delegated", "Task "+a+" is shipped.\n│ note on ship")
	})
}

func TestTaskThatWaitsForAnAbandonedOneIsLeftToThePerson(t *testing.T) {
	simulated(t, func(t *testing.T, r *rig) {
		first := r.plan("first", func(d *task.Draft) { d.Worker = "nobody" })
		next := r.plan("next", after("first"))
		r.worker()
		r.pm()
		r.Do(first, task.Abandon)
		pass(time.Hour)
		same(t, "turns, posts", []int{len(r.Turns()), len(r.Posts())}, []int{0, 1})
		holds(t, r.Posts()[0].Text, "/fleetmind answer "+next, "/fleetmind abandon "+next)
		r.as(person, next, task.Move{Action: task.Answer, Note: "Do without it."})
		pass(30 * second)
		holds(t, r.Turns()[0].Message, "Do without it.", first+" is abandoned")
	})
}

func TestDelegatePicksTheLeastBusyAndRefusesWhatCannotBe(t *testing.T) {
	ledgertest.Each(t, func(t *testing.T, f *ledgertest.Fixture) {
		r := newRig(t, f)
		r.Team = roster.Team{
			Workers:  map[string]string{"forge": "f", "pixel": "p"},
			Projects: map[string]roster.Project{"demo": {MaxTokens: 100}},
		}
		var workers []string
		for _, key := range []string{"a", "b", "c", "b"} {
			workers = append(workers, r.Task(r.plan(key, func(d *task.Draft) { d.Worker = "" })).Worker)
		}
		same(t, "workers", workers, []string{"forge", "pixel", "forge", "pixel"})
		same(t, "stage", r.Task(r.plan("d", after("a", "a"))).Stage(), task.StageWaiting)
		for want, spoil := range map[task.Cause]func(*task.Draft){
			task.NoSuchTask: after("unknown"), task.TooLarge: after(strings.Fields(strings.Repeat("a ", 51))...),
			task.NotAllowed: func(d *task.Draft) { d.MaxTokens = 101 }, task.BadInput: func(d *task.Draft) { d.Paths = []string{"src/["} },
		} {
			d := ledgertest.Draft()
			spoil(&d)
			if _, _, err := r.Delegate(t.Context(), pmAgent, d); !errors.Is(err, want) {
				t.Errorf("got %v, want %s", err, want)
			}
		}
	})
}

func TestPMIsWokenOnceForEventsTogetherAndAtMostTwiceForOneTask(t *testing.T) {
	simulated(t, func(t *testing.T, r *rig) {
		r.OnTurn = func(context.Context, *turn) (string, error) { return "Noted.", nil }
		a, b := r.plan("a"), r.plan("b")
		r.Do(a, task.Block)
		r.pm(func(p *notify.Service) {
			p.SweepEvery = 20 * second
			p.PM = &notify.PM{Runner: r.runner(), Agents: []string{"pm"}, Gather: 5 * second}
		})
		pass(second)
		r.Do(b, task.Block) // with no event, and between two sweeps
		for range 3 {
			pass(time.Minute)
			r.Do(a, task.Unblock, task.Block)
		}
		r.Do(a, task.Abandon)
		pass(time.Minute)
		same(t, "wakes while a task is open", len(r.Turns()), 2)
		holds(
			t,
			r.Turns()[0].Message,
			"Task "+a+" of forge is blocked:\n│ note on block",
			"Task "+b+" of forge is blocked",
		)
		r.Do(b, task.Unblock, task.Ship, task.Signoff, task.Merge)
		pass(time.Minute)
		holds(t, r.Turns()[2].Message, "last open task", a+" is abandoned", b+" is merged")
		same(
			t,
			"wakes, replies, session",
			[]any{len(r.Turns()), len(r.saying("Noted.")), r.Turns()[2].Origin},
			[]any{3, 3, "agent:pm:main"},
		)
		same(t, "what the session is for", session.Parse(r.Turns()[2].Session), session.Key{AgentID: "pm", WokenFor: b})
	})
}

// loops is a turn that spends a hundred tokens each second.
func loops(ctx context.Context, turn *turn) (string, error) {
	for ctx.Err() == nil {
		time.Sleep(second)
		turn.Spend(100)
	}
	return "", ctx.Err()
}

// counting counts a store's writes.
type counting struct {
	ledger.Store
	writes atomic.Int64
}

func (s *counting) Write(ctx context.Context, w ledger.Write) error {
	s.writes.Add(1)
	return s.Store.Write(ctx, w)
}

func TestTokensCostNoWriteAndAreCountedOnceAcrossProcesses(t *testing.T) {
	simulated(t, func(t *testing.T, r *rig) {
		store := &counting{Store: r.Store}
		r.OnTurn, r.store = loops, &flaky{Store: store}
		id := r.plan("a", func(d *task.Draft) { d.MaxTokens = 10_000 })
		first := r.worker()
		pass(65 * second)
		same(t, "writes: the claim and six renewals", store.writes.Load(), 7)
		r.store.down.Store(true)
		first.stop()
		r.store.down.Store(false)
		r.worker()
		pass(time.Hour)
		spending, err := r.dir.Spending()
		must(t, err)
		same(
			t,
			"turns, tokens, the day's, cause",
			[]any{len(r.Turns()), r.Task(id).Tokens(), spending.On(time.Now()).Tokens, r.Task(id).BlockCause()},
			[]any{1, int64(10_000), int64(10_000), task.ByBudget},
		)
	})
}

func TestDayLimitHoldsAllWorkUntilMidnightAndIsToldOnce(t *testing.T) {
	simulated(t, func(t *testing.T, r *rig) {
		now := time.Now()
		midnight := time.Date(now.Year(), now.Month(), now.Day()+1, 0, 0, 0, 0, time.Local)
		pass(time.Until(midnight) - time.Hour)
		r.OnTurn, r.perDay = loops, 1000
		for _, key := range []string{"a", "b", "c"} {
			r.plan(key)
		}
		r.worker(func(e *engine.Engine) { e.Concurrency = 2 })
		r.pm()
		pass(time.Until(midnight) - second)
		same(t, "turns, running, posts", []int{len(r.Turns()), r.Running(), len(r.Posts())}, []int{2, 0, 1})
		pass(31 * second)
		same(t, "turns the next day", len(r.Turns()), 4)
	})
}

func TestUnavailableModelUsesNoTriesAndIsAskedByOneTaskAtATime(t *testing.T) {
	simulated(t, func(t *testing.T, r *rig) {
		var mended atomic.Bool
		r.OnTurn = func(_ context.Context, turn *turn) (string, error) {
			if !mended.Load() {
				return "", errors.New("429 insufficient_quota")
			}
			_, err := r.Move(t.Context(), turn.TaskID, ledgertest.Move(task.Ship))
			return "", err
		}
		for n := range 10 {
			r.plan(fmt.Sprint(n))
		}
		r.worker()
		r.pm()
		pass(time.Hour)
		if len(r.Turns()) > 70 || len(r.Posts()) != 1 {
			t.Errorf("%d tries in an hour, and the posts %v", len(r.Turns()), r.Posts())
		}
		mended.Store(true)
		pass(2 * time.Minute)
		shipped, err := r.List(t.Context(), ledger.Query{Statuses: []task.Status{task.Shipped}})
		same(t, "shipped", []any{len(shipped), err}, []any{10, nil})
	})
}

func TestRunThatBeganBeforeAnOutageDoesNotHaveItToldAgain(t *testing.T) {
	simulated(t, func(t *testing.T, r *rig) {
		early := r.plan("early")
		r.OnTurn = func(ctx context.Context, turn *turn) (string, error) {
			if turn.TaskID != early {
				return "", errors.New("GatewayDrainingError: gateway is draining for restart")
			}
			time.Sleep(time.Minute)
			turn.Spend(10)
			_, err := r.Move(ctx, turn.TaskID, ledgertest.Move(task.Ship))
			return "", err
		}
		r.worker()
		r.pm()
		pass(time.Second)
		for n := range 10 {
			r.plan(fmt.Sprint(n))
		}
		pass(time.Hour)
		same(t, "times told", len(r.saying("taking no runs")), 1)
	})
}

func TestEachWorkerHasItsOwnConcurrency(t *testing.T) {
	simulated(t, func(t *testing.T, r *rig) {
		r.OnTurn = runsFor(time.Hour)
		for range 200 { // A backlog must not hide the other worker's task.
			r.Add(unrouted)
		}
		pass(second)
		r.Add(unrouted, func(d *task.Draft) { d.Worker = "pixel" })
		r.worker(withPixel)
		pass(0)
		same(t, "turns", len(r.Turns()), 5)
	})
}

func TestNewWorkerOnAnotherGatewayWaitsForTheOldRunToStop(t *testing.T) {
	simulated(t, func(t *testing.T, r *rig) {
		r.OnTurn = runsFor(time.Hour)
		there := r.elsewhere()
		id := r.Add()
		r.worker()
		other := there.worker(
			func(e *engine.Engine) { e.Agents, e.SweepEvery = map[string]string{"pixel": "pixel-agent"}, second },
		)
		pass(second)
		other.Notify(delegation(r.Do(id, task.Reassign)))
		pass(5 * second)
		same(t, "running here, begun there", []int{r.Running(), len(there.Turns())}, []int{1, 0})
		pass(6 * second)
		same(t, "after the next renewal", []int{r.Running(), len(there.Turns())}, []int{0, 1})
	})
}

func TestAnswerThatTheWorkerHasNotReadWakesItAgain(t *testing.T) {
	simulated(t, func(t *testing.T, r *rig) {
		r.OnTurn = runsFor(time.Minute)
		id := r.plan("a")
		r.worker()
		pass(second)
		r.as(person, id, task.Move{Action: task.Answer, Note: "Use blue."})
		pass(time.Hour)
		same(t, "turns", len(r.Turns()), 2)
		holds(t, r.Turns()[1].Message, "Use blue.")
	})
}

func TestUnclaimedTaskIsToldOnceUnlessItIsOnlyQueuedHere(t *testing.T) {
	simulated(t, func(t *testing.T, r *rig) {
		r.OnTurn = func(ctx context.Context, turn *turn) (string, error) {
			for inbox.Sleep(ctx, time.Minute) {
				turn.Do("read a.go")
			}
			return "", ctx.Err()
		}
		r.plan("running")
		r.plan("queued")
		lost := r.plan("lost", func(d *task.Draft) { d.Worker = "froge" })
		r.worker(func(e *engine.Engine) { e.Concurrency, e.TellUnclaimed = 1, true })
		r.pm()
		pass(9 * time.Minute)
		same(t, "posts at first", len(r.Posts()), 0)
		pass(40 * time.Minute)
		same(t, "posts, of the lost one", []int{len(r.Posts()), len(r.saying(lost))}, []int{1, 1})
	})
}

func TestServiceWarnsWhenSomethingElseClaimsItsTasks(t *testing.T) {
	simulated(t, func(t *testing.T, r *rig) {
		w := r.worker()
		pass(second)
		w.Notify(delegation(r.Do(r.Add(), task.Ack)))
		pass(0)
		same(t, "warnings of an ack by hand", r.Logged.Count("something else"), 0)
		for range 2 {
			id := r.Add()
			r.Tamper(id, func(t *task.Record) { t.Status, t.AcceptedAt = task.Accepted, task.At(time.Now()) })
			w.Notify(delegation(id))
			pass(0)
		}
		same(t, "warnings", r.Logged.Count("fleetmind nats subscribe"), 1)
	})
}

func TestManyReceiptsBecomeOneMessageAndFewArePaced(t *testing.T) {
	simulated(t, func(t *testing.T, r *rig) {
		var times []time.Time
		r.OnSend = func(context.Context, post) error { times = append(times, time.Now()); return nil }
		for range 90 {
			r.Do(r.Add(), task.Block)
		}
		r.pm()
		pass(time.Minute)
		holds(t, r.Posts()[0].Text, "90 updates", "/fleetmind show")
		for range 5 {
			r.Do(r.Add(inContext(task.Route{Provider: "irc", Conversation: "#team"})), task.Ack, task.Ship)
		}
		pass(time.Minute)
		same(t, "posts, delivered", []int{len(r.Posts()), len(r.Receipts(outbox.Delivered))}, []int{6, 95})
		same(
			t,
			"the time that five took, buttons",
			[]any{times[5].Sub(times[1]), len(r.Posts()[5].Buttons)},
			[]any{4 * second, 0},
		)
		holds(t, r.Posts()[5].Text, "/fleetmind signoff ", "/fleetmind rework ")
	})
}
