package command

import (
	"context"

	"github.com/clawcrew/clawcrew/core/plan"
	"github.com/clawcrew/clawcrew/core/task"
)

// reason is the note of the commands that give work up.
var reason = task.Note{Name: "reason", Help: "Why."}

// steer returns the Run of a command that the ledger carries out as one move on a plan.
func steer(action task.Action) func(context.Context, *Env, Request) (Result, error) {
	return func(ctx context.Context, env *Env, r Request) (Result, error) {
		m := plan.Move{Action: action, Seen: r.Seen, Version: r.Version, Reason: r.Note}
		v, err := env.Ledger.Steer(ctx, r.By, r.ID, m)
		if err != nil {
			return Result{}, err
		}
		return standing(env, r, &v), nil
	}
}

// standing says how a plan stands after a command.
func standing(env *Env, r Request, v *plan.View) Result {
	shown := readable(r, *v)
	return Result{Text: shown.Standing(), JSON: shown.Report(env.Ledger.Now()), Changed: v.Tasks, GoingOn: v.Tasks}
}

// hasProposal reports whether any of a plan's tasks wait to be started.
func hasProposal(v *plan.View) bool { return len(v.Proposal().Tasks) > 0 }
