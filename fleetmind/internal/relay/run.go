package relay

import (
	"context"
	"strings"
	"sync"
	"time"

	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/fleetmind/internal/ledger"
)

// attend looks at one task and, if it can claim it, sees one run through.
func (w *Worker) attend(ctx context.Context, id string) {
	run := task.Run{ID: w.ledger.NewID(), Worker: w.worker, Lease: w.Lease, Backoff: w.Backoff, Idle: w.Idle}
	t, err := w.ledger.Update(ctx, id, func(t task.Task) (task.Task, error) {
		if w.leaveToOthers(&t) {
			return t, nil
		}
		lastActive, err := w.lastActive(ctx, &t)
		if err != nil {
			return t, err
		}
		return run.Take(t, lastActive, w.ledger.Now())
	})
	switch {
	case err != nil && ctx.Err() == nil:
		w.log.Warn("could not claim a task", "task", id, "error", err)
		if !ledger.Final(err) {
			pause(ctx, w.Backoff.First) // Keep the slot, so that a failing ledger is not hammered.
		}
		return
	case err != nil:
		return
	case w.tooOld(&t):
		w.tellStale(&t)
	case run.Holds(&t):
		t = w.work(ctx, run, t)
	}
	w.lookAgain(&t, run.ID)
}

// lookAgain rings when a claim that waits here comes due, which may be well before the next sweep.
func (w *Worker) lookAgain(t *task.Task, runID string) {
	if entry, _ := t.Did(runID); entry.Action == task.Block {
		w.log.Warn("blocked a task", "task", t.ID, "reason", entry.Note)
	}
	c := t.LiveClaim()
	if c == nil || c.Due == 0 {
		w.watched.Delete(t.ID)
		return
	}
	if _, ranHere := w.watched.Load(t.ID); ranHere && t.Due().After(w.ledger.Now()) {
		event := task.Event{TaskID: t.ID}
		time.AfterFunc(t.Due().Sub(w.ledger.Now()), func() { w.Ring(event) })
	}
}

func (w *Worker) lastActive(ctx context.Context, t *task.Task) (time.Time, error) {
	if c := t.LiveClaim(); c == nil || !c.Settled() || w.Idle == 0 {
		return time.Time{}, nil
	}
	ctx, cancel := context.WithTimeout(ctx, w.SendTimeout)
	defer cancel()
	return w.host.LastToolCall(ctx, session(w.agent, t))
}

// work runs the worker on a claimed task, and returns the task as that leaves it.
func (w *Worker) work(ctx context.Context, run task.Run, t task.Task) task.Task {
	w.watched.Store(t.ID, true)
	renewing, stop := context.WithCancel(ctx)
	var renewer sync.WaitGroup
	id := t.ID
	renewer.Go(func() { w.renew(renewing, run, id) })

	w.greet(ctx, run, &t)
	reply, failure := w.wake(ctx, &t)
	stop()
	renewer.Wait()
	if failure != nil && ctx.Err() != nil {
		return task.Task{} // The run goes on without us.
	}
	if failure != nil {
		w.log.Warn("a worker's run failed", "task", id, "try", t.Claim.Tries, "error", failure)
	}
	var after task.Task
	err := insist(ctx, w.Lease/10, func(ctx context.Context) (err error) {
		after, err = w.ledger.Update(ctx, id, func(t task.Task) (task.Task, error) {
			if failure != nil {
				return run.Fail(t, failure.Error(), w.ledger.Now())
			}
			return run.Settle(t, w.ledger.Now()), nil
		})
		return err
	})
	if err != nil {
		w.log.Warn("could not record the end of a run", "task", id, "error", err)
	}
	if failure == nil {
		w.postReply(ctx, &t, reply)
	}
	return after
}

func (w *Worker) wake(ctx context.Context, t *task.Task) (string, error) {
	wake := Wake{
		ClaimID: t.Claim.ID, TaskID: t.ID, AgentID: w.agent,
		SessionKey: session(w.agent, t), Prompt: prompt(t), Timeout: w.RunTimeout,
	}
	if thread, ok := t.WorkerThread(); ok {
		wake.Thread = &thread
	}
	w.log.Info("waking the worker", "task", t.ID, "cause", t.Claim.Cause, "session", wake.SessionKey, "try", t.Claim.Tries)
	// The host times the run itself, but only from when it leaves the session's
	// queue. This is for a host that never answers.
	ctx, cancel := context.WithTimeout(ctx, w.RunTimeout*time.Duration(w.Concurrency+1))
	defer cancel()
	return w.host.Wake(ctx, wake)
}

// renew keeps the lease until ctx ends or the claim is no longer this run's.
func (w *Worker) renew(ctx context.Context, run task.Run, id string) {
	for pause(ctx, w.Lease/3) {
		t, err := w.ledger.Update(ctx, id, func(t task.Task) (task.Task, error) {
			return run.Renew(t, w.ledger.Now()), nil
		})
		w.outage.note(ctx, err)
		if err == nil && !run.Holds(&t) || ledger.Final(err) {
			return
		}
	}
}

// greet posts that the worker has the task, on its first run. In a home channel
// that message opens the worker's thread. No failure here prevents the wake.
func (w *Worker) greet(ctx context.Context, run task.Run, t *task.Task) {
	if t.Claim.Cause != task.Ack || t.Claim.Runs > 1 {
		return
	}
	if w.Home != nil && t.WantsHomeThread() {
		thread := *w.Home
		var err error
		if thread.Thread, err = send(ctx, w.host, w.SendTimeout, thread, startedText(t)); err == nil && thread.Thread != "" {
			*t = run.MoveIn(*t, thread)
			_, err := w.ledger.Update(ctx, t.ID, func(t task.Task) (task.Task, error) { return run.MoveIn(t, thread), nil })
			w.outage.note(ctx, err)
			return
		}
		w.log.Warn("could not open a thread in the worker's home channel", "task", t.ID, "error", err)
	}
	if thread, ok := t.WorkerThread(); ok {
		if _, err := send(ctx, w.host, w.SendTimeout, thread, startedText(t)); err != nil {
			w.log.Warn("could not post the worker's receipt", "task", t.ID, "error", err)
		}
	}
}

// postReply posts in the worker's thread or, with none, where the task was asked for.
func (w *Worker) postReply(ctx context.Context, t *task.Task, reply string) {
	to, ok := t.WorkerThread()
	if !ok {
		to, ok = t.Route()
	}
	if reply = strings.TrimSpace(reply); !w.PostReplies || !ok || reply == "" {
		return
	}
	if _, err := send(ctx, w.host, w.SendTimeout, to, task.Inert(reply, maxReply)); err != nil {
		w.log.Warn("could not post the worker's reply", "task", t.ID, "error", err)
	}
}
