package engine_test

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/fleetmind/internal/engine"
	"github.com/clawcrew/clawcrew/fleetmind/testbed/hosttest"
)

func TestDuplicateEventsAndTwoGatewaysStartOneRun(t *testing.T) {
	simulated(t, func(t *testing.T, r *rig) {
		r.OnTurn = runsFor(9 * time.Minute) // Many leases long.
		other := r.elsewhere()
		other.Host = r.Host // so that one list has the turns of both
		a, b := r.worker(), other.worker()
		pass(second)
		id := r.Add()
		for range 5 {
			a.Notify(delegation(id))
			b.Notify(delegation(id))
			pass(0)
			same(t, "wakes", len(r.Turns()), 1)
		}
		r.Do(id, task.Ack) // The woken worker's first step.
		pass(time.Hour)
		same(t, "wakes after an hour", len(r.Turns()), 1)
		same(t, "posts", r.Posts(), []post{{To: planned, Text: "forge accepted task " + id + " from pm."}})
		same(
			t,
			"status, stalled, history",
			[]any{r.Task(id).Status, r.Task(id).Stalled(), len(r.Task(id).History)},
			[]any{task.Accepted, true, 3},
		)
	})
}

func TestOnlyTheLedgerDecidesWhatIsStarted(t *testing.T) {
	simulated(t, func(t *testing.T, r *rig) {
		r.Now = func() time.Time { return time.Now().Add(-task.StaleAfter - second) }
		stale := r.Add()
		r.Now = time.Now
		byHand, others := r.Do(r.Add(), task.Ack), r.Do(r.Add(), task.Reassign)
		w := r.worker()
		pass(2 * time.Hour)
		same(t, "reports of the stale task", r.Logged.Count(stale), 1)
		for _, id := range []string{stale, byHand, others, "0000dead"} {
			w.Notify(delegation(id))
		}
		pass(time.Minute)
		same(t, "wakes and posts", len(r.Turns())+len(r.Posts()), 0)

		_, err := r.Move(t.Context(), stale, task.Move{Action: task.Reassign, To: "forge"})
		must(t, err)
		pass(30 * second)
		same(t, "wakes once it is touched", len(r.Turns()), 1)
	})
}

func TestTaskWithNoEventIsFoundAtStartAndByTheSweep(t *testing.T) {
	simulated(t, func(t *testing.T, r *rig) {
		for range 50 {
			r.Add(unrouted)
		}
		r.worker(func(e *engine.Engine) { e.Batch = 8 }) // One sweep does not take them all on.
		pass(0)
		same(t, "wakes at start", len(r.Turns()), 50)
		r.Add()
		pass(30 * second)
		same(t, "wakes after a sweep", len(r.Turns()), 51)
	})
}

func TestTaskIsClaimedOnlyWhenThereIsRoom(t *testing.T) {
	simulated(t, func(t *testing.T, r *rig) {
		r.OnTurn = runsFor(10 * second)
		w := r.worker()
		var id string
		for range 5 {
			pass(second)
			id = r.Add()
			w.Notify(delegation(id))
		}
		pass(second)
		same(t, "the fifth task", r.Task(id).Status, task.Delegated)
		pass(10 * second)
		same(t, "time between wakes", r.gaps(), []time.Duration{second, second, second, 7 * second})
	})
}

func TestFailingRunsBackOffAndThenBlockTheTask(t *testing.T) {
	simulated(t, func(t *testing.T, r *rig) {
		r.OnTurn = func(context.Context, *turn) (string, error) { return "", errors.New("no model") }
		id := r.Add()
		r.worker()
		r.pm()
		pass(time.Hour)
		same(t, "time between wakes", r.gaps(), []time.Duration{5 * second, 10 * second, 20 * second, 40 * second})
		same(t, "status", r.Task(id).Status, task.Blocked)
		if posts := r.Posts(); len(posts) != 2 || !strings.Contains(posts[1].Text, "5 tries") ||
			!strings.Contains(posts[1].Text, "no model") {
			t.Errorf("posted %v", posts)
		}
	})
}

