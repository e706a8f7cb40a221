package board

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/fleetmind/internal/config/local"
	"github.com/clawcrew/clawcrew/fleetmind/internal/ledger"
)

// The overview shows the start of each list, and a list's own page shows pageSize.
const (
	needsSize  = 12
	columnSize = 8
	stuckSize  = 4
	pageSize   = 50
)

type overview struct {
	Needs *list
	// Stuck is the first few of StuckCount receipts.
	Stuck      []task.Receipt
	StuckCount int
	// Stages are those that have tasks.
	Stages   []*list
	Spending spending
}

// list is one page of some tasks.
type list struct {
	Name          string
	Cards         []card
	Offset, Total int
}

// Last is the place in the list of this page's last task.
func (l *list) Last() int { return l.Offset + len(l.Cards) }

func (p *page) overview(ctx context.Context) (*overview, error) {
	catalog := p.board.catalog
	o := &overview{Spending: p.spending()}
	// In a large ledger, the two counts take most of a page's time.
	var stuck errgroup.Group
	stuck.Go(func() (err error) {
		o.Stuck, o.StuckCount, err = catalog.Stuck(ctx, p.Project, p.now, stuckSize)
		return err
	})
	counts, err := catalog.Count(ctx, p.Project, p.now)
	if err := cmp.Or(err, stuck.Wait()); err != nil {
		return nil, err
	}
	if p.Malformed, err = catalog.Malformed(ctx, columnSize); err != nil {
		return nil, err
	}
	if o.Needs, err = p.list(ctx, needsYou, counts, ledger.Page{Limit: needsSize}); err != nil {
		return nil, err
	}
	for _, stage := range task.Stages() {
		if counts[stage].All == 0 {
			continue
		}
		column, err := p.list(ctx, string(stage), counts, ledger.Page{Limit: columnSize})
		if err != nil {
			return nil, err
		}
		o.Stages = append(o.Stages, column)
	}
	return o, nil
}

func (p *page) list(ctx context.Context, name string, counts map[task.Stage]ledger.StageCount, part ledger.Page) (l *list, err error) {
	l = &list{Name: name, Offset: part.Offset, Total: counts[task.Stage(name)].All}
	selection := ledger.Selection{Project: p.Project, Stages: []task.Stage{task.Stage(name)}}
	if name == needsYou {
		selection.Stages, selection.NeedPersonAt = nil, p.now
		for stage, count := range counts {
			// No move mends a task that did not land, so it would stay here for ever. It has its column.
			if count.NeedPerson > 0 && stage != task.StageNotLanded {
				selection.Stages, l.Total = append(selection.Stages, stage), l.Total+count.NeedPerson
			}
		}
	}
	l.Cards, err = p.cards(ctx, p.board.catalog.Select(ctx, selection, part))
	return l, err
}

func (p *page) part() ledger.Page {
	return ledger.Page{Offset: (p.Page - 1) * pageSize, Limit: pageSize}
}

func (p *page) stage(ctx context.Context) (*list, error) {
	counts, err := p.board.catalog.Count(ctx, p.Project, p.now)
	if err != nil {
		return nil, err
	}
	return p.list(ctx, p.Stage, counts, p.part())
}

func (p *page) search(ctx context.Context) (*list, error) {
	found, total, err := p.board.catalog.Search(ctx, p.Project, ledger.Words(p.Query), p.part())
	if err != nil {
		return nil, err
	}
	cards, err := p.cards(ctx, found)
	return &list{fmt.Sprintf("Found for “%s”", p.Query), cards, p.part().Offset, total}, err
}

// spending is what this gateway's runs have taken, the latest day first.
type spending struct {
	Days []day
	// Today is for all projects, as Limit is.
	Today task.Usage
	Limit task.Budget
	// Most is the most tokens of any of the Days.
	Most    int64
	Problem error
}

type day struct {
	Date     string
	Total    task.Usage
	Projects map[string]task.Usage
}

func (p *page) spending() spending {
	spent, err := p.board.Dir.Spending()
	s := spending{Today: spent.On(p.now), Limit: p.board.PerDay, Problem: err}
	for _, date := range slices.Backward(slices.Sorted(maps.Keys(spent.Days))) {
		d := day{Date: date, Projects: spent.Days[date]}
		maps.DeleteFunc(d.Projects, func(name string, _ task.Usage) bool { return p.Project != "" && name != p.Project })
		for _, usage := range d.Projects {
			d.Total = d.Total.Plus(usage)
		}
		if date == local.Day(p.now) {
			d.Date = "Today"
		}
		if len(d.Projects) > 0 {
			s.Days, s.Most = append(s.Days, d), max(s.Most, d.Total.Tokens)
		}
	}
	return s
}
