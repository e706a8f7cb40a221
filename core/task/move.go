package task

import (
	"cmp"
	"slices"
	"strings"
	"time"
)

// Action is something done to a task.
type Action string

// The actions. Create makes a task; the others move one.
const (
	Create   Action = "create"
	Ack      Action = "ack"
	Ship     Action = "ship"
	Block    Action = "block"
	Signoff  Action = "signoff"
	Merge    Action = "merge"
	Unblock  Action = "unblock"
	Rework   Action = "rework"
	Reassign Action = "reassign"
	Abandon  Action = "abandon"
)

// mover says who may make a move, as far as the task itself can tell.
type mover int

const (
	anyone        mover = iota
	itsWorker           // only the assigned worker
	noOtherWorker       // the assigned worker, or someone who acts as no worker
	notItsWorker        // anyone but the assigned worker
)

type rule struct {
	action   Action
	from     []Status
	fromDone []Status // replaces from under ShippedIsDone, when not nil
	to       Status
	by       mover
	notifies bool // leaves a receipt for the PM
	wakes    bool // leaves a claim for the worker service to take up
	record   func(t *Task, m *Move, at Stamp)
}

// rules decides every move, on every store.
var rules = []rule{
	{action: Ack, from: []Status{Delegated}, to: Accepted, by: itsWorker,
		record: func(t *Task, _ *Move, at Stamp) { t.AcceptedAt = at }},
	{action: Ship, from: []Status{Accepted}, to: Shipped, by: itsWorker, notifies: true,
		record: func(t *Task, m *Move, at Stamp) { t.ShippedAt, t.Summary = at, m.Note }},
	{action: Block, from: []Status{Delegated, Accepted}, to: Blocked, by: itsWorker, notifies: true,
		record: func(t *Task, m *Move, at Stamp) { t.BlockedAt, t.BlockedReason = at, m.Note }},
	{action: Signoff, from: []Status{Shipped}, fromDone: []Status{}, to: SignedOff, by: notItsWorker,
		record: func(t *Task, _ *Move, at Stamp) { t.SignedOffAt = at }},
	{action: Merge, from: []Status{SignedOff}, fromDone: []Status{Shipped, SignedOff}, to: Merged,
		record: func(t *Task, _ *Move, at Stamp) { t.MergedAt = at }},
	{action: Unblock, from: []Status{Blocked}, to: Accepted, by: noOtherWorker, wakes: true,
		record: func(t *Task, m *Move, at Stamp) {
			t.BlockedAt, t.BlockedReason, t.UnblockedAt, t.UnblockedReason = "", "", at, m.Note
		}},
	{action: Rework, from: []Status{Shipped, SignedOff}, to: Accepted, wakes: true,
		record: func(t *Task, m *Move, _ Stamp) {
			t.ShippedAt, t.SignedOffAt, t.Summary, t.ReworkReason = "", "", "", m.Note
		}},
	{action: Reassign, from: OpenStatuses(), to: Delegated,
		record: func(t *Task, m *Move, _ Stamp) {
			t.Worker, t.Thread = m.To, nil
			t.AcceptedAt, t.ShippedAt, t.SignedOffAt, t.BlockedAt = "", "", "", ""
			t.Summary, t.BlockedReason = "", ""
		}},
	{action: Abandon, from: OpenStatuses(), to: Abandoned,
		record: func(t *Task, _ *Move, at Stamp) { t.AbandonedAt = at }},
}

func ruleFor(a Action) *rule {
	if i := slices.IndexFunc(rules, func(r rule) bool { return r.action == a }); i >= 0 {
		return &rules[i]
	}
	return nil
}

func (r *rule) sources(l Lifecycle) []Status {
	if l == ShippedIsDone && r.fromDone != nil {
		return r.fromDone
	}
	return r.from
}

