package faultrun

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/fleetmind/internal/ledger"
)

// inFlight is how many tasks are open at once.
const inFlight = 20

// stranded is how long a task, or the outbox, may stand still: many leases, unless the planted bug is expected to strand some.
func (d *driver) stranded() time.Duration {
	if d.Unconditional {
		return 10 * time.Second
	}
	return 90 * time.Second
}

// driver plays the PM and the reviewers. It never does a relay's work, so a
// task that the relays drop stays where it is.
type driver struct {
	*member
	ledger *ledger.Ledger
	host   *host
}

func taskID(n int) string { return fmt.Sprintf("%08x", n) }

// drive sees every task to its merge and every receipt out, or gives up on it.
func (d *driver) drive(ctx context.Context) {
	var all sync.WaitGroup
	var done atomic.Int64
	room := make(chan struct{}, inFlight)
	for n := d.First; n < d.End; n++ {
		room <- struct{}{}
		all.Go(func() {
			d.seeThrough(ctx, n)
			if ended := done.Add(1); d.Progress != nil {
				d.Progress(d.First + int(ended))
			}
			<-room
		})
	}
	all.Wait()
	for end := time.Now().Add(d.stranded()); time.Now().Before(end) && ctx.Err() == nil; time.Sleep(500 * time.Millisecond) {
		if owed, err := d.ledger.Outbox(ctx); err == nil && len(owed) == 0 {
			return
		}
	}
}

func (d *driver) seeThrough(ctx context.Context, n int) {
	id := taskID(n)
	draft := task.Draft{
		ID: id, Project: "faults", Worker: workers[n%3/2], DelegatedBy: "planner", DefinitionOfDone: "It is merged.",
		Context: &task.DeliveryContext{Route: task.Route{Provider: task.Slack, Conversation: "C0", Thread: "1.000001"}},
	}
	if n%codeEvery == 0 && !d.Unconditional {
		draft.Project = codeProject
	}
	planner := task.Actor{Name: draft.DelegatedBy, Roles: []task.Role{task.AsOperator}}
	for _, _, err := d.ledger.Delegate(ctx, planner, draft); err != nil && ctx.Err() == nil; {
		_, _, err = d.ledger.Delegate(ctx, planner, draft)
	}
	var last state
	for since := time.Now(); time.Since(since) < d.stranded() && ctx.Err() == nil; {
		t, err := d.ledger.Get(ctx, id)
		if now := stateOf(&t); err == nil && now != last {
			last, since = now, time.Now()
		}
		if t.Status == task.Merged {
			return
		}
		var racing sync.WaitGroup
		moves := d.choose(&t)
		for _, move := range moves {
			racing.Go(func() { d.move(ctx, d.ledger, id, move) })
		}
		if racing.Wait(); len(moves) == 0 {
			select {
			case <-d.host.moved(id):
			case <-time.After(d.beat()):
			}
		}
	}
}

// choose picks the moves to make now. Where there are two, they race.
func (d *driver) choose(t *task.Task) []task.Move {
	const settleDown = 12 // moves; it keeps a task within the history that the ledger holds
	restless := len(t.History) < settleDown
	signoff := task.Move{Action: task.Signoff}
	switch roll := d.roll(100); {
	case t.Status == task.Blocked:
		return []task.Move{{Action: task.Unblock}, {Action: task.Unblock}}
	case t.InRepo && t.Stage() != task.StageSignoff && t.Status != task.Accepted && restless && roll < 10: // It races a check or a landing.
		return []task.Move{{Action: task.Rework, Note: "Wait."}}
	case t.InRepo && t.Stage() != task.StageSignoff && t.ShipID() != "":
		return nil
	case t.Status == task.SignedOff:
		return []task.Move{{Action: task.Merge}}
	case t.Status == task.Shipped && restless && roll < 15:
		return []task.Move{signoff, {Action: task.Rework, Note: "Once more."}}
	case t.Status == task.Shipped && d.Unconditional: // The planted bug shows only in a race, so every task has one.
		return []task.Move{signoff, signoff, signoff}
	case t.Status == task.Shipped:
		return []task.Move{signoff}
	case t.Status != "" && restless && roll < 5:
		return []task.Move{{Action: task.Reassign, To: workers[d.roll(len(workers))]}}
	}
	return nil
}

// move asks until the ledger says yes or no, and journals which. Each asking has
// a caller's name of its own, by which it can be found in the history.
func (m *member) move(ctx context.Context, l *ledger.Ledger, id string, move task.Move) {
	for ctx.Err() == nil {
		name := l.NewID()
		t, err := l.Do(ctx, task.Actor{Name: name, Roles: []task.Role{task.AsOperator}}, id, move)
		if err == nil && !slices.ContainsFunc(t.History, func(e task.Entry) bool { return e.By == name }) && t.InRepo {
			return // It was landing already.
		}
		if _, no := errors.AsType[*task.Refusal](err); no || err == nil {
			m.note(record{Kind: map[bool]kind{true: refused, false: confirmed}[no], Task: id, What: name})
			return
		}
	}
}
