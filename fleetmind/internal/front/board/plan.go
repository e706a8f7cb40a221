package board

import (
	"context"
	"slices"

	"github.com/clawcrew/clawcrew/core/plan"
	"github.com/clawcrew/clawcrew/core/task"
)

// How many tasks a graph has side by side: on a phone or beside a task, and across a desk's screen.
const narrowGraph, wideGraph = 2, 7

// graph is some tasks, as a page draws them.
type graph struct {
	*plan.Graph
	Page *page
}

// planPage is a plan's own page.
type planPage struct {
	plan.View
	Page         *page
	Narrow, Wide graph
	// Commands are those that can be given now.
	Commands []plan.Command
	// ToUndo are the ids of the tasks whose work an undo would revert.
	ToUndo []string
}

// plan may take its tasks from the cache, since Start and Drop name the proposal that was seen.
func (p *page) plan(ctx context.Context) (*planPage, error) {
	l, actor := p.board.ledger, p.board.Actor
	v, err := plan.Read(l.Records(ctx, p.board.catalog), p.PlanID)
	if err != nil {
		return nil, err
	}
	shown := &planPage{
		View:   v,
		Page:   p,
		Narrow: graph{plan.Draw(v.Tasks, narrowGraph), p},
		Wide:   graph{plan.Draw(v.Tasks, wideGraph), p},
	}
	if slices.ContainsFunc(v.Tasks, func(t task.Task) bool { return t.Landed() != "" }) {
		shown.ToUndo = p.toUndo(ctx, v.ID)
	}
	_, cannotAbandon := v.ToAbandon(actor, l.Team)
	proposed := len(v.Proposal().Tasks) > 0
	possible := map[task.Action]bool{
		task.Start: proposed, task.Drop: proposed, task.Undo: shown.ToUndo != nil,
		task.Abandon: cannotAbandon == nil && v.Stage() != plan.Proposed, // There, Drop does the same.
	}
	shown.Commands = slices.DeleteFunc(
		plan.Commands(),
		func(c plan.Command) bool { return !p.CanAct || !possible[c.Action] },
	)
	return shown, nil
}

// Most says the most that starting the plan may cost.
func (p *planPage) Most() string { return p.Proposal().Most(p.Page.board.ledger.Team) }

// toUndo returns the ids of the tasks whose work an undo of a task or a plan would revert, if it can be undone.
func (p *page) toUndo(ctx context.Context, id string) []string {
	u, err := plan.Undo(p.board.ledger.Records(ctx, p.board.catalog), p.board.Actor, id)
	if err != nil || !p.CanAct {
		return nil
	}
	return u.Undone
}
