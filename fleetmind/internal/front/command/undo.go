package command

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/clawcrew/clawcrew/core/plan"
	"github.com/clawcrew/clawcrew/core/proof"
	"github.com/clawcrew/clawcrew/core/task"
)

var undoTask = Command{
	Subject: Task,
	Help:    "Revert what a task has landed, through the checks.",
	Chat:    &InChat{Verb: "undo", Usage: "undo ID"},
	CLI:     &InCLI{Name: "undo", JSON: true, By: true},
	Board:   &OnBoard{Action: "undo", Offer: offerUndoOfTask},
	Run: func(ctx context.Context, env *Env, r Request) (Result, error) {
		undoing, err := env.Ledger.Undo(ctx, r.By, r.ID, r.Version)
		if err != nil {
			return Result{}, err
		}
		return undoResult(ctx, env, r, undoing), nil
	},
}

const undoPlanHelp = "Revert what a plan has landed, through the checks."

var undoPlan = Command{
	Subject: Plan,
	Help:    undoPlanHelp,
	Chat:    &InChat{Verb: "undo"},
	CLI:     &InCLI{Name: "undo", JSON: true, By: true},
	Board:   &OnBoard{Action: "undo", Offer: offerUndoOfPlan},
	Run:     runUndoOfPlan,
}

func runUndoOfPlan(ctx context.Context, env *Env, r Request) (Result, error) {
	// Ledger.Undo also takes a task's id, which this command must refuse.
	if _, err := env.Ledger.Plan(ctx, r.ID); err != nil {
		return Result{}, err
	}
	undoing, err := env.Ledger.Undo(ctx, r.By, r.ID, r.Version)
	if err != nil {
		return Result{}, err
	}
	v, err := env.Ledger.Plan(ctx, r.ID)
	if err != nil {
		return Result{}, err
	}
	result := undoResult(ctx, env, r, undoing)
	result.Changed = slices.Concat(v.Tasks, result.Changed)
	v = readable(r, v)
	result.JSON = struct {
		plan.Report
		*plan.Undoing
	}{Report: v.Report(env.Ledger.Now()), Undoing: undoing}
	return result, nil
}

// undoResult is a warning if other work has built on what is undone.
func undoResult(ctx context.Context, env *Env, r Request, undoing *plan.Undoing) Result {
	var reverts []task.Task
	for _, id := range undoing.Tasks {
		if t, err := env.Ledger.Get(ctx, id); err == nil { // The undo stands, even if its task cannot be read now.
			reverts = append(reverts, t)
		}
	}
	said := undoing.String()
	if r.Via == Board { // There the reverting task has a button for stopping it.
		said = undoing.Outcome()
	}
	return Result{
		Text:    said,
		JSON:    undoing,
		Warning: len(undoing.BuiltOn) > 0 || len(undoing.Held) > 0,
		Changed: reverts,
		GoingOn: reverts,
		Reverts: reverts,
	}
}

func offerUndoOfTask(p Page) *Form {
	if p.Task.Landed() == "" {
		return nil
	}
	if _, err := plan.Undo(p.Records, p.By, p.Task.ID); err != nil {
		return nil
	}
	return &Form{
		Label:   "Undo",
		Text:    fmt.Sprintf("A new task reverts `%s`, and lands once the checks pass.", proof.Short(p.Task.Landed())),
		Confirm: "Revert this work",
	}
}

func offerUndoOfPlan(p Page) *Form {
	if !slices.ContainsFunc(p.Plan.Tasks, func(t task.Task) bool { return t.Landed() != "" }) {
		return nil
	}
	undoing, err := plan.Undo(p.Records, p.By, p.Plan.ID)
	if err != nil {
		return nil
	}
	return &Form{
		Label:   "Undo",
		Text:    undoPlanHelp + " That is the work of " + strings.Join(undoing.Undone, ", ") + ".",
		Confirm: "Undo the plan",
	}
}
