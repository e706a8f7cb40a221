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
	return (verb == "show" || verb == string(task.Abandon)) && plan.LooksLikeID(strings.ToLower(args))
}

// onPlan shows or abandons the plan that args start with.
func (c *Commands) onPlan(ctx context.Context, from task.Actor, verb, args string) (string, error) {
	id, reason := words.Word(args)
	if id = strings.ToLower(id); verb == "show" {
		v, err := c.Ledger.Plan(ctx, id)
		return v.Describe(maxField), err
	}
	v, err := c.Ledger.AbandonPlan(ctx, from, id, reason)
	return v.Standing(), err
}
