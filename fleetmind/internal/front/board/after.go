package board

import (
	"cmp"
	"context"
	"slices"

	"github.com/clawcrew/clawcrew/core/plan"
	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/fleetmind/internal/ledger"
)

// afterField is the field in which a person chooses the tasks that one comes after.
type afterField struct {
	// ID is that of the field's element.
	ID    string
	After []string
	// Barred are the ids of those among the page's Choices that this field does not offer.
	Barred []string
	// Page is set if the field brings the page's Choices with it.
	Page *page
}

// Choices returns the tasks that this page's fields choose from.
func (p *page) Choices() []*task.Task {
	if p.choices == nil {
		p.choices = inRunOrder(p.related)
	}
	return p.choices
}

// NewAfterField returns the field for a new task.
func (p *page) NewAfterField() afterField { return afterField{ID: "new-after", Page: p} }

// AfterField returns the field for an edit. It offers no task that would make a circle, or that will never finish.
func (c card) AfterField() afterField {
	field := afterField{ID: "update-after-" + c.ID, After: c.After}
	if c.Page.Plan == nil { // A plan's page has its Choices once for all of its tasks.
		field.Page = c.Page
	}
	behind := map[string]bool{c.ID: true} // The task itself, and all that wait for it, however indirectly.
	for _, t := range c.Page.Choices() {
		if slices.ContainsFunc(t.After, func(id string) bool { return behind[id] }) {
			behind[t.ID] = true
		}
		isLost := t.Stage() == task.StageAbandoned || t.Stage() == task.StageUndone
		if (behind[t.ID] || isLost) && !slices.Contains(c.After, t.ID) {
			field.Barred = append(field.Barred, t.ID)
		}
	}
	return field
}

// inRunOrder returns first the tasks that wait for none of the others, then those that wait only for these, and so on.
func inRunOrder(tasks []task.Task) (ordered []*task.Task) {
	for _, level := range byDepth(plan.Links(tasks)) {
		for _, i := range level {
			ordered = append(ordered, &tasks[i])
		}
	}
	return ordered
}

// relate adds a task to those that the page's fields offer.
func (p *page) relate(t task.Task) {
	if p.findRelated(t.ID) == nil {
		p.related = append(p.related, t)
	}
}

func (p *page) findRelated(id string) *task.Task {
	for i := range p.related {
		if p.related[i].ID == id {
			return &p.related[i]
		}
	}
	return nil
}

// relateOpen offers the open tasks among those of a project that changed last. The project may be "", for all.
func (p *page) relateOpen(ctx context.Context, project string) error {
	var open []task.Task
	inProject := ledger.Selection{Scope: ledger.Scope{Project: project}}
	for t, err := range p.board.catalog.Select(ctx, inProject, ledger.Page{Limit: pageSize}) {
		if err != nil && !ledger.Final(err) { // One that is malformed is left out.
			return err
		}
		if err == nil && !t.Ended() {
			open = append(open, t)
		}
	}
	// In the order of their last change, they would move while someone chooses.
	slices.SortFunc(open, func(a, b task.Task) int {
		return cmp.Or(cmp.Compare(a.DelegatedAt, b.DelegatedAt), cmp.Compare(a.ID, b.ID))
	})
	for _, t := range open {
		p.relate(t)
	}
	return nil
}
