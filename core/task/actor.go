package task

import (
	"cmp"
	"slices"
	"time"

	"github.com/clawcrew/clawcrew/core/budget"
	"github.com/clawcrew/clawcrew/core/text"
)

// Role is a standing from which one may make moves. Those that the config gives are named for their key.
type Role string

// The roles.
const (
	AsWorker   Role = "workerAgentIds"
	AsReviewer Role = "reviewerAgentIds"
	AsPM       Role = "pmAgentIds"
	// AsProjectReviewer is the agent that the task's project names as its reviewer.
	AsProjectReviewer Role = "the project's reviewer"
	// AsApprover is a person in a chat.
	AsApprover Role = "reviewerSenderIds"
	// AsOperator is a person at the command line or the board.
	AsOperator Role = "operator"
	// AsShell is the command line, run by an agent.
	AsShell Role = "shell"
)

// permission says who may take an action, in order of precedence.
type permission struct {
	anywhere []Role
	// outsideRepo may too, unless the task's project has a repository.
	outsideRepo []Role
}

// permissionFor decides who may take an action, by whatever route they ask.
func permissionFor(a Action) permission {
	switch c := CommandFor(a); {
	case c != nil:
		return c.permission
	case a == Create:
		return permission{anywhere: []Role{AsPM, AsOperator, AsShell}}
	case slices.Contains([]Action{Pause, Start, Drop, Discuss, Undo}, a):
		return permission{anywhere: []Role{AsApprover, AsOperator}}
	}
	return permission{}
}

func (r Role) agent() bool {
	return r == AsWorker || r == AsReviewer || r == AsPM || r == AsProjectReviewer
}

// AgentRoles returns the roles in which an agent's tool may take an action. The first is the one that it is meant for.
func AgentRoles(a Action) []Role {
	p := permissionFor(a)
	return slices.DeleteFunc(slices.Concat(p.anywhere, p.outsideRepo), func(r Role) bool { return !r.agent() })
}

// Actor is whoever asks for a move.
type Actor struct {
	// Name is how the history will name them.
	Name  string
	Roles []Role
	// Agent is set when the call comes from one of an agent's tools.
	Agent bool
	// Worker is the worker that they are, if any.
	Worker string
}

// Service is the actor that makes the tasks which nobody has to ask for, or which a person has asked for by another command.
func Service() Actor { return Actor{Name: ServiceName, Roles: []Role{AsOperator}} }

// Person reports whether the actor is a person who may change tasks.
func (a Actor) Person() bool {
	return slices.Contains(a.Roles, AsApprover) || slices.Contains(a.Roles, AsOperator)
}

// Admit returns the role in which the actor may take an action, or a Refusal.
func (a Actor) Admit(action Action, inRepo bool) (Role, error) {
	p := permissionFor(action)
	held := func(r Role) bool { return slices.Contains(a.Roles, r) }
	if i := slices.IndexFunc(p.anywhere, held); i >= 0 {
		return p.anywhere[i], nil
	}
	switch i := slices.IndexFunc(p.outsideRepo, held); {
	case i >= 0 && !inRepo:
		return p.outsideRepo[i], nil
	case i >= 0 || held(AsShell):
		return "", refuse(
			NotAllowed,
			"only a person can %s here, and the request came from an agent; ask them to use /fleetmind in their chat",
			action,
		)
	case a.Agent && a.Name == "":
		return "", refuse(NotAllowed, "the host gave no agent id for this %s", action)
	case a.Agent:
		return "", refuse(
			NotAllowed,
			"%s is open only to %s, and that is not agent %q",
			action,
			text.Join(AgentRoles(action), " or "),
			a.Name,
		)
	}
	return "", refuse(NotAllowed, "only the people in %s can change a task, and you are %s", AsApprover, a.Name)
}

// Asks is that an actor asks for a move. It is refused unless it is theirs to make, and can be made now.
func (a Actor) Request(m Move) Event {
	return event(func(t Task, op string, now time.Time) (Task, error) { return t.do(a, m, op, now) })
}

