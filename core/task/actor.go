package task

import (
	"slices"

	"github.com/clawcrew/clawcrew/core/text"
)

// Role is a capacity in which someone may make moves. A role that the config gives is named for its config key.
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
	// anywhere are the roles that may, on any task.
	anywhere []Role
	// outsideRepo are the roles that may too, unless the task's project has a repository.
	outsideRepo []Role
}

// roles returns every role that may take the action somewhere.
func (p permission) roles() []Role { return slices.Concat(p.anywhere, p.outsideRepo) }

// permissionFor decides who may take an action, by whatever route they ask.
func permissionFor(a Action) permission {
	if command := CommandFor(a); command != nil {
		return command.permission
	}
	switch a {
	case Create:
		return permission{anywhere: []Role{AsPM, AsOperator, AsShell}}
	case Pause, Start, Drop, Discuss, Undo, Remember:
		return onlyPeople
	default:
		return permission{}
	}
}

// onlyPeople is the permission of what no agent may do.
var onlyPeople = permission{anywhere: []Role{AsApprover, AsOperator}}

func (r Role) agent() bool {
	return r == AsWorker || r == AsReviewer || r == AsPM || r == AsProjectReviewer
}

// AgentRoles returns the roles in which an agent's tool may take an action. The tool is meant for the first.
func AgentRoles(a Action) []Role {
	return slices.DeleteFunc(permissionFor(a).roles(), func(r Role) bool { return !r.agent() })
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

// Service returns the actor that makes tasks on the service's own behalf, such as an undo or a merge.
func Service() Actor { return Actor{Name: ServiceName, Roles: []Role{AsOperator}} }

// Person reports whether the actor is a person who may change tasks.
func (a Actor) Person() bool { return a.holds(AsApprover) || a.holds(AsOperator) }

func (a Actor) holds(r Role) bool { return slices.Contains(a.Roles, r) }

// Admit returns the role in which the actor may take an action, or a Refusal.
func (a Actor) Admit(action Action, inRepo bool) (Role, error) {
	p := permissionFor(action)
	open := p.roles()
	if inRepo {
		open = p.anywhere
	}
	if i := slices.IndexFunc(open, a.holds); i >= 0 {
		return open[i], nil
	}

	switch {
	case slices.ContainsFunc(p.outsideRepo, a.holds), a.holds(AsShell):
		const format = "only a person can %s here, and the request came from an agent; " +
			"ask them to use /fleetmind in their chat"
		return "", refuse(NotAllowed, format, action)
	case a.Agent && a.Name == "":
		return "", refuse(NotAllowed, "the host gave no agent id for this %s", action)
	case a.Agent:
		roles := text.Join(AgentRoles(action), " or ")
		return "", refuse(NotAllowed, "%s is open only to %s, and that is not agent %q", action, roles, a.Name)
	}
	return "", refuse(NotAllowed, "only the people in %s can change a task, and you are %s", AsApprover, a.Name)
}

// CheckWorker refuses an agent that claims to be another worker than its own.
func (a Actor) CheckWorker(claimed string) error {
	if a.Agent && claimed != "" && claimed != a.Worker {
		return refuse(NotAllowed, "wrong worker: agent %q acts as worker %q, and as no other", a.Name, a.Worker)
	}
	return nil
}
