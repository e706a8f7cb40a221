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
	// Answer unblocks a task, or else passes a person's words to its worker.
	Answer Action = "answer"
	// Review is the verdict of a project's reviewer.
	Review Action = "review"
	// Pause stops or resumes a gateway's runs. It is no move on a task, and has only a permission.
	Pause Action = "pause"
)

// What the service alone writes in a history.
const (
	Release Action = "release" // the tasks that it waited for have finished
	Prove   Action = "prove"   // the checks have passed
	Land    Action = "land"    // the work is on the branch
	Stall   Action = "stall"   // something holds the task up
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
	fromRepo []Status // replaces both in a repository, when not nil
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
		record: func(t *Task, m *Move, at Stamp) {
			t.ShippedAt = at
			t.summarize(m.Note)
		}},
	{action: Block, from: []Status{Delegated, Accepted}, to: Blocked, by: itsWorker, notifies: true,
		record: func(t *Task, m *Move, at Stamp) { t.BlockedAt, t.BlockedReason = at, m.Note }},
	// In a repository, a task that FleetMind's CLI has signed off still needs our sign-off.
	{action: Signoff, from: []Status{Shipped}, fromDone: []Status{}, fromRepo: []Status{Shipped, SignedOff}, to: SignedOff, by: notItsWorker,
		record: func(t *Task, m *Move, at Stamp) {
			t.SignedOffAt = at
			t.changeShipment(func(s *Shipment) { s.ApprovedBy = m.By })
		}},
	{action: Merge, from: []Status{SignedOff}, fromDone: []Status{Shipped, SignedOff}, fromRepo: []Status{}, to: Merged,
		record: func(t *Task, _ *Move, at Stamp) { t.MergedAt = at }},
	{action: Unblock, from: []Status{Blocked}, to: Accepted, by: noOtherWorker, wakes: true,
		record: func(t *Task, m *Move, at Stamp) {
			t.BlockedAt, t.BlockedReason, t.UnblockedAt, t.UnblockedReason = "", "", at, m.Note
		}},
	{action: Rework, from: []Status{Shipped, SignedOff}, to: Accepted, wakes: true,
		record: func(t *Task, m *Move, _ Stamp) {
			t.keepSummary()
			t.ShippedAt, t.SignedOffAt, t.Summary, t.ReworkReason = "", "", "", m.Note
			t.Shipment = nil
		}},
	{action: Reassign, from: OpenStatuses(), to: Delegated,
		record: func(t *Task, m *Move, at Stamp) {
			t.keepSummary()
			t.Worker, t.Thread, t.DelegatedAt = m.To, nil, at // FleetMind judges staleness by delegated_at.
			t.AcceptedAt, t.ShippedAt, t.SignedOffAt, t.BlockedAt = "", "", "", ""
			t.Summary, t.BlockedReason, t.Shipment = "", "", nil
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

func (r *rule) sources(t *Task) []Status {
	switch {
	case t.InRepo && r.fromRepo != nil:
		return r.fromRepo
	case t.Lifecycle == ShippedIsDone && r.fromDone != nil:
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
	// Change is what a ship in a repository delivers.
	Change Change
	// ShipID, if set, refuses the move unless it is the ShipID of the work that is shipped now.
	ShipID string
	// MaxTokens, if set, is the task's new budget.
	MaxTokens int64
	// Verdict is a review's.
	Verdict Verdict

	// Task.Do sets these from the actor.
	byPerson, told bool
}

func (m *Move) check() error {
	errs := []error{checkText("summary or reason", m.Note), checkName("caller's name", m.By)}
	switch m.Action {
	case Rework:
		errs = append(errs, checkGiven("reason", m.Note))
	case Answer:
		errs = append(errs, checkGiven("answer", m.Note))
	case Reassign:
		errs = append(errs, checkName("new worker", m.To))
	default:
	}
	return cmp.Or(errs...)
}

// Apply returns the task after a move made by operation op, or a Refusal. A
// move that has nothing left to do returns the task with its Revision unchanged.
// It does not ask who makes the move; Do does.
func (t Task) Apply(m Move, op string, now time.Time) (Task, error) {
	if _, done := t.Did(op); done {
		return t, nil
	}
	m.By = cmp.Or(m.By, m.Worker)
	if err := t.checkShipment(&m); err != nil {
		return Task{}, err
	}
	switch {
	case m.Action == Review:
		return t.review(&m, op, now)
	case m.Action == Answer && t.LiveHold() != nil && t.Hold.Kind == AwaitedGone:
		return t.goOnWithout(&m, op, now)
	case m.Action == Answer && t.Status != Blocked:
		return t.answer(&m, op, now)
	case m.Action == Answer:
		m.Action = Unblock
	case t.InRepo && (m.Action == Merge || m.Action == Signoff) && t.Stage() == StageLanding:
		return t, nil
	case t.InRepo && m.Action == Merge:
		m.Action = Signoff // Only a landing merges, and a sign-off is what starts one.
	}
	r := ruleFor(m.Action)
	if r == nil {
		return Task{}, refuse(BadInput, "%q is not a move", m.Action)
	}
	if err := cmp.Or(t.checkMover(r, &m), m.check()); err != nil {
		return Task{}, err
	}
	if c := t.LiveClaim(); m.Action == Ack && t.Status == Accepted && c != nil && c.Runs > 0 {
		return t, nil // the worker service has acknowledged on this worker's behalf
	}
	if !slices.Contains(r.sources(&t), t.Status) {
		return Task{}, t.wrongStatus(r)
	}
	if err := cmp.Or(t.checkProven(&m), t.checkOverride(&m)); err != nil {
		return Task{}, err
	}
	return t.move(r, &m, op, now)
}

// move makes a move that has been found in order.
func (t Task) move(r *rule, m *Move, op string, now time.Time) (Task, error) {
	t.MaxTokens = cmp.Or(m.MaxTokens, t.MaxTokens)
	if m.byPerson && m.Action != Signoff {
		t.Rounds = 0
	}
	entry := Entry{Op: op, Action: m.Action, By: m.By, Note: m.Note, Told: m.told}
	if m.Action == Reassign && m.Note != "" {
		t.Unread = Tail(strings.TrimSpace(t.Unread+"\n\nThe task was reassigned to you: "+m.Note), maxText)
	}
	switch cause := t.BlockCause(); {
	case m.Action == Unblock && cause == ByWait:
		t.Unread = m.Note
		return t.release(entry, now)
	case m.Action == Reassign && (cause == ByWait || cause.needsPerson() && !m.byPerson):
		t.Worker, t.Thread = m.To, nil // It changes hands, and stays blocked.
		return t.log(entry, now)
	}
	finished := t.Finished()
	if c := t.LiveClaim(); m.Action == Reassign && c != nil && c.State == running && c.step() == StepWork {
		t.Stopping = &Stopping{Lease: c.Lease, Until: c.Due}
	}
	t.enter(r.to)
	r.record(&t, m, At(now))
	if r.wakes {
		t.Claim = &Claim{ID: op, Basis: t.basis(), Cause: m.Action, State: waiting, Due: now.UnixMilli()}
	}
	if m.Action == Ship && t.InRepo {
		t.Shipment = &Shipment{At: t.ShippedAt, Op: op, Change: m.Change}
	}
	if m.Action == Block || !finished && (t.Finished() || m.Action == Abandon) {
		t.wakePM(&entry)
	}
	return t.log(entry, now)
}

// enter gives the task a status, and drops what belonged to the last one.
func (t *Task) enter(s Status) {
	t.setStatus(s)
	t.Claim, t.Hold, t.Blocker = nil, nil, nil
}

// log returns the changed task with an entry added to its history.
func (t Task) log(e Entry, now time.Time) (Task, error) {
	note := len(e.Note)
	e.At, e.Worker, e.Note = At(now), t.Worker, clip(e.Note, maxNote)
	t.History, t.ExpiresAt = append(slices.Clone(t.History), e), Expiry(t.ExpiresAt, now)
	t.revise()
	if err := t.fit(note); err != nil {
		return Task{}, err
	}
	return t, nil
}

// answer keeps a person's words for a worker that is not blocked, and has it woken if it is not at work.
func (t Task) answer(m *Move, op string, now time.Time) (Task, error) {
	if t.Status != Accepted && t.Status != Delegated {
		return Task{}, refuse(WrongStatus, "task %s %s, so no worker is waiting for an answer; allowed now: %s",
			t.ID, t.Stage().Predicate(), cmp.Or(join(t.Allowed(), ", "), "nothing"))
	}
	t.Unread, t.MaxTokens = strings.TrimSpace(t.Unread+"\n\n"+m.Note), cmp.Or(m.MaxTokens, t.MaxTokens)
	if err := cmp.Or(m.check(), checkText("unread answers", t.Unread)); err != nil {
		return Task{}, err
	}
	if c := t.LiveClaim(); t.Status == Accepted && (c == nil || c.Settled()) {
		t.Claim, t.Hold = &Claim{ID: op, Basis: t.basis(), Cause: Answer, State: waiting, Due: now.UnixMilli()}, nil
	}
	return t.log(Entry{Op: op, Action: Answer, By: m.By, Note: m.Note}, now)
}

// Heard returns the task once its worker has been given these words of Unread.
func (t Task) Heard(words string) Task {
	if rest, ok := strings.CutPrefix(t.Unread, words); ok && words != "" {
		t.Unread = strings.TrimSpace(rest)
		t.revise()
	}
	return t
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
		if slices.Contains(rules[i].sources(t), t.Status) {
			actions = append(actions, rules[i].action)
		}
	}
	return actions
}

func (t *Task) wrongStatus(r *rule) error {
	allowed, from := t.Allowed(), r.sources(t)
	switch {
	case len(allowed) == 0:
		return refuse(WrongStatus, "task %s is %s, which is final; create a new task for further work", t.ID, t.Status)
	case t.Waiting():
		return refuse(WrongStatus, "task %s is waiting for %s, and starts by itself once that work has finished", t.ID, strings.Join(t.After, ", "))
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
