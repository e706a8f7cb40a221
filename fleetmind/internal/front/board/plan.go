package board

import (
	"context"

	"github.com/clawcrew/clawcrew/core/plan"
	"github.com/clawcrew/clawcrew/fleetmind/internal/front/command"
)

// planPage is a plan's own page.
type planPage struct {
	plan.View
	Page         *page
	Narrow, Wide *graph
	Offers       []offer
}

// plan may take its tasks from the cache, since Start and Drop name the proposal that was seen.
func (p *page) plan(ctx context.Context) (*planPage, error) {
	records := p.board.ledger.Records(ctx, p.board.catalog)
	v, err := plan.Read(records, p.PlanID)
	if err != nil {
		return nil, err
	}
	return &planPage{
		View:   v,
		Page:   p,
		Narrow: drawGraph(p, v.Tasks, narrowGraph),
		Wide:   drawGraph(p, v.Tasks, wideGraph),
		Offers: p.board.offers(command.Plan, v.ID, command.Page{Records: records, Plan: &v}),
	}, nil
}

// Most says the most that starting the plan may cost.
func (p *planPage) Most() string { return p.Proposal().Most(p.Page.board.ledger.Team) }
