package task

import (
	"slices"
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
	// Title is the subject that a ship gives its commit.
	Title string
	// Content is what a ship in a repository delivers.
	Content Content
	// ShipID, if set, refuses the move unless it is the ShipID of the work that is shipped now.
	ShipID string
	// Version, if set, refuses the move unless it is the task's DecisionVersion.
	Version string
	Edit    Edit
	// Budget has any new limits for the task.
	Budget budget.Budget
	// Spent is what the run that makes the move has taken, so that the move's receipt has it.
	Spent budget.Reading
	// Refused are the hosts that the worker who ships or blocks has asked for in vain.
	Refused []string
	// Verdict is a review's.
	Verdict Verdict

	// by names the actor, and byPerson says that it is a person.
	by       string
	byPerson bool
	// told gets the task's conversation a notice of the move.
	told bool
}

// Request returns the event of an actor asking for a move. Next refuses it unless the actor may make the move, and the
// task allows it.
func (a Actor) Request(m Move) Event {
	return event(func(t Task, op string, now time.Time) (Task, error) { return t.request(a, m, op, now) })
}

// request makes the checks that all commands share, and then runs the command.
func (t Task) request(a Actor, m Move, op string, now time.Time) (Task, error) {
	command := CommandFor(m.Action)
	if command == nil {
		return Task{}, refuse(BadInput, "%q is not a move", m.Action)
	}
	role, err := t.authorize(a, m)
	if err != nil {
		return Task{}, err
	}
	m.attribute(a, role)
	if m.Budget.IsSet() && text.Blank(m.Note) {
		m.Note = "The budget has been raised."
	}
	if err := t.CheckVersion(m.Version); err != nil {
		return Task{}, err
	}
	if err := t.checkTiming(&m); err != nil {
		return Task{}, err
	}
	if err := checkText("summary or reason", m.Note); err != nil {
		return Task{}, err
	}
	if err := checkShipTitle(m.Title); err != nil {
		return Task{}, err
	}
	if err := checkName("caller's name", m.by); err != nil {
		return Task{}, err
	}

	instructsWorker := slices.Contains([]Action{Answer, Unblock, Rework, Update}, m.Action)
	if instructsWorker && role != AsWorker {
		t.remark(Remark{By: m.by, Person: m.byPerson, Question: t.Question(), Text: m.Note})
	}
	return command.do(t, &m, op, now)
}

// authorize returns the role in which an actor may make a move on this task, or a Refusal.
func (t *Task) authorize(a Actor, m Move) (Role, error) {
	if a.Agent && t.reviewedBy(a.Name) {
		a.Roles = append(slices.Clone(a.Roles), AsProjectReviewer)
	}
	role, err := a.Admit(m.Action, t.InRepo)
	if err != nil {
		return "", err
	}
	if m.Budget.IsSet() && !a.Person() {
		return "", refuse(NotAllowed, "only a person can change the budget of task %s", t.ID)
	}
	if err := CheckBudget(m.Budget); err != nil {
		return "", err
	}
	judgesWork := m.Action == Merge || m.Action == Review
	if judgesWork && a.Agent && a.Worker == t.Worker {
		const format = "%q is the worker of task %s, and no agent may %s its own work; ask another reviewer"
		return "", refuse(OwnWork, format, t.Worker, t.ID, m.Action)
	}
	if err := a.CheckWorker(m.Worker); err != nil {
		return "", err
	}
	return role, nil
}

// attribute fills in who makes the move.
func (m *Move) attribute(a Actor, role Role) {
	m.by = a.Name
	m.byPerson = a.Person()

	// A PM or an approver may be a worker too, and steers any task all the same. Only in a sign-off does it matter
	// whether the approver's own work is at stake.
	steers := role == AsPM || (role == AsApprover && m.Action != Signoff)
	if a.Worker != "" && !steers {
		m.Worker = a.Worker
	}

	// The conversation hears of a decision that an agent takes in a person's place.
	agentsOwnJob := slices.Contains([]Action{Ack, Ship, Block, Review}, m.Action)
	m.told = a.Agent && !agentsOwnJob
}

// checkTiming refuses a move that races a landing, or that was meant for earlier work.
func (t *Task) checkTiming(m *Move) error {
	if !t.Open() {
		return nil // The command's own refusal says more.
	}
	approves := m.Action == Signoff || m.Action == Merge
	if t.Intent() != nil && !approves {
		return refuse(WrongStatus, "task %s is landing at this moment; look again shortly", t.ID)
	}
	if m.ShipID != "" && m.ShipID != t.ShipID() {
		return t.changedSince("the work on task " + t.ID)
	}
	return nil
}

func (t *Task) changedSince(what string) error {
	const format = "%s has changed since then, and it %s; see /fleetmind show %s"
	return refuse(WorkChanged, format, what, t.Stage().Predicate(), t.ID)
}

// AllowedTo returns the moves that would change the task if a person or a PM asked for them now. It finds them by
// trying each, so it cannot disagree with the rules.
func (t *Task) AllowedTo(a Actor, now time.Time) []Action {
	var actions []Action
	for _, c := range commands {
		landsInstead := c.Action == Merge && t.InRepo // There it is only another name for a sign-off.
		pointless := c.offered != nil && !c.offered(t)
		if c.Label == "" || landsInstead || pointless {
			continue
		}
		trial := Move{Action: c.Action, To: "another", Note: "because"}
		if a.Person() {
			trial.Budget = budget.Budget{Tokens: t.Tokens() + 1, Cost: t.Used().Cost + 1}
		}
		next, err := t.request(a, trial, "trial", now)
		if err == nil && next.Revision != t.Revision {
			actions = append(actions, c.Action)
		}
	}
	return actions
}