// Move asks for one action on a task.
type Move struct {
	Action Action
	// By is who asks, as the history will name them. It defaults to Worker.
	By string
	// Worker is the worker that the caller acts as, if any.
	Worker string
	// To is the new worker of a reassigned task.
	To string
	// Note is the summary of a ship, or the reason for any other move.
	Note string
}

func (m *Move) check() error {
	errs := []error{checkText("summary or reason", m.Note), checkName("caller's name", m.By)}
	switch m.Action {
	case Rework:
		errs = append(errs, checkGiven("reason", m.Note))
	case Reassign:
		errs = append(errs, checkName("new worker", m.To))
	default:
	}
	return cmp.Or(errs...)
}

// Apply returns the task after a move made by operation op, or a Refusal. A
// move that has nothing left to do returns the task with its Revision unchanged.
func (t Task) Apply(m Move, op string, now time.Time) (Task, error) {
	if _, done := t.Did(op); done {
		return t, nil
	}
	r := ruleFor(m.Action)
	if r == nil {
		return Task{}, refuse(BadInput, "%q is not a move", m.Action)
	}
	m.By = cmp.Or(m.By, m.Worker)
	if err := cmp.Or(t.checkMover(r, &m), m.check()); err != nil {
		return Task{}, err
	}
	if c := t.LiveClaim(); m.Action == Ack && c != nil && c.Runs > 0 {
		return t, nil // the worker service has acknowledged on this worker's behalf
	}
	if !slices.Contains(r.sources(t.Lifecycle), t.Status) {
		return Task{}, t.wrongStatus(r)
	}

	t.Revision++
	t.setStatus(r.to)
	r.record(&t, &m, At(now))
	t.Claim = nil
	if r.wakes {
		t.Claim = &Claim{ID: op, Basis: t.basis(), Cause: m.Action, State: waiting, Due: now.UnixMilli()}
	}
	entry := Entry{Op: op, At: At(now), Action: m.Action, By: m.By, Worker: t.Worker, Note: clip(m.Note, maxNote)}
	t.History = append(slices.Clone(t.History), entry)
	if err := t.fit(len(m.Note)); err != nil {
		return Task{}, err
	}
	return t, nil
}

func (t *Task) checkMover(r *rule, m *Move) error {
	mine := m.Worker == t.Worker
	switch {
	case r.by == itsWorker && !mine, r.by == noOtherWorker && !mine && m.Worker != "":
		return refuse(WrongWorker, "task %s is assigned to %q, not %q, and only its worker can %s it",
			t.ID, t.Worker, clip(m.Worker, maxName), r.action)
	case r.by == notItsWorker && (mine || m.By == t.Worker):
		return refuse(OwnWork, "%q is the worker of task %s, and nobody signs off their own work; ask another reviewer", t.Worker, t.ID)
	}
	return nil
}

// Allowed returns the actions that the task's status and lifecycle allow.
func (t *Task) Allowed() []Action {
	var actions []Action
	for i := range rules {
		if slices.Contains(rules[i].sources(t.Lifecycle), t.Status) {
			actions = append(actions, rules[i].action)
		}
	}
	return actions
}

func (t *Task) wrongStatus(r *rule) error {
	allowed, from := t.Allowed(), r.sources(t.Lifecycle)
	switch {
	case len(allowed) == 0:
		return refuse(WrongStatus, "task %s is %s, which is final; create a new task for further work", t.ID, t.Status)
	case len(from) == 0:
		return refuse(WrongStatus, "task %s is %s and %s, so it takes no %s; allowed now: %s",
			t.ID, t.Status, t.Lifecycle, r.action, join(allowed, ", "))
	}
	return refuse(WrongStatus, "task %s is %s, and %s needs it to be %s; allowed now: %s",
		t.ID, t.Status, r.action, join(from, " or "), join(allowed, ", "))
}

func join[S ~string](words []S, sep string) string {
	parts := make([]string, len(words))
	for i, w := range words {
		parts[i] = string(w)
	}
	return strings.Join(parts, sep)
}
