package board

import (
	"context"
	"errors"

	"github.com/clawcrew/clawcrew/core/patch"
	"github.com/clawcrew/clawcrew/core/plan"
	"github.com/clawcrew/clawcrew/core/task"
)

// maxDiff is how many bytes of a diff a page shows.
const maxDiff = 300 << 10

// review is a task's own page.
type review struct {
	card
	Plan *plan.Graph
	// Proof is that of the task's Evidence, if it has one.
	Proof *task.Proof
	Diff  []patch.File
	// DiffLeftOut counts bytes.
	DiffLeftOut              int
	DiffProblem, PlanProblem error
}

func (p *page) review(ctx context.Context) (*review, error) {
	// A person decides by this page, so it never comes from the cache.
	t, err := p.board.ledger.Get(ctx, p.TaskID)
	if errors.Is(err, task.BadInput) {
		return nil, task.NotFound(task.Line(p.TaskID, 40))
	} else if err != nil {
		return nil, err
	}
	p.board.remember(t)
	r := &review{card: p.card(t)}
	if r.Plan, r.PlanProblem = plan.Draw(p.board.ledger.Records(ctx, p.board.catalog), t); r.PlanProblem == nil {
		r.PlanProblem = p.findAwaited(ctx, &r.card)
	}
	if s := t.Evidence(); s != nil && s.Proof != nil {
		var text string
		text, r.DiffLeftOut, r.DiffProblem = p.board.ledger.Repository(t.Project).Diff(ctx, &t, maxDiff)
		r.Proof, r.Diff = s.Proof, patch.Parse(text)
	}
	return r, nil
}

// Flags returns the reasons why a person must look at a file.
func (r *review) Flags(path string) (reasons []string) {
	for _, flag := range r.Proof.Flags {
		if flag.Path == path {
			reasons = append(reasons, flag.Reason)
		}
	}
	return reasons
}

// remember keeps the cache, if there is one, from showing a task as it was before.
func (b *board) remember(t task.Task) {
	if b.cache != nil {
		b.cache.Put(t)
	}
}
