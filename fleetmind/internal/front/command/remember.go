package command

import (
	"context"
	"errors"
	"time"

	"github.com/clawcrew/clawcrew/core/plan"
	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/fleetmind/internal/ledger"
	"github.com/clawcrew/clawcrew/fleetmind/internal/project"
)

var remember = Command{
	Subject: Project,
	Help:    "Add a rule to those that every agent gets from a project's repository.",
	Note:    task.Note{Name: "rule", Help: "What every agent should do.", Required: true},
	Chat:    &InChat{Verb: "remember", Usage: "remember PROJECT words"},
	CLI:     &InCLI{Name: "remember", JSON: true, By: true},
	Run: func(ctx context.Context, env *Env, r Request) (Result, error) {
		t, err := AddRule(ctx, env, r, nil)
		if err != nil {
			return Result{}, err
		}
		return Result{Text: plan.Remembering(&t), JSON: t.Report(env.Ledger.Now())}, nil
	},
}

// AddRule makes the task that adds a request's note to its project's house rules. Word of it goes to a conversation,
// or else to the home chat, or else to where the project's newest task came from.
func AddRule(ctx context.Context, env *Env, r Request, from *task.DeliveryContext) (task.Task, error) {
	l := env.Ledger
	d, err := plan.Remember(l.Team, r.By, r.ID, r.Note)
	if err != nil {
		return task.Task{}, err
	}
	open, err := l.List(ctx, ledger.Query{Project: d.Project, Limit: recentRecords})
	if err != nil {
		return task.Task{}, err
	}
	if err := plan.CheckRuleIsNew(d.Git.Rule, open); err != nil {
		return task.Task{}, err
	}
	if err := refuseEarly(ctx, env.Projects[d.Project], d.Git.Rule.Words); err != nil {
		return task.Task{}, err
	}
	d.Context = from
	if from == nil && l.Team.Home == nil {
		newest, err := l.List(ctx, ledger.Query{Project: d.Project, Statuses: task.Statuses(), Limit: 1})
		if err != nil {
			return task.Task{}, err
		}
		if len(newest) > 0 {
			d.Context = newest[0].Context
		}
	}
	t, _, err := l.Delegate(ctx, task.Service(), d)
	return t, err
}

// refuseEarly refuses a rule that the branch would not take, so that the answer can say so. If the repository is slow
// or out of reach, the rule's task finds that out, and tells the chat.
func refuseEarly(ctx context.Context, p *project.Project, rule string) error {
	if p == nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, 4*time.Second)
	defer cancel()
	tried := make(chan error, 1)
	go func() { tried <- p.Repo.TryRule(ctx, rule) }() // It may wait for another fetch, and cannot be cancelled there.
	select {
	case err := <-tried:
		if _, refused := errors.AsType[*task.Refusal](err); refused {
			return err
		}
	case <-ctx.Done():
	}
	return nil
}
