package task

import (
	"slices"
	"time"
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

// permissions decides who may make each move, by whatever route they ask.
var permissions = map[Action]permission{
	Create:   {anywhere: []Role{AsPM, AsOperator, AsShell}},
	Ack:      {anywhere: []Role{AsWorker, AsOperator, AsShell}},
	Ship:     {anywhere: []Role{AsWorker, AsOperator, AsShell}},
	Block:    {anywhere: []Role{AsWorker, AsOperator, AsShell}},
	Review:   {anywhere: []Role{AsProjectReviewer}},
	Signoff:  {[]Role{AsApprover, AsOperator}, []Role{AsReviewer, AsShell}},
	Merge:    {[]Role{AsApprover, AsOperator}, []Role{AsReviewer, AsShell}},
	Answer:   {anywhere: []Role{AsApprover, AsOperator}},
	Pause:    {anywhere: []Role{AsApprover, AsOperator}},
	Unblock:  {[]Role{AsPM, AsWorker, AsApprover, AsOperator}, []Role{AsShell}},
	Rework:   {[]Role{AsPM, AsReviewer, AsApprover, AsOperator}, []Role{AsShell}},
	Reassign: {[]Role{AsPM, AsApprover, AsOperator}, []Role{AsShell}},
	Abandon:  {[]Role{AsPM, AsApprover, AsOperator}, []Role{AsShell}},
}

func (r Role) agent() bool {
	return r == AsWorker || r == AsReviewer || r == AsPM || r == AsProjectReviewer
}

// AgentRoles returns the roles in which an agent's tool may take an action. The first is the one that it is meant for.
func AgentRoles(a Action) []Role {
	p := permissions[a]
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

// Person reports whether the actor is a person who may change tasks.
func (a Actor) Person() bool {
	return slices.Contains(a.Roles, AsApprover) || slices.Contains(a.Roles, AsOperator)
}

// Admit returns the role in which the actor may take an action, or a Refusal.
func (a Actor) Admit(action Action, inRepo bool) (Role, error) {
	p := permissions[action]
	held := func(r Role) bool { return slices.Contains(a.Roles, r) }
	if i := slices.IndexFunc(p.anywhere, held); i >= 0 {
		return p.anywhere[i], nil
	}
	switch i := slices.IndexFunc(p.outsideRepo, held); {
	case i >= 0 && !inRepo:
		return p.outsideRepo[i], nil
	case i >= 0 || held(AsShell):
		return "", refuse(NotAllowed, "only a person can %s here, and the request came from an agent; ask them to use /fleetmind in their chat", action)
	case a.Agent && a.Name == "":
		return "", refuse(NotAllowed, "the host gave no agent id for this %s", action)
	case a.Agent:
		return "", refuse(NotAllowed, "%s is open only to %s, and that is not agent %q", action, join(AgentRoles(action), " or "), a.Name)
	}
	return "", refuse(NotAllowed, "only the people in %s can change a task, and you are %s", AsApprover, a.Name)
}

// Do is Apply for a move that an actor asks for, and first refuses what is not theirs to do.
func (t Task) Do(a Actor, m Move, op string, now time.Time) (Task, error) {
	if s := t.LiveShipment(); a.Agent && s != nil && s.Reviewer != "" && s.Reviewer == a.Name {
		a.Roles = append(slices.Clone(a.Roles), AsProjectReviewer)
	}
	role, err := a.Admit(m.Action, t.InRepo)
	switch {
	case err != nil:
		return Task{}, err
	case m.MaxTokens != 0 && !a.Person():
		return Task{}, refuse(NotAllowed, "only a person can change the budget of task %s", t.ID)
	case m.MaxTokens < 0:
		return Task{}, refuse(BadInput, "a budget is a number of tokens above 0")
	case a.Agent && a.Worker == t.Worker && (m.Action == Merge || m.Action == Review):
		return Task{}, refuse(OwnWork, "%q is the worker of task %s, and no agent may %s its own work; ask another reviewer", t.Worker, t.ID, m.Action)
	}
	if err := a.CheckWorker(m.Worker); err != nil {
		return Task{}, err
	}
	if role != AsPM && a.Worker != "" && (role != AsApprover || m.Action == Signoff) {
		m.Worker = a.Worker // so that the task can tell its own worker from others
	}
	m.By, m.byPerson = a.Name, a.Person()
	// The conversation hears of a decision that an agent takes in a person's place.
	m.told = a.Agent && !slices.Contains([]Action{Ack, Ship, Block, Review}, m.Action)
	return t.Apply(m, op, now)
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
	for _, action := range []Action{Signoff, Merge, Rework, Answer, Reassign, Abandon} {
		m := Move{Action: action, To: "another", Note: "because"}
		if a.Person() {
			m.MaxTokens = t.Tokens() + 1
		}
		next, err := t.Do(a, m, "trial", now)
		if err == nil && next.Revision != t.Revision && (action != Merge || !t.InRepo) {
			actions = append(actions, action)
		}
	}
	return actions
}
