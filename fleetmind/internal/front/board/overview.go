package board

import (
	"context"
	"maps"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/clawcrew/clawcrew/core/budget"
	"github.com/clawcrew/clawcrew/core/outbox"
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
	Stuck      []outbox.Receipt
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
	// Kinds counts each need, in a list of the tasks that need a person.
	Kinds []needCount
}

type needCount struct {
	Need  task.Need
	Count int
}

// Last returns the place in the list of this page's last task.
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
	counts, err := catalog.Count(ctx, p.scope(), p.now)
	stuckErr := stuck.Wait()
	if err != nil {
		return nil, err
	}
	if stuckErr != nil {
		return nil, stuckErr
	}
	p.Malformed, err = catalog.Malformed(ctx, columnSize)
	if err != nil {
		return nil, err
	}
	o.Needs, err = p.list(ctx, needsYou, counts, ledger.Page{Limit: needsSize})
	if err != nil {
		return nil, err
	}
	for _, stage := range task.Stages() {
		if counts.Stages[stage] == 0 {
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

// selection returns the tasks of the list with a name, or all of them for "".
func (p *page) selection(name string) ledger.Selection {
	switch {
	case name != needsYou:
		return ledger.Selection{Scope: p.scope(), Stage: task.Stage(name)}
	case p.Need != "":
		return ledger.Selection{Scope: p.scope(), Needs: []task.Need{p.Need}, Now: p.now}
	}
	return ledger.Selection{Scope: p.scope(), Needs: task.Needs(), Now: p.now}
}

func (p *page) list(ctx context.Context, name string, counts ledger.Counts, part ledger.Page) (l *list, err error) {
	selection := p.selection(name)
	l = &list{Name: name, Offset: part.Offset, Total: counts.Stages[selection.Stage]}
	for _, need := range selection.Needs {
		if n := counts.Needs[need]; n > 0 {
			l.Kinds = append(l.Kinds, needCount{Need: need, Count: n})
			l.Total += n
		}
	}
	l.Cards, err = p.cards(ctx, p.board.catalog.Select(ctx, selection, part))
	return l, err
}

func (p *page) part() ledger.Page {
	return ledger.Page{Offset: (p.Page - 1) * pageSize, Limit: pageSize}
}

func (p *page) stage(ctx context.Context) (*list, error) {
	counts, err := p.board.catalog.Count(ctx, p.scope(), p.now)
	if err != nil {
		return nil, err
	}
	return p.list(ctx, p.Stage, counts, p.part())
}

func (p *page) search(ctx context.Context) (*list, error) {
	found, total, err := p.board.catalog.Search(ctx, p.selection(p.Stage), ledger.Words(p.Query), p.part())
	if err != nil {
		return nil, err
	}
	cards, err := p.cards(ctx, found)
	return &list{Name: p.Stage, Cards: cards, Offset: p.part().Offset, Total: total}, err
}

// spending is what this gateway's runs have taken, the latest day first.
type spending struct {
	Days []day
	// Today is for all projects, as Limit is.
	Today budget.Usage
	Limit budget.Budget
	// Most is the most tokens of any of the Days.
	Most    int64
	Problem error
}

type day struct {
	Date     string
	Total    budget.Usage
	Projects map[string]budget.Usage
}

func (p *page) spending() spending {
	spent, err := p.board.Dir.Spending()
	s := spending{Today: spent.On(p.now), Limit: p.board.PerDay, Problem: err}
	isFilteredOut := func(project string, _ budget.Usage) bool { return p.Project != "" && project != p.Project }
	dates := slices.Sorted(maps.Keys(spent.Days))
	for _, date := range slices.Backward(dates) {
		d := day{Date: date, Projects: spent.Days[date]}
		maps.DeleteFunc(d.Projects, isFilteredOut)
		for _, usage := range d.Projects {
			d.Total = d.Total.Plus(usage)
		}
		if date == local.Day(p.now) {
			d.Date = "Today"
		}
		if len(d.Projects) > 0 {
			s.Days = append(s.Days, d)
			s.Most = max(s.Most, d.Total.Tokens)
		}
	}
	return s
}
