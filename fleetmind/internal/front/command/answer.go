package command

import (
	"context"

	"github.com/clawcrew/clawcrew/core/chat"
	"github.com/clawcrew/clawcrew/core/task"
)

var answerPlan = Command{
	Subject: Plan,
	Help:    "Have a plan's proposal revised, or give the plan a new budget.",
	Note:    task.Note{Name: "answer", Help: "What to change, or a budget such as maxCost=5."},
	Chat:    &InChat{Verb: "answer"},
	Run: func(ctx context.Context, env *Env, r Request) (Result, error) {
		v, err := env.Ledger.Plan(ctx, r.ID)
		if err != nil {
			return Result{}, err
		}
		r.Budget, _ = chat.Budget(r.Note)
		if r.Budget.IsSet() || !hasProposal(&v) {
			return runRaise(ctx, env, r)
		}
		if err := env.Ledger.Discuss(ctx, r.By, r.ID, r.Note); err != nil {
			return Result{}, err
		}
		return Result{Text: "The PM gets your words. Any revised plan comes to this chat."}, nil
	},
}
