package command

import (
	"context"

	"github.com/clawcrew/clawcrew/core/chat"
	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/fleetmind/internal/config/local"
)

var cost = Command{
	Subject: Gateway,
	Help:    "Show what this gateway has spent, by day and project.",
	Note:    task.Note{Name: "days", Help: "How many days, today included. Without it, 7."},
	Chat:    &InChat{Verb: "cost", Usage: "cost [days]"},
	CLI:     &InCLI{Name: "cost", JSON: true},
	Run: func(_ context.Context, env *Env, r Request) (Result, error) {
		days, err := chat.CostDays(r.Note, local.KeepDays)
		if err != nil {
			return Result{}, err
		}
		spending, err := env.Dir.Spending()
		if err != nil {
			return Result{}, err
		}
		costs := chat.SumCosts(spending.Days, days, env.Ledger.Now().Local())
		return Result{Text: costs.String(), JSON: costs}, nil
	},
}
