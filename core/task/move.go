package task

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/clawcrew/clawcrew/core/budget"
	"github.com/clawcrew/clawcrew/core/text"
)

// Move asks for one command on a task.
type Move struct {
	Action Action
	// Worker is the worker that the caller acts as, if any.
	Worker string
	// To is the new worker of a reassigned task.
	To string
	// Note is the summary of a ship, or the reason for any other move.
	Note string
	// Content is what a ship in a repository delivers.
	Content Content
	// ShipID, if set, refuses the move unless it is the ShipID of the work that is shipped now.
	ShipID string
	// QuestionID is the same for an answer.
	QuestionID string
	Edit       Edit
	// Budget has any new limits for the task.
	Budget budget.Budget
	// Spent is what the run that makes the move has taken, so that the move's receipt has it.
	Spent budget.Reading
	// Verdict is a review's.
	Verdict Verdict

	// These come from the actor.
	by             string
	byPerson, told bool
}

// mover says who may make a move, as far as the task itself can tell.
type mover int

const (
	anyone        mover = iota
	itsWorker           // only the assigned worker
	noOtherWorker       // the assigned worker, or someone who acts as no worker
	notItsWorker        // anyone but the assigned worker
)

// transition is a move that FleetMind's tools know too, and so is ruled by the status.
type transition struct {
	action   Action
	from     []Status
	fromDone []Status // replaces from under ShippedIsDone, when not nil
	fromRepo []Status // replaces both in a repository, when not nil
	to       Stage    // "" for wherever shipped work then stands
	by       mover
	wakes    bool // leaves a claim for the worker service to take up
	record   func(t *Task, m *Move, op string, at Stamp)
}

var transitions = []transition{
	{action: Ack, from: []Status{Delegated}, to: StageWorking, by: itsWorker,
		record: func(t *Task, _ *Move, _ string, at Stamp) { t.AcceptedAt = at }},
	{action: Ship, from: []Status{Accepted}, by: itsWorker,
		record: func(t *Task, m *Move, op string, at Stamp) {
			t.ShippedAt, t.Rejected = at, nil
			if t.summarize(m.Note); t.InRepo {
				t.Change = &Change{At: at, Op: op, Content: m.Content}
			}
		}},
	{action: Block, from: []Status{Delegated, Accepted}, to: StageBlocked, by: itsWorker,
		record: func(t *Task, m *Move, _ string, at Stamp) { t.BlockedAt, t.BlockedReason = at, m.Note }},
	// In a repository, a task that FleetMind's CLI has signed off still needs our sign-off.
	{
		action:   Signoff,
		from:     []Status{Shipped},
		fromDone: []Status{},
		fromRepo: []Status{Shipped, SignedOff},
		by:       notItsWorker,
		record: func(t *Task, m *Move, _ string, at Stamp) {
			t.SignedOffAt = at
			t.setStatus(SignedOff)
			t.editChange(func(c *Change) { c.ApprovedBy = m.by })
		},
	},
	{
		action:   Merge,
		from:     []Status{SignedOff},
		fromDone: []Status{Shipped, SignedOff},
		fromRepo: []Status{},
		to:       StageMerged,
		record:   func(t *Task, _ *Move, _ string, at Stamp) { t.MergedAt = at },
	},
	{action: Unblock, from: []Status{Blocked}, to: StageWorking, by: noOtherWorker, wakes: true,
		record: func(t *Task, m *Move, _ string, at Stamp) { t.recordUnblock(m.Note, at) }},
	{action: Rework, from: []Status{Shipped, SignedOff}, to: StageWorking, wakes: true,
		record: func(t *Task, m *Move, _ string, _ Stamp) {
			t.unship()
			t.ReworkReason = m.Note
			t.SentBackFor = ""
		}},
	{action: Reassign, from: OpenStatuses(), to: StageQueued,
		record: func(t *Task, m *Move, _ string, at Stamp) {
			t.unship()
			t.Worker, t.Thread, t.DelegatedAt = m.To, nil, at // FleetMind judges staleness by delegated_at.
			t.AcceptedAt, t.BlockedAt, t.BlockedReason = "", "", ""
		}},
	{action: Abandon, from: OpenStatuses(), to: StageAbandoned,
		record: func(t *Task, _ *Move, _ string, at Stamp) { t.AbandonedAt = at }},
}

