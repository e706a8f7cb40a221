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

// stranded is how long a task, or the outbox, may stand still. That is many leases, unless the planted
// bug is expected to strand some tasks.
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
			ended := done.Add(1)
			if d.Progress != nil {
				d.Progress(d.First + int(ended))
			}
			<-room
		})
	}
	all.Wait()
	d.awaitEmptyOutbox(ctx)
}

func (d *driver) awaitEmptyOutbox(ctx context.Context) {
	deadline := time.Now().Add(d.stranded())
	for time.Now().Before(deadline) && ctx.Err() == nil {
		owed, err := d.ledger.Outbox(ctx)
		if err == nil && len(owed) == 0 {
			return
		}
		time.Sleep(500 * time.Millisecond)
	}
}

// delegate makes the nth task, however many tries that takes.
func (d *driver) delegate(ctx context.Context, n int) {
	thread := task.Route{Provider: task.Slack, Conversation: "C0", Thread: "1.000001"}
	draft := task.Draft{
		ID:               taskID(n),
		Project:          "faults",
		Worker:           workers[0],
		DelegatedBy:      "planner",
		DefinitionOfDone: "It is merged.",
		Context:          &task.DeliveryContext{Route: thread},
	}
	if n%3 == 2 { // The first worker has two relays, and gets two tasks in three.
		draft.Worker = workers[1]
	}
	if n%codeEvery == 0 && !d.Unconditional {
		draft.Project = codeProject
	}
	planner := task.Actor{Name: draft.DelegatedBy, Roles: []task.Role{task.AsOperator}}
	for ctx.Err() == nil {
		if _, _, err := d.ledger.Delegate(ctx, planner, draft); err == nil {
			return
		}
	}
}

// seeThrough makes the nth task, and moves it until it is merged or has stood still for too long.
func (d *driver) seeThrough(ctx context.Context, n int) {
	d.delegate(ctx, n)
	id := taskID(n)
	var last state
	changedAt := time.Now()
	calm := calmSpell{member: d.member}
	defer calm.set(false)
	for time.Since(changedAt) < d.stranded() && ctx.Err() == nil {
		t, err := d.ledger.Get(ctx, id)
		if err == nil && stateOf(&t) != last {
			last = stateOf(&t)
			changedAt = time.Now()
		}
		if t.Status == task.Merged {
			return
		}
		calm.set(time.Since(changedAt) > d.stranded()/4)
		moves := d.choose(&t)
		if len(moves) == 0 {
			select {
			case <-d.host.moved(id):
			case <-time.After(d.beat()):
			}
			continue
		}
		var racing sync.WaitGroup
		for _, move := range moves {
			racing.Go(func() { d.move(ctx, d.ledger, id, move) })
		}
		racing.Wait()
	}
}

// calmSpell stops the killing of relays for one task. On a busy machine a step can take longer than a relay lives,
// and would then begin again for ever. A task is stranded only if it also stands still when it is left in peace.
type calmSpell struct {
	member *member
	on     bool
}

func (c *calmSpell) set(on bool) {
	switch {
	case on && !c.on:
		c.member.stalled.Add(1)
		c.member.note(record{Kind: struck, What: "calm spells, for a task that stood still"})
	case !on && c.on:
		c.member.stalled.Add(-1)
	}
	c.on = on
}

// choose picks the moves to make now. Where there are two, they race.
func (d *driver) choose(t *task.Task) []task.Move {
	// After so many moves a task is left in peace, which keeps it within the history that the ledger holds.
	const settleDown = 12
	restless := len(t.History) < settleDown
	roll := d.roll(100)
	whim := func(percent int) bool { return restless && roll < percent }
	// In a repository, every stage but sign-off is the relays' work.
	withRelays := t.InRepo && t.Stage() != task.StageSignoff
	signoff := task.Move{Action: task.Signoff}
	switch {
	case t.Status == task.Blocked:
		return []task.Move{{Action: task.Unblock}, {Action: task.Unblock}}
	case withRelays && t.Status != task.Accepted && whim(10): // It races a check or a landing.
		return []task.Move{{Action: task.Rework, Note: "Wait."}}
	case withRelays && t.ShipID() != "":
		return nil
	case t.Status == task.SignedOff:
		return []task.Move{{Action: task.Merge}}
	case t.Status == task.Shipped && whim(15):
		return []task.Move{signoff, {Action: task.Rework, Note: "Once more."}}
	case t.Status == task.Shipped && d.Unconditional: // The planted bug shows only in a race, so every task has one.
		return []task.Move{signoff, signoff, signoff}
	case t.Status == task.Shipped:
		return []task.Move{signoff}
	case t.Status != "" && whim(5):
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
		if _, isRefusal := errors.AsType[*task.Refusal](err); isRefusal {
			m.note(record{Kind: refused, Task: id, What: name})
			return
		}
		if err != nil {
			continue
		}
		logged := slices.ContainsFunc(t.History, func(e task.Entry) bool { return e.By == name })
		if t.InRepo && !logged {
			return // It was landing already.
		}
		m.note(record{Kind: confirmed, Task: id, What: name})
		return
	}
}
