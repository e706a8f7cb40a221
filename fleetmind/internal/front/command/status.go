package command

import (
	"context"

	"github.com/clawcrew/clawcrew/core/chat"
	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/fleetmind/internal/ledger"
)

var status = Command{
	Subject: Gateway,
	Help:    "Show what needs you, what is running, what has landed, and what it cost.",
	Chat:    &InChat{Verb: ""}, // It is /fleetmind alone.
	CLI:     &InCLI{Name: "status"},
	Run:     runStatus,
}

// recentRecords is how many of the newest tasks are searched for those that have just
// ended, and how many of the newest plans for an open pull request.
const recentRecords = 500

func runStatus(ctx context.Context, env *Env, r Request) (Result, error) {
	l := env.Ledger
	ended, err := l.List(ctx, ledger.Query{Statuses: []task.Status{task.Merged, task.Abandoned}, Limit: recentRecords})
	if err != nil {
		return Result{}, err
	}
	for i := range ended {
		ended[i] = readable(r, ended[i])
	}
	inPull, err := l.InPull(ctx, recentRecords)
	if err != nil {
		return Result{}, err
	}
	open := func(yield func(task.Task, error) bool) {
		for t, err := range l.Each(ctx, ledger.Query{}) {
			if !yield(readable(r, t), err) {
				return
			}
		}
	}
	now := l.Now()
	spending, spendingErr := env.Dir.Spending()
	gateway := chat.Gateway{Paused: env.Dir.Paused(), Today: spending.On(now), Unknown: spendingErr, PerDay: env.PerDay}
	view, err := chat.Morning(open, ended, inPull, gateway, now)
	return Result{Text: view}, err
}