func (t Task) do(a Actor, m Move, op string, now time.Time) (Task, error) {
	command := CommandFor(m.Action)
	if command == nil {
		return Task{}, refuse(BadInput, "%q is not a move", m.Action)
	}
	if c := t.Change; a.Agent && c != nil && c.Rules != nil && c.Rules.Reviewer != "" && c.Rules.Reviewer == a.Name {
		a.Roles = append(slices.Clone(a.Roles), AsProjectReviewer)
	}
	role, err := a.Admit(m.Action, t.InRepo)
	switch {
	case err != nil:
		return Task{}, err
	case m.Budget.IsSet() && !a.Person():
		return Task{}, refuse(NotAllowed, "only a person can change the budget of task %s", t.ID)
	case CheckBudget(m.Budget) != nil:
		return Task{}, CheckBudget(m.Budget)
	case a.Agent && a.Worker == t.Worker && (m.Action == Merge || m.Action == Review):
		return Task{}, refuse(
			OwnWork,
			"%q is the worker of task %s, and no agent may %s its own work; ask another reviewer",
			t.Worker,
			t.ID,
			m.Action,
		)
	}
	if err := a.CheckWorker(m.Worker); err != nil {
		return Task{}, err
	}
	if role != AsPM && a.Worker != "" && (role != AsApprover || m.Action == Signoff) {
		m.Worker = a.Worker // so that the task can tell its own worker from others
	}
	if m.Budget.IsSet() && text.Blank(m.Note) {
		m.Note = "The budget has been raised."
	}
	m.by, m.byPerson = a.Name, a.Person()
	// The conversation hears of a decision that an agent takes in a person's place.
	m.told = a.Agent && !slices.Contains([]Action{Ack, Ship, Block, Review}, m.Action)
	if err := cmp.Or(
		t.checkShip(&m),
		checkText("summary or reason", m.Note),
		checkName("caller's name", m.by),
	); err != nil {
		return Task{}, err
	}
	if role != AsWorker && slices.Contains([]Action{Answer, Unblock, Rework, Update}, m.Action) {
		t.remark(Remark{By: m.by, Person: m.byPerson, Question: t.Question(), Text: m.Note})
	}
	return command.do(t, &m, op, now)
}

// checkShip refuses a move that races a landing, or that was meant for other work or another question.
func (t *Task) checkShip(m *Move) error {
	switch {
	case t.Open() && t.Intent() != nil && m.Action != Signoff && m.Action != Merge:
		return refuse(WrongStatus, "task %s is landing at this moment; look again shortly", t.ID)
	case m.ShipID != "" && m.ShipID != t.ShipID() && t.Open():
		return refuse(
			WorkChanged,
			"the work on task %s has changed since then, and it %s; see /fleetmind show %[1]s",
			t.ID,
			t.Stage().Predicate(),
		)
	case m.QuestionID != "" && m.QuestionID != t.QuestionID() && t.Open():
		return refuse(
			WorkChanged,
			"what task %s asks has changed since then, and it %s; see /fleetmind show %[1]s",
			t.ID,
			t.Stage().Predicate(),
		)
	}
	return nil
}

// CheckWorker refuses an agent that claims to be another worker than its own.
func (a Actor) CheckWorker(claimed string) error {
	if a.Agent && claimed != "" && claimed != a.Worker {
		return refuse(NotAllowed, "wrong worker: agent %q acts as worker %q, and as no other", a.Name, a.Worker)
	}
	return nil
}

// AllowedTo returns the moves that would change the task if a person or a PM asked for them now.
func (t *Task) AllowedTo(a Actor, now time.Time) (actions []Action) {
	for _, c := range commands {
		if c.Label == "" {
			continue
		}
		m := Move{Action: c.Action, To: "another", Note: "because"}
		if a.Person() {
			m.Budget = budget.Budget{Tokens: t.Tokens() + 1, Cost: t.Used().Cost + 1}
		}
		next, err := t.do(a, m, "trial", now)
		if err == nil && next.Revision != t.Revision && (c.Action != Merge || !t.InRepo) {
			actions = append(actions, c.Action)
		}
	}
	return actions
}
