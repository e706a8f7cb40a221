package task

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/clawcrew/clawcrew/core/text"
)

// transition is a move that FleetMind's tools know too, and so is ruled by the status.
type transition struct {
	action Action
	by     mover
	// from has the statuses that allow the move. fromDone replaces it under ShippedIsDone, and fromRepo replaces both
	// in a repository. One that is nil replaces nothing, and one that is empty allows none.
	from, fromDone, fromRepo []Status
	// to is the next stage, or "" for wherever the shipped work then stands.
	to Stage
	// wakes has the worker service run the worker.
	wakes bool
	// record writes the move into the task's fields.
	record func(t *Task, m *Move, op string, at Stamp)
}

// mover says who may make a move, as far as the task itself can tell.
type mover int

const (
	anyone        mover = iota
	itsWorker           // only the assigned worker
	noOtherWorker       // the assigned worker, or someone who acts as no worker
	notItsWorker        // anyone but the assigned worker
)

var transitions = []transition{
	{action: Ack, by: itsWorker, from: []Status{Delegated}, to: StageWorking, record: recordAck},
	{action: Ship, by: itsWorker, from: []Status{Accepted}, record: recordShip},
	{action: Block, by: itsWorker, from: []Status{Delegated, Accepted}, to: StageBlocked, record: recordBlock},
	{
		action:   Signoff,
		by:       notItsWorker,
		from:     []Status{Shipped},
		fromDone: []Status{},
		fromRepo: []Status{Shipped, SignedOff}, // A sign-off by FleetMind's CLI does not land anything.
		record:   recordSignoff,
	},
	{
		action:   Merge,
		from:     []Status{SignedOff},
		fromDone: []Status{Shipped, SignedOff},
		fromRepo: []Status{}, // Only a landing merges.
		to:       StageMerged,
		record:   recordMerge,
	},
	{action: Unblock, by: noOtherWorker, from: []Status{Blocked}, to: StageWorking, wakes: true, record: recordUnblock},
	{action: Rework, from: []Status{Shipped, SignedOff}, to: StageWorking, wakes: true, record: recordRework},
	{action: Reassign, from: OpenStatuses(), to: StageQueued, record: recordReassign},
	{action: Abandon, from: OpenStatuses(), to: StageAbandoned, record: recordAbandon},
}

func transitionFor(a Action) *transition {
	if i := slices.IndexFunc(transitions, func(r transition) bool { return r.action == a }); i >= 0 {
		return &transitions[i]
	}
	return nil
}

// sources returns the statuses from which this task may make the transition.
func (r *transition) sources(t *Task) []Status {
	switch {
	case t.InRepo && r.fromRepo != nil:
		return r.fromRepo
	case t.Lifecycle == ShippedIsDone && r.fromDone != nil:
		return r.fromDone
	}
	return r.from
}

// move makes a transition, or refuses it.
func (t Task) move(m *Move, op string, now time.Time) (Task, error) {
	if err := t.checkTransition(m); err != nil {
		return Task{}, err
	}
	rule := transitionFor(m.Action)
	wasFinished := t.Finished()
	entry := t.beginMove(m, op)
	rule.record(&t, m, op, At(now))
	if rule.to == "" {
		t.enter(t.shippedStage())
	} else {
		t.enter(rule.to)
	}
	if rule.wakes {
		t.State.Claim = wake(m.Action, op, now)
	}
	ends := !wasFinished && (t.Finished() || m.Action == Abandon)
	if ends || m.Action == Block {
		t.wakePM(&entry)
	}
	return t.log(entry, now)
}

// beginMove does what every move does, and returns the move's entry for the history. A person who steps in gives the
// task its rounds afresh.
func (t *Task) beginMove(m *Move, op string) Entry {
	t.grant(m)
	if m.byPerson && m.Action != Signoff {
		t.Rounds = 0
		t.Collisions = 0
		t.Wanted = nil
	}
	return Entry{Op: op, Action: m.Action, By: m.by, Note: m.Note, Told: m.told}
}

// checkTransition refuses a move that is not this mover's to make, or not from this status.
func (t *Task) checkTransition(m *Move) error {
	rule := transitionFor(m.Action)
	if err := t.checkMover(rule.by, m); err != nil {
		return err
	}
	if m.Action == Rework && text.Blank(m.Note) {
		return checkGiven("reason", m.Note)
	}
	if !slices.Contains(rule.sources(t), t.Status) {
		return t.wrongStatus(rule)
	}
	return nil
}

func (t *Task) checkMover(allowed mover, m *Move) error {
	byItsWorker := m.Worker == t.Worker
	byOtherWorker := !byItsWorker && m.Worker != ""
	switch {
	case allowed == itsWorker && !byItsWorker, allowed == noOtherWorker && byOtherWorker:
		const format = "task %s is assigned to %q, not %q, and only its worker can %s it"
		return refuse(WrongWorker, format, t.ID, t.Worker, text.Head(m.Worker, MaxName), m.Action)
	case allowed == notItsWorker && (byItsWorker || m.by == t.Worker):
		const format = "%q is the worker of task %s, and nobody signs off their own work; ask another reviewer"
		return refuse(OwnWork, format, t.Worker, t.ID)
	}
	return nil
}

// allowed returns the transitions that the task's status and lifecycle allow.
func (t *Task) allowed() []Action {
	var actions []Action
	for _, rule := range transitions {
		if slices.Contains(rule.sources(t), t.Status) {
			actions = append(actions, rule.action)
		}
	}
	return actions
}

// wrongStatus returns the refusal of a transition that the status does not allow. It says what would work.
func (t *Task) wrongStatus(rule *transition) error {
	allowed := text.Join(t.allowed(), ", ")
	sources := text.Join(rule.sources(t), " or ")
	var problem string
	switch {
	case allowed == "":
		return refuse(WrongStatus, "task %s is %s, which is final; create a new task for further work", t.ID, t.Status)
	case t.Unstarted():
		return refuse(WrongStatus, "task %s waits for a person to start %s", t.ID, t.Plan)
	case t.Waiting():
		const format = "task %s is waiting for %s, and starts by itself once that work has finished"
		return refuse(WrongStatus, format, t.ID, strings.Join(t.After, ", "))
	case t.InRepo:
		problem = fmt.Sprintf("%s, so it takes no %s", t.Stage().Predicate(), rule.action)
	case sources == "":
		problem = fmt.Sprintf("is %s and %s, so it takes no %s", t.Status, t.Lifecycle, rule.action)
	default:
		problem = fmt.Sprintf("is %s, and %s needs it to be %s", t.Status, rule.action, sources)
	}
	return refuse(WrongStatus, "task %s %s; allowed now: %s", t.ID, problem, allowed)
}
