package plan

import (
	"slices"

	"github.com/clawcrew/clawcrew/core/budget"
	"github.com/clawcrew/clawcrew/core/roster"
	"github.com/clawcrew/clawcrew/core/task"
)

// Limited reports whether a budget of the plan's may bear on one of its tasks.
// If not, the caller need not read the other tasks for Limit.
func (p *Plan) Limited(team roster.Team, taskID string) bool {
	return p.budget(team).IsSet() || p.unasked(taskID)
}

// budget returns the plan's own budget, or else what its project allows a plan.
func (p *Plan) budget(team roster.Team) budget.Budget {
	return p.Budget.Or(budget.Budget{Cost: team.Projects[p.Project].MaxPlanCost})
}

func (p *Plan) unasked(taskID string) bool {
	return slices.ContainsFunc(p.Members, func(m Member) bool { return m.ID == taskID && m.Unasked })
}

// Limit returns what the whole plan may have taken when one of its tasks is stopped.
// In a plan with no budget, a task that the PM added unasked gets only what the others have left of theirs.
// Otherwise a PM could have fresh budgets without end.
func (v *View) Limit(team roster.Team, taskID string) budget.Budget {
	if own := v.budget(team); own.IsSet() || !v.unasked(taskID) {
		return own
	}
	return v.sumOfBudgets(team)
}

// sumOfBudgets adds up the budgets of the tasks that a person asked for.
// The sum has no limit on tokens, or on cost, if any of those tasks has none.
func (v *View) sumOfBudgets(team roster.Team) (sum budget.Budget) {
	var unlimitedTokens, unlimitedCost bool
	for i := range v.Tasks {
		t := &v.Tasks[i]
		if v.unasked(t.ID) {
			continue
		}
		b := team.Budget(t)
		sum.Tokens += b.Tokens
		sum.Cost += b.Cost
		unlimitedTokens = unlimitedTokens || b.Tokens <= 0
		unlimitedCost = unlimitedCost || b.Cost <= 0
	}
	if unlimitedTokens {
		sum.Tokens = 0
	}
	if unlimitedCost {
		sum.Cost = 0
	}
	return sum
}

// ToResume returns the tasks that go on when a person gives the plan a new budget, or refuses that.
func (v *View) ToResume(by task.Actor, b budget.Budget, team roster.Team) (ids []string, err error) {
	if _, err := by.Admit(task.Answer, true); err != nil {
		return nil, err
	}
	if err := task.CheckBudget(b); err != nil {
		return nil, err
	}
	raised := b.Or(v.budget(team))
	if !b.IsSet() || raised.SpentBy(v.Used()) {
		const format = "a plan takes only a new budget, above what it has spent, such as maxCost=N; %s has spent %s"
		return nil, task.Refuse(task.BadInput, format, v.ID, v.Used())
	}
	for _, t := range v.Tasks {
		if t.BlockCause() == task.ByBudget && t.Overspent().Plan {
			ids = append(ids, t.ID)
		}
	}
	return ids, nil
}

// WithBudget returns the plan with the parts of a budget that are set.
func (p Plan) WithBudget(b budget.Budget) Plan {
	p.Budget = b.Or(p.Budget)
	p.Revision++
	return p
}
