package relay_test

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/fleetmind/internal/relay"
)

const second = time.Second

func TestDuplicateEventsAndTwoGatewaysStartOneRun(t *testing.T) {
	simulated(t, func(t *testing.T, r *rig) {
		r.onWake = runsFor(9 * time.Minute) // Many leases long.
		a, b := r.worker(), r.worker()
		pass(second)
		id := r.Add()
		for range 5 {
			a.Ring(delegation(id))
			b.Ring(delegation(id))
			pass(0)
			same(t, "wakes", len(r.woken()), 1)
		}
		r.Do(id, task.Ack) // The woken worker's first step.
		pass(time.Hour)
		same(t, "wakes after an hour", len(r.woken()), 1)
		same(t, "posts", r.sent(), []post{{planned, "forge accepted task " + id + " from pm."}})
		same(t, "status, settled, history", []any{r.Task(id).Status, r.Task(id).Claim.Settled(), len(r.Task(id).History)}, []any{task.Accepted, true, 2})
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
			w.Ring(delegation(id))
		}
		pass(time.Minute)
		same(t, "wakes and posts", len(r.woken())+len(r.sent()), 0)

		_, err := r.Move(t.Context(), stale, task.Move{Action: task.Reassign, By: "pm", To: "forge"})
		must(t, err)
		pass(30 * second)
		same(t, "wakes once it is touched", len(r.woken()), 1)
	})
}

func TestTaskWithNoEventIsFoundAtStartAndByTheSweep(t *testing.T) {
	simulated(t, func(t *testing.T, r *rig) {
		for range 50 { // More than one sweep takes on.
			r.Add()
		}
		r.worker()
		pass(0)
		same(t, "wakes at start", len(r.woken()), 50)
		r.Add()
		pass(30 * second)
		same(t, "wakes after a sweep", len(r.woken()), 51)
	})
}

func TestTaskIsClaimedOnlyWhenThereIsRoom(t *testing.T) {
	simulated(t, func(t *testing.T, r *rig) {
		r.onWake = runsFor(10 * second)
		w := r.worker()
		var id string
		for range 5 {
			pass(second)
			id = r.Add()
			w.Ring(delegation(id))
		}
		pass(second)
		same(t, "the fifth task", r.Task(id).Status, task.Delegated)
		pass(10 * second)
		same(t, "time between wakes", r.gaps(), []time.Duration{second, second, second, 7 * second})
	})
}

func TestFailingRunsBackOffAndThenBlockTheTask(t *testing.T) {
	simulated(t, func(t *testing.T, r *rig) {
		r.onWake = func(context.Context, relay.Wake) (string, error) { return "", errors.New("no model") }
		id := r.Add()
		r.worker()
		r.pm()
		pass(time.Hour)
		same(t, "time between wakes", r.gaps(), []time.Duration{5 * second, 10 * second, 20 * second, 40 * second})
		same(t, "status", r.Task(id).Status, task.Blocked)
		if posts := r.sent(); len(posts) != 2 || !strings.Contains(posts[1].Text, "5 tries") || !strings.Contains(posts[1].Text, "no model") {
			t.Errorf("posted %v", posts)
		}
	})
}

func TestHostThatNeverAnswersIsAFailedRun(t *testing.T) {
	simulated(t, func(t *testing.T, r *rig) {
		r.onWake = runsFor(1000 * time.Hour)
		id := r.Add()
		r.worker(func(w *relay.Worker) { w.RunTimeout = second })
		pass(5 * time.Minute)
		same(t, "wakes, status", []any{len(r.woken()), r.Task(id).Status}, []any{5, task.Blocked})
	})
}

func TestLapsedLeaseWakesAgainForTheSameClaimAndThenBlocks(t *testing.T) {
	simulated(t, func(t *testing.T, r *rig) {
		r.onWake = runsFor(time.Hour)
		id := r.Add()
		for try := 1; try <= 5; try++ {
			crash := r.run(r.newWorker().Run)
			for pass(0); len(r.woken()) < try; {
				pass(second)
			}
			crash()
		}
		for i, gap := range r.gaps() {
			if least := 30*second + 5*second<<i; gap < least || r.woken()[i+1].ClaimID != r.woken()[0].ClaimID {
				t.Errorf("wake %d came after %s, and not %s, or for another claim", i+2, gap, least)
			}
		}
		r.worker()
		pass(5 * time.Minute)
		same(t, "wakes, status, receipts", []any{len(r.woken()), r.Task(id).Status, len(r.Receipts())}, []any{5, task.Blocked, 1})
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
				r.onWake = func(context.Context, relay.Wake) (string, error) {
					time.Sleep(time.Minute)
					return "", errors.New("failed")
				}
				id := r.Add()
				r.worker()
				pass(second)
				move(r, id)
				pass(time.Hour)
				same(t, "wakes, claim", []any{len(r.woken()), r.Task(id).LiveClaim() == nil}, []any{1, true})
			})
		})
	}
}

