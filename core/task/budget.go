package task

import (
	"fmt"
	"time"

	"github.com/clawcrew/clawcrew/core/budget"
)

// OwnBudget returns the task's own. Where it has none, its project's holds.
func (t *Task) OwnBudget() budget.Budget { return budget.Budget{Tokens: t.MaxTokens, Cost: t.MaxCost} }

// grant gives the task the budget of a move. One that a person gives holds whatever the task's plan has left.
func (t *Task) grant(m *Move) {
	b := m.Budget.Or(t.OwnBudget())
	t.MaxTokens, t.MaxCost, t.Granted = b.Tokens, b.Cost, t.Granted || m.Budget.IsSet()
}

// Overspent says which budget has stopped a task.
type Overspent struct {
	// Plan is set if it was that of the task's plan.
	Plan bool `json:"plan,omitempty"`
	// Offer is the higher budget that a person is offered.
	Offer budget.Budget `json:"offer"`
}

// Overspent returns what has stopped a task that is blocked by its budget. An earlier release knew only of the task's tokens.
func (t *Task) Overspent() Overspent {
	if p := t.State.Paused; p != nil && p.Over != nil {
		return *p.Over
	}
	return Overspent{Offer: budget.Budget{Tokens: 2 * t.Tokens()}}
}

// raiseCommand is what lets such a task go on.
func (t *Task) raiseCommand() string {
	over, id := t.Overspent(), t.ID
	if over.Plan {
		id = t.Plan
	}
	return "answer " + id + " " + over.Offer.Arguments()
}

// checkRaise refuses a move that would leave the task's own budget spent.
func (t *Task) checkRaise(m *Move) error {
	over, b := t.Overspent(), m.Budget.Or(t.OwnBudget())
	if over.Plan ||
		(over.Offer.Tokens == 0 || b.Tokens > 0) && (over.Offer.Cost == 0 || b.Cost > 0) && !b.SpentBy(t.Used()) {
		return nil
	}
	return refuse(
		BadInput,
		"task %s has spent %s, so it needs a higher budget to go on, such as %s",
		t.ID,
		t.Used(),
		over.Offer.Arguments(),
	)
}

// OverBudget blocks a task that has spent its budget.
func OverBudget(t *Task, b budget.Budget) Event {
	return overspent(
		fmt.Sprintf("Its budget is spent: it has taken %s, and may take %s.", t.Used(), b),
		Overspent{Offer: b.Raised(t.Used())},
	)
}

// OverPlanBudget blocks a task whose plan has spent its budget.
func OverPlanBudget(used budget.Usage, b budget.Budget) Event {
	return overspent(
		fmt.Sprintf(
			"Its plan's budget is spent: with any abandoned work, the plan has taken %s, and may take %s.",
			used,
			b,
		),
		Overspent{true, b.Raised(used)},
	)
}

func overspent(reason string, over Overspent) Event {
	return All(BlockFor(ByBudget, reason), edit(func(t *Task, _ time.Time) bool {
		if t.BlockCause() != ByBudget {
			return false
		}
		t.State.Paused = &Paused{Cause: ByBudget, Resume: t.State.Paused.Resume, Over: &over}
		return true
	}))
}

// CheckBudget refuses what is no budget.
func CheckBudget(b budget.Budget) error {
	if err := b.Check(); err != nil {
		return refuse(BadInput, "%v", err)
	}
	return nil
}
