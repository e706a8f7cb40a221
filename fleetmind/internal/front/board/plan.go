package board

import (
	"context"
	"slices"

	"github.com/clawcrew/clawcrew/core/plan"
	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/fleetmind/internal/front/command"
	"github.com/clawcrew/clawcrew/fleetmind/internal/ledger"
)

// planPage is a plan's own page.
type planPage struct {
	plan.View
	Page         *page
	Narrow, Wide *graph
	Offers       []offer
	// Proposed are the tasks that wait for Start, in the order in which they would run.
	Proposed []card
}

// plan may take its tasks from the cache, since Start and Drop name the proposal that was seen.
func (p *page) plan(ctx context.Context) (*planPage, error) {
	records := p.board.ledger.Records(ctx, p.board.catalog)
	v, err := plan.Read(records, p.PlanID)
	if err != nil {
		return nil, err
	}
	proposed, err := p.proposed(ctx, &v)
	if err != nil {
		return nil, err
	}
	return &planPage{
		Proposed: proposed,
		View:     v,
		Page:     p,
		Narrow:   drawGraph(p, v.Tasks, narrowGraph),
		Wide:     drawGraph(p, v.Tasks, wideGraph),
		Offers:   p.board.offers(command.Plan, v.ID, command.Page{Records: records, Plan: &v}),
	}, nil
}

// proposed returns the cards of the tasks that wait for Start. It reads those of other plans that they wait for.
func (p *page) proposed(ctx context.Context, v *plan.View) (cards []card, err error) {
	p.related = slices.Clone(v.Tasks)
	for _, t := range inRunOrder(v.Tasks) {
		if !t.Unstarted() {
			continue
		}
		cards = append(cards, p.card(*t))
		for _, id := range t.After {
			if p.findRelated(id) != nil {
				continue
			}
			awaited, err := p.board.catalog.Task(ctx, id)
			if err == nil {
				p.relate(awaited)
			} else if !ledger.Final(err) { // One that is gone is named by its id alone.
				return nil, err
			}
		}
	}
	return cards, nil
}

// Awaited returns a task that a proposed one waits for, or nil if it is gone.
func (p *planPage) Awaited(id string) *task.Task { return p.Page.findRelated(id) }

// Most says the most that starting the plan may cost.
func (p *planPage) Most() string { return p.Proposal().Most(p.Page.board.ledger.Team) }