func transitionFor(a Action) *transition {
	if i := slices.IndexFunc(transitions, func(r transition) bool { return r.action == a }); i >= 0 {
		return &transitions[i]
	}
	return nil
}

func (r *transition) sources(t *Task) []Status {
	switch {
	case t.InRepo && r.fromRepo != nil:
		return r.fromRepo
	case t.Lifecycle == ShippedIsDone && r.fromDone != nil:
		return r.fromDone
	}
	return r.from
}

func (t *Task) recordUnblock(reason string, at Stamp) {
	t.BlockedAt, t.BlockedReason, t.UnblockedAt, t.UnblockedReason = "", "", at, reason
}

// unship drops all that belongs to a ship.
func (t *Task) unship() {
	if t.keepSummary(); t.Change != nil && t.Change.Commit != "" {
		t.Previous = &Content{Base: t.Change.Base, Commit: t.Change.Commit}
	}
	t.ShippedAt, t.SignedOffAt, t.Summary, t.Change, t.Rejected = "", "", "", nil, nil
}

// checkTransition refuses a move that is not this mover's to make, or not from this status.
func (t *Task) checkTransition(m *Move) error {
	r, mine := transitionFor(m.Action), m.Worker == t.Worker
	switch {
	case r.by == itsWorker && !mine, r.by == noOtherWorker && !mine && m.Worker != "":
		return refuse(WrongWorker, "task %s is assigned to %q, not %q, and only its worker can %s it",
			t.ID, t.Worker, text.Head(m.Worker, MaxName), r.action)
	case r.by == notItsWorker && (mine || m.by == t.Worker):
		return refuse(
			OwnWork,
			"%q is the worker of task %s, and nobody signs off their own work; ask another reviewer",
			t.Worker,
			t.ID,
		)
	case m.Action == Rework && text.Blank(m.Note):
		return checkGiven("reason", m.Note)
	case !slices.Contains(r.sources(t), t.Status):
		return t.wrongStatus(r)
	}
	return nil
}

// move makes a transition, or refuses it.
func (t Task) move(m *Move, op string, now time.Time) (Task, error) {
	if err := t.checkTransition(m); err != nil {
		return Task{}, err
	}
	r, finished, entry := transitionFor(m.Action), t.Finished(), t.begin(m, op)
	r.record(&t, m, op, At(now))
	if r.to == "" {
		t.enter(t.shippedStage())
	} else {
		t.enter(r.to)
	}
	if r.wakes {
		t.State.Claim = wake(m.Action, op, now)
	}
	if m.Action == Block || !finished && (t.Finished() || m.Action == Abandon) {
		t.wakePM(&entry)
	}
	return t.log(entry, now)
}

// begin does what every move does, and returns its entry.
func (t *Task) begin(m *Move, op string) Entry {
	t.grant(m)
	if m.byPerson && m.Action != Signoff {
		t.Rounds, t.Collisions = 0, 0
	}
	return Entry{Op: op, Action: m.Action, By: m.by, Note: m.Note, Told: m.told}
}

// log returns the changed task with an entry added to its history.
func (t Task) log(e Entry, now time.Time) (Task, error) {
	note := len(e.Note)
	e.At, e.Worker, e.Note = At(now), t.Worker, text.Head(e.Note, MaxNote)
	t.History, t.ExpiresAt = append(slices.Clone(t.History), e), Expiry(t.ExpiresAt, now)
	t.revise()
	if err := t.fit(note); err != nil {
		return Task{}, err
	}
	return t, nil
}

func (t Task) ack(m *Move, op string, now time.Time) (Task, error) {
	if c := t.State.Claim; t.Status == Accepted && m.Worker == t.Worker && c != nil && c.Runs > 0 {
		return t, nil // The worker service has acknowledged on this worker's behalf.
	}
	return t.move(m, op, now)
}

// approve is a sign-off or a merge. In a repository only a landing merges, and a sign-off is what starts one.
func (t Task) approve(m *Move, op string, now time.Time) (Task, error) {
	if !t.InRepo {
		return t.move(m, op, now)
	}
	if m.Action = Signoff; t.Stage() == StageLanding {
		return t, nil
	} else if err := t.checkTransition(m); err != nil {
		return Task{}, err
	} else if t.Stage() != StageSignoff {
		return Task{}, refuse(
			WrongStatus,
			"task %s is still %s; you will be told when it is ready to sign off",
			t.ID,
			t.Stage(),
		)
	}
	return t.move(m, op, now)
}

