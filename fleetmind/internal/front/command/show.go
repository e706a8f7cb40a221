package command

import (
	"context"
)

var showTask = Command{
	Subject: Task,
	Help:    "Show a task and its history.",
	Chat:    &InChat{Verb: "show", Usage: "show ID"},
	CLI:     &InCLI{Name: "get", JSON: true},
	Run: func(ctx context.Context, env *Env, r Request) (Result, error) {
		t, err := env.Ledger.Get(ctx, r.ID)
		if err != nil {
			return Result{}, err
		}
		t = readable(r, t)
		now := env.Ledger.Now()
		if r.Via == Chat { // There it lists only the moves that this sender may make.
			return Result{Text: t.DescribeTo(r.By, r.textLimit(), now)}, nil
		}
		return Result{Text: t.Describe(r.textLimit(), now), JSON: t.Report(now)}, nil
	},
}

var showPlan = Command{
	Subject: Plan,
	Help:    "Show a plan, its tasks and its cost.",
	Chat:    &InChat{Verb: "show"},
	CLI:     &InCLI{Name: "get", JSON: true},
	Run: func(ctx context.Context, env *Env, r Request) (Result, error) {
		v, err := env.Ledger.Plan(ctx, r.ID)
		if err != nil {
			return Result{}, err
		}
		v = readable(r, v)
		now := env.Ledger.Now()
		return Result{Text: v.Describe(r.textLimit(), now), JSON: v.Report(now)}, nil
	},
}