func TestWorkerOutlastsALedgerThatIsDown(t *testing.T) {
	simulated(t, func(t *testing.T, r *rig) {
		r.onWake = runsFor(time.Minute)
		id := r.Add()
		r.store.down.Store(true)
		r.worker().Ring(delegation(id))
		pass(2 * time.Minute)
		same(t, "wakes, warnings", []int{len(r.woken()), r.Logged.Count("out of reach")}, []int{0, 1})
		r.store.down.Store(false)
		pass(31 * second)
		r.store.down.Store(true) // The run ends, and its lease lapses, while the ledger is down.
		pass(5 * time.Minute)
		r.store.down.Store(false)
		pass(time.Hour)
		same(t, "wakes, settled", []any{len(r.woken()), r.Task(id).Claim.Settled()}, []any{1, true})
	})
}

func withHome(w *relay.Worker) { w.Home = &task.Route{Provider: "slack", Conversation: "C0HOME"} }

func TestFailedReceiptNeverPreventsTheWake(t *testing.T) {
	simulated(t, func(t *testing.T, r *rig) {
		r.onSend = func(ctx context.Context, p post) error {
			if p.To.Conversation == "C0HOME" {
				<-ctx.Done()
			}
			return errors.New("no Slack")
		}
		r.Add(inContext(planned))
		r.worker(withHome)
		pass(11 * second)
		same(t, "thread", r.woken()[0].Thread, &planned)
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
		same(t, "wakes, posts", []int{len(r.woken()), len(r.sent())}, []int{3, 1})
		for i, why := range []string{"delegated to you", "note on unblock", "note on rework"} {
			if w := r.woken()[i]; w.SessionKey != "agent:forge-agent:slack:channel:c0home:thread:"+openedThread || !strings.Contains(w.Prompt, why) {
				t.Errorf("wake %d is %+v", i, w)
			}
		}
	})
}

func TestSessionFollowsTheRoute(t *testing.T) {
	simulated(t, func(t *testing.T, r *rig) {
		chat := r.Add(inContext(task.Route{Provider: "telegram", Conversation: "7"}))
		want := map[string]string{
			r.Add():         "agent:forge-agent:slack:channel:c0plan:thread:1700000000.000100",
			r.Add(unrouted): "agent:forge-agent:main",
			chat:            "agent:forge-agent:fleetmind:" + chat,
		}
		r.worker(withHome)
		pass(0)
		got := map[string]string{}
		for _, w := range r.woken() {
			got[w.TaskID] = w.SessionKey
		}
		same(t, "sessions", got, want)
	})
}

func TestQuietWorkerIsWokenThreeTimesAndThenBlocked(t *testing.T) {
	simulated(t, func(t *testing.T, r *rig) {
		const idle = 10 * time.Minute
		patient := func(w *relay.Worker) { w.Idle = idle }
		id := r.Add()
		r.worker(patient)
		pass(second)
		// A second gateway cannot see the tool calls, and must not take silence for idleness.
		blind := &rig{r.Fixture, &host{}, r.store, t}
		blind.worker(patient)
		for range 4 {
			pass(idle / 2)
			r.callTool()
		}
		pass(5 * idle)
		same(t, "time between wakes", r.gaps(), []time.Duration{3*idle + second, idle, idle})
		same(t, "wakes elsewhere, status, receipts", []any{len(blind.woken()), r.Task(id).Status, len(r.Receipts())}, []any{0, task.Blocked, 1})
		if reason := r.Task(id).BlockedReason; !strings.Contains(reason, "quiet") {
			t.Errorf("the reason is %q", reason)
		}
	})
}

func TestReplyIsPostedAsTextOnlyIfAskedFor(t *testing.T) {
	simulated(t, func(t *testing.T, r *rig) {
		r.onWake = func(context.Context, relay.Wake) (string, error) { return "Done\n<!here>", nil }
		r.Add()
		stop := r.run(r.newWorker().Run)
		pass(0)
		stop()
		same(t, "posts by default", len(r.sent()), 1)
		r.Add()
		r.worker(func(w *relay.Worker) { w.PostReplies = true })
		pass(0)
		same(t, "the reply", r.sent()[2], post{planned, "Done\n‹!here›"})
	})
}