// unblock takes a task on from where it was paused, unless that is not the mover's to undo.
func (t Task) unblock(m *Move, op string, now time.Time) (Task, error) {
	if err := t.checkTransition(m); err != nil {
		return Task{}, err
	}
	switch cause := t.BlockCause(); {
	case m.Note != "" && text.Blank(m.Note):
		return Task{}, checkGiven("reason", m.Note)
	case cause == ByStart:
		return Task{}, refuse(
			WrongStatus,
			"task %s waits for a person to start its plan: /fleetmind start %s",
			t.ID,
			t.Plan,
		)
	case cause.needsPerson() && !m.byPerson:
		return Task{}, refuse(
			NotAllowed,
			"task %s is held by its %s (%s), which only a person can override; ask them to use /fleetmind answer",
			t.ID,
			cause,
			text.Line(t.BlockedReason, 200),
		)
	case cause == ByBudget && t.checkRaise(m) != nil:
		return Task{}, t.checkRaise(m)
	case cause == ByWait:
		if t.tellWorker(m.Note); t.State.Hold != nil && t.State.Hold.Cause == workGone {
			t.After = nil // It would only be held again, for the same work.
		}
		entry := t.begin(m, op)
		return t.release(entry, now)
	case cause != "" && t.State.Paused.Resume != "":
		entry := t.begin(m, op)
		t.recordUnblock(m.Note, At(now))
		t.ShippedAt = t.Change.At
		t.enter(t.State.Paused.Resume)
		return t.log(entry, now)
	}
	return t.move(m, op, now)
}

func (t Task) reassign(m *Move, op string, now time.Time) (Task, error) {
	if err := cmp.Or(checkName("new worker", m.To), t.checkTransition(m)); err != nil {
		return Task{}, err
	}
	if m.Note != "" {
		t.tellWorker("The task was reassigned to you: " + m.Note)
	}
	if cause := t.BlockCause(); cause.waits() || cause.needsPerson() && !m.byPerson {
		t.Worker, t.Thread, t.State.Hold = m.To, nil, nil // It changes hands, and stays blocked.
		entry := t.begin(m, op)
		return t.log(entry, now)
	}
	t.stopRun()
	return t.move(m, op, now)
}

// stopRun keeps the task's next run from starting until the one that has it now has stopped.
func (t *Task) stopRun() {
	if c := t.State.Claim; c != nil && c.Running() && t.step() == StepWork {
		t.State.Stopping = &Stopping{Lease: c.Lease, Until: c.Due}
	}
}

// allowed returns the transitions that the task's status and lifecycle allow.
func (t *Task) allowed() []Action {
	var actions []Action
	for i := range transitions {
		if slices.Contains(transitions[i].sources(t), t.Status) {
			actions = append(actions, transitions[i].action)
		}
	}
	return actions
}

func (t *Task) wrongStatus(r *transition) error {
	allowed, from := t.allowed(), r.sources(t)
	switch {
	case len(allowed) == 0:
		return refuse(WrongStatus, "task %s is %s, which is final; create a new task for further work", t.ID, t.Status)
	case t.Unstarted():
		return refuse(WrongStatus, "task %s waits for a person to start %s", t.ID, t.Plan)
	case t.Waiting():
		return refuse(
			WrongStatus,
			"task %s is waiting for %s, and starts by itself once that work has finished",
			t.ID,
			strings.Join(t.After, ", "),
		)
	case t.InRepo:
		return refuse(
			WrongStatus,
			"task %s %s, so it takes no %s; allowed now: %s",
			t.ID,
			t.Stage().Predicate(),
			r.action,
			text.Join(allowed, ", "),
		)
	case len(from) == 0:
		return refuse(WrongStatus, "task %s is %s and %s, so it takes no %s; allowed now: %s",
			t.ID, t.Status, t.Lifecycle, r.action, text.Join(allowed, ", "))
	}
	return refuse(WrongStatus, "task %s is %s, and %s needs it to be %s; allowed now: %s",
		t.ID, t.Status, r.action, text.Join(from, " or "), text.Join(allowed, ", "))
}