func TestRunPastItsTimeLimitIsStoppedAndHasFailed(t *testing.T) {
	simulated(t, func(t *testing.T, r *rig) {
		r.OnTurn = runsFor(1000 * time.Hour)
		id := r.Add()
		r.worker(func(w *engine.Engine) { w.RunTimeout = second })
		pass(5 * time.Minute)
		same(t, "wakes, status", []any{len(r.Turns()), r.Task(id).Status}, []any{5, task.Blocked})
		same(t, "turns still running", r.Running(), 0)
	})
}

func TestRunsThatAreLostWithTheirGatewaysBackOffAndThenBlock(t *testing.T) {
	simulated(t, func(t *testing.T, r *rig) {
		r.OnTurn = runsFor(time.Hour)
		id := r.Add()
		for try := 1; try <= 5; try++ {
			gateway := r.elsewhere()
			gateway.Host = r.Host
			w := gateway.worker()
			for pass(0); len(r.Turns()) < try; {
				pass(second)
			}
			gateway.store.down.Store(true) // A process that is killed records nothing.
			w.stop()
			r.Crash()
		}
		for i, gap := range r.gaps() {
			if least := 30*second + 5*second<<i; gap < least || !strings.Contains(r.Turns()[i+1].Message, "cut short") {
				t.Errorf(
					"wake %d came after %s, and not %s, or does not say that the last was cut short",
					i+2,
					gap,
					least,
				)
			}
		}
		r.worker()
		pass(5 * time.Minute)
		same(
			t,
			"wakes, status, receipts",
			[]any{len(r.Turns()), r.Task(id).Status, len(r.Receipts())},
			[]any{5, task.Blocked, 1},
		)
	})
}

func TestAnyMoveVoidsTheClaimWhoeverMadeIt(t *testing.T) {
	for name, move := range map[string]func(r *rig, id string){
		"our ship":       func(r *rig, id string) { r.Do(id, task.Ship) },
		"our reassign":   func(r *rig, id string) { r.Do(id, task.Reassign) },
		"the CLI's ship": func(r *rig, id string) { r.Tamper(id, func(t *task.Record) { t.Status = task.Shipped }) },
		"the CLI's block and unblock": func(r *rig, id string) {
			r.Tamper(id, func(t *task.Record) { t.UnblockedAt = task.At(time.Now()) })
		},
		"the CLI's change of worker, and back": func(r *rig, id string) {
			r.Tamper(id, func(t *task.Record) { t.Worker = "pixel" })
			pass(15 * second)
			r.Tamper(id, func(t *task.Record) { t.Worker = "forge" })
		},
	} {
		t.Run(name, func(t *testing.T) {
			simulated(t, func(t *testing.T, r *rig) {
				r.OnTurn = func(context.Context, *turn) (string, error) {
					time.Sleep(time.Minute)
					return "", errors.New("failed")
				}
				id := r.Add()
				r.worker()
				pass(second)
				move(r, id)
				pass(time.Hour)
				same(t, "wakes, claim", []any{len(r.Turns()), r.Task(id).State.Claim == nil}, []any{1, true})
			})
		})
	}
}

func TestWorkerOutlastsALedgerThatIsDown(t *testing.T) {
	simulated(t, func(t *testing.T, r *rig) {
		r.OnTurn = runsFor(time.Minute)
		id := r.Add()
		r.store.down.Store(true)
		r.worker().Notify(delegation(id))
		pass(2 * time.Minute)
		same(t, "wakes, warnings", []int{len(r.Turns()), r.Logged.Count("out of reach")}, []int{0, 1})
		r.store.down.Store(false)
		pass(31 * second)
		r.store.down.Store(true) // The run ends, and its lease lapses, while the ledger is down.
		pass(5 * time.Minute)
		r.store.down.Store(false)
		pass(time.Hour)
		same(t, "wakes, settled", []any{len(r.Turns()), r.Task(id).State.Claim.Settled()}, []any{1, true})
	})
}

