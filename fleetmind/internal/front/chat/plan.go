package chat

import (
	"context"
	"strings"

	words "github.com/clawcrew/clawcrew/core/chat"
	"github.com/clawcrew/clawcrew/core/plan"
	"github.com/clawcrew/clawcrew/core/task"
)

// namesPlan reports whether a command is one that takes a plan, and is given one or takes nothing else.
func namesPlan(verb, args string) bool {
	command := plan.CommandFor(task.Action(verb))
	if command != nil && command.OfProposal {
		return args != ""
	}
	return (command != nil || verb == "show" || verb == string(task.Answer)) && plan.LooksLikeID(strings.ToLower(args))
}

// onPlan answers a command on the plan that args start with.
func (c *Commands) onPlan(ctx context.Context, from task.Actor, verb, args string) (string, error) {
	target, rest := words.Word(args)
	id, seen, _ := strings.Cut(strings.ToLower(target), "@")
	switch budget, _ := words.Budget(rest); {
	case verb == "show":
		v, err := c.Ledger.Plan(ctx, id)
		return v.Describe(maxField, c.Ledger.Now()), err
	case verb != string(task.Answer):
		moved, err := c.Ledger.Steer(ctx, from, id, plan.Move{Action: task.Action(verb), Seen: seen, Reason: rest})
		return moved.Reply(), err
	case !budget.IsSet() && c.isProposed(ctx, id):
		return "The PM gets your words. Any revised plan comes to this chat.", c.Ledger.Discuss(ctx, from, id, rest)
	default:
		v, err := c.Ledger.RaisePlan(ctx, from, id, budget)
		return v.Standing() + " Its budget is now " + v.Budget.String() + ".", err
	}
}

func (c *Commands) isProposed(ctx context.Context, id string) bool {
	v, err := c.Ledger.Plan(ctx, id)
	return err == nil && len(v.Proposal().Tasks) > 0
}
