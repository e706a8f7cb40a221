package chat

import (
	"context"
	"strings"

	words "github.com/clawcrew/clawcrew/core/chat"
	"github.com/clawcrew/clawcrew/core/plan"
	"github.com/clawcrew/clawcrew/core/task"
)

// namesPlan reports whether a command is one that takes a plan, and is given one.
func namesPlan(verb, args string) bool {
	return (verb == "show" || verb == string(task.Abandon) || verb == string(task.Answer)) && plan.LooksLikeID(strings.ToLower(args))
}

// onPlan shows, abandons or gives a new budget to the plan that args start with.
func (c *Commands) onPlan(ctx context.Context, from task.Actor, verb, args string) (string, error) {
	id, reason := words.Word(args)
	if id = strings.ToLower(id); verb == "show" {
		v, err := c.Ledger.Plan(ctx, id)
		return v.Describe(maxField), err
	}
	if verb == string(task.Answer) {
		budget, _ := words.Budget(reason)
		v, err := c.Ledger.RaisePlan(ctx, from, id, budget)
		return v.Standing() + " Its budget is now " + v.Budget.String() + ".", err
	}
	v, err := c.Ledger.AbandonPlan(ctx, from, id, reason)
	return v.Standing(), err
}
