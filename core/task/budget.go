package task

import (
	"cmp"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
)

// Budget is how much may be spent. A part that is 0 has no limit.
type Budget struct {
	Tokens int64 `json:"tokens,omitempty"`
	// Cost is in US dollars.
	Cost float64 `json:"cost,omitempty"`
}

// speck is less than any call costs. Sums of prices are off by far less.
const speck = 1e-9

// IsSet reports whether there is any limit.
func (b Budget) IsSet() bool { return b != Budget{} }

// Or fills the parts that have no limit from another budget.
func (b Budget) Or(other Budget) Budget {
	return Budget{cmp.Or(b.Tokens, other.Tokens), cmp.Or(b.Cost, other.Cost)}
}

// Tighter returns the lower of each part.
func (b Budget) Tighter(other Budget) Budget {
	b, other = b.Or(other), other.Or(b)
	return Budget{min(b.Tokens, other.Tokens), min(b.Cost, other.Cost)}
}

// SpentBy reports whether some usage has reached either part.
func (b Budget) SpentBy(u Usage) bool {
	return b.Tokens > 0 && u.Tokens >= b.Tokens || b.Cost > 0 && u.Cost >= b.Cost-speck
}

// Left returns what remains after some usage. A part that is spent leaves a trace, which any call passes.
func (b Budget) Left(u Usage) (left Budget) {
	if b.Tokens > 0 {
		left.Tokens = max(b.Tokens-u.Tokens, 1)
	}
	if b.Cost > 0 {
		left.Cost = max(b.Cost-u.Cost-speck, speck)
	}
	return left
}

// Rounded returns the budget with its money in whole cents, and no lower.
func (b Budget) Rounded() Budget {
	b.Cost = math.Ceil(100*b.Cost-1e-6) / 100
	return b
}

func (b Budget) String() string {
	var parts []string
	if b.Tokens > 0 {
		parts = append(parts, Count(b.Tokens, "token"))
	}
	if b.Cost > 0 {
		parts = append(parts, "$"+dollars(b.Cost))
	}
	return strings.Join(parts, " or ")
}

// dollars has whole cents, unless those would be wrong.
func dollars(amount float64) string {
	if math.Abs(amount*100-math.Round(amount*100)) > 1e-6 {
		return strconv.FormatFloat(amount, 'g', 6, 64)
	}
	return strings.TrimSuffix(fmt.Sprintf("%.2f", amount), ".00")
}

// Raised returns twice what has been used, for each part that is spent.
func (b Budget) Raised(u Usage) (raised Budget) {
	if (Budget{Tokens: b.Tokens}).SpentBy(u) {
		raised.Tokens = 2 * u.Tokens
	}
	if (Budget{Cost: b.Cost}).SpentBy(u) {
		raised.Cost = 2 * u.Cost
	}
	return raised.Rounded()
}

// Arguments returns the budget as a person types it.
func (b Budget) Arguments() string {
	var words []string
	if b.Tokens > 0 {
		words = append(words, fmt.Sprint("maxTokens=", b.Tokens))
	}
	if b.Cost > 0 {
		words = append(words, "maxCost="+dollars(b.Cost))
	}
	return strings.Join(words, " ")
}

// Check refuses what is no budget.
func (b Budget) Check() error {
	if b.Tokens < 0 {
		return refuse(BadInput, "maxTokens is a number of tokens above 0")
	} else if b.Cost < 0 || math.IsNaN(b.Cost) || b.Cost > 1e9 {
		return refuse(BadInput, "maxCost is an amount of dollars above 0, such as 2.50")
	}
	return nil
}

// OwnBudget returns the task's own. Where it has none, its project's holds.
func (t *Task) OwnBudget() Budget { return Budget{t.MaxTokens, t.MaxCost} }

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
	Offer Budget `json:"offer"`
}

// Overspent returns what has stopped a task that is blocked by its budget. An earlier release knew only of the task's tokens.
func (t *Task) Overspent() Overspent {
	if p := t.State.Paused; p != nil && p.Over != nil {
		return *p.Over
	}
	return Overspent{Offer: Budget{Tokens: 2 * t.Tokens()}}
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
func OverBudget(t *Task, b Budget) Event {
	return overspent(
		fmt.Sprintf("Its budget is spent: it has taken %s, and may take %s.", t.Used(), b),
		Overspent{Offer: b.Raised(t.Used())},
	)
}

// OverPlanBudget blocks a task whose plan has spent its budget.
func OverPlanBudget(used Usage, b Budget) Event {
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