func withHome(w *engine.Engine) { w.Home = &task.Route{Provider: "slack", Conversation: "C0HOME"} }

func TestFailedReceiptNeverPreventsTheWake(t *testing.T) {
	simulated(t, func(t *testing.T, r *rig) {
		r.OnSend = func(ctx context.Context, p post) error {
			if p.To.Conversation == "C0HOME" {
				<-ctx.Done()
			}
			return errors.New("no Slack")
		}
		r.Add(inContext(planned))
		r.worker(withHome)
		pass(11 * second)
		same(t, "thread", r.Turns()[0].Thread, &planned)
	})
}

func TestUnblockAndReworkWakeTheWorkerInItsOwnThread(t *testing.T) {
	simulated(t, func(t *testing.T, r *rig) {
		id := r.Add(inContext(planned))
		r.worker(withHome)
		pass(second)
		r.Do(id, task.Block, task.Unblock)
		pass(30 * second)
		r.Do(id, task.Ship, task.Signoff, task.Rework)
		pass(30 * second)
		same(t, "wakes, posts", []int{len(r.Turns()), len(r.Posts())}, []int{3, 1})
		for i, why := range []string{"delegated to you", "note on unblock", "note on rework"} {
			if w := r.Turns()[i]; w.Thread == nil || w.Thread.Thread != hosttest.OpenedThread ||
				!strings.Contains(w.Message, why) {
				t.Errorf("wake %d is %+v", i, w)
			}
		}
	})
}

func TestNoWorkerIsWokenInASessionThatPeopleShare(t *testing.T) {
	simulated(t, func(t *testing.T, r *rig) {
		want := map[string]string{}
		for _, id := range []string{r.Add(), r.Add(unrouted), r.Add(inContext(phone))} {
			want[id] = "agent:forge-agent:fleetmind:" + id
		}
		r.worker(withHome)
		pass(0)
		got := map[string]string{}
		for _, w := range r.Turns() {
			got[w.TaskID] = w.Session
		}
		same(t, "sessions", got, want)
	})
}

func TestQuietWorkerIsWokenThreeTimesAndThenBlocked(t *testing.T) {
	simulated(t, func(t *testing.T, r *rig) {
		const idle = 10 * time.Minute
		patient := func(w *engine.Engine) { w.Run.Idle = idle }
		id := r.Add()
		r.worker(patient)
		pass(second)
		// A second gateway cannot see the tool calls, and must not take silence for idleness.
		blind := r.elsewhere()
		blind.worker(patient)
		for range 4 {
			pass(idle / 2)
			r.CallTool()
		}
		pass(5 * idle)
		same(t, "time between wakes", r.gaps(), []time.Duration{3*idle + second, idle, idle})
		same(
			t,
			"wakes elsewhere, status, receipts",
			[]any{len(blind.Turns()), r.Task(id).Status, len(r.Receipts())},
			[]any{0, task.Blocked, 1},
		)
		if reason := r.Task(id).BlockedReason; !strings.Contains(reason, "quiet") {
			t.Errorf("the reason is %q", reason)
		}
	})
}

func TestReplyIsPostedAsTextOnlyIfAskedFor(t *testing.T) {
	simulated(t, func(t *testing.T, r *rig) {
		r.OnTurn = func(context.Context, *turn) (string, error) { return "Done\n<!here>", nil }
		r.Add()
		first := r.worker()
		pass(2 * second)
		first.stop()
		same(t, "posts by default", len(r.Posts()), 1)
		r.Add()
		r.worker(func(w *engine.Engine) { w.PostReplies = true })
		pass(3 * second)
		same(t, "the reply", r.saying("Done"), []post{{To: planned, Text: "│ Done\n│ ‹!here›"}})
	})
}
