package task

import (
	"fmt"
	"time"

	"github.com/clawcrew/clawcrew/core/budget"
)

// OwnBudget returns the task's own budget. Where that sets no limit, its project's applies.
func (t *Task) OwnBudget() budget.Budget { return budget.Budget{Tokens: t.MaxTokens, Cost: t.MaxCost} }

// grant gives the task any budget that comes with a move. The task may spend it whatever its plan has left.
func (t *Task) grant(m *Move) {
	if !m.Budget.IsSet() {
		return
	}
	granted := m.Budget.Or(t.OwnBudget())
	t.MaxTokens = granted.Tokens
	t.MaxCost = granted.Cost
	t.Granted = true
}

// Overspent says which budget has stopped a task.
type Overspent struct {
	// Plan is set if it was the budget of the task's plan.
	Plan bool `json:"plan,omitempty"`
	// Offer is the higher budget that a person is offered.
	Offer budget.Budget `json:"offer"`
}

// Overspent returns what has stopped a task that is blocked by its budget. A record of format 2 does not say, and
// then it was the task's tokens.
func (t *Task) Overspent() Overspent {
	if p := t.State.Paused; p != nil && p.Over != nil {
		return *p.Over
	}
	return Overspent{Offer: budget.Budget{Tokens: 2 * t.Tokens()}}
}

// raiseCommand returns the chat command that raises the budget which has stopped the task.
func (t *Task) raiseCommand() string {
	over := t.Overspent()
	id := t.ID
	if over.Plan {
		id = t.Plan
	}
	return "answer " + id + " " + over.Offer.Arguments()
}

// checkRaise refuses a move that would leave the task's budget spent.
func (t *Task) checkRaise(m *Move) error {
	over := t.Overspent()
	if over.Plan {
		return nil
	}
	// A part that the task has no limit for falls back to its project's, which may be the one that is spent.
	raised := m.Budget.Or(t.OwnBudget())
	coversTokens := over.Offer.Tokens == 0 || raised.Tokens > 0
	coversCost := over.Offer.Cost == 0 || raised.Cost > 0
	if coversTokens && coversCost && !raised.SpentBy(t.Used()) {
		return nil
	}
	const format = "task %s has spent %s, so it needs a higher budget to go on, such as %s"
	return refuse(BadInput, format, t.ID, t.Used(), over.Offer.Arguments())
}

// OverBudget blocks a task that has spent its budget.
func OverBudget(t *Task, b budget.Budget) Event {
	reason := fmt.Sprintf("Its budget is spent: it has taken %s, and may take %s.", t.Used(), b)
	return overspent(reason, Overspent{Offer: b.Raised(t.Used())})
}

// OverPlanBudget blocks a task whose plan has spent its budget.
func OverPlanBudget(used budget.Usage, b budget.Budget) Event {
	const format = "Its plan's budget is spent: with any abandoned work, the plan has taken %s, and may take %s."
	return overspent(fmt.Sprintf(format, used, b), Overspent{Plan: true, Offer: b.Raised(used)})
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

// CheckBudget refuses a budget with a limit that makes no sense.
func CheckBudget(b budget.Budget) error {
	if err := b.Check(); err != nil {
		return refuse(BadInput, "%v", err)
	}
	return nil
}
