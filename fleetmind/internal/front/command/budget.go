package command

import (
	"context"
	"errors"

	"github.com/clawcrew/clawcrew/core/budget"
	"github.com/clawcrew/clawcrew/core/task"
)

// raisePlan is reached through answerPlan in the chat, and through the form of a stopped task on the board.
var raisePlan = Command{
	Subject:     Plan,
	Help:        "Give a plan a new budget. The tasks that the old one stopped go on.",
	TakesBudget: true,
	CLI:         &InCLI{Name: "budget", JSON: true},
	Board:       &OnBoard{Action: "raise"},
	Run:         runRaise,
}

func runRaise(ctx context.Context, env *Env, r Request) (Result, error) {
	v, err := env.Ledger.RaisePlan(ctx, r.By, r.ID, r.Version, r.Budget)
	planWasRead := v.Tasks != nil
	if r.Via == Board && planWasRead && errors.Is(err, task.BadInput) {
		return Result{}, BudgetTooLow(v.ID, v.Used())
	}
	if err != nil {
		return Result{}, err
	}
	result := standing(env, r, &v)
	switch r.Via {
	case Chat:
		result.Text += " Its budget is now " + v.Budget.String() + "."
	case Board:
		result.Text = "The plan's budget is now " + v.Budget.String() + "."
	}
	return result, nil
}

// BudgetTooLow refuses a budget in words that suit the board, where nobody types maxCost.
func BudgetTooLow(whose string, used budget.Usage) error {
	return task.Refuse(task.BadInput, "%s has spent %s, so it needs a higher budget than that to go on", whose, used)
}
