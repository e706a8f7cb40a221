package board

import (
	"context"
	"errors"
	"slices"

	"github.com/clawcrew/clawcrew/fleetmind/internal/front/command"

	"github.com/clawcrew/clawcrew/core/plan"
	"github.com/clawcrew/clawcrew/core/proof"
	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/core/text"
)

// review is a task's own page.
type review struct {
	card
	// Graph is nil for a task that stands alone.
	Graph       *graph
	PlanProblem error
	// Proof comes from the task's Evidence, and is nil until the checks have run.
	Proof *proof.Proof
	// Diff is the whole change, and Since what has changed since a ship was sent back.
	Diff, Since *diff
	Offers      []offer
}

func (p *page) review(ctx context.Context) (*review, error) {
	// A person decides by this page, so it never comes from the cache.
	t, err := p.board.ledger.Get(ctx, p.TaskID)
	if errors.Is(err, task.BadInput) {
		return nil, task.NotFound(text.Line(p.TaskID, 40))
	}
	if err != nil {
		return nil, err
	}
	p.board.remember(t)
	records := p.board.ledger.Records(ctx, p.board.catalog)
	r := &review{card: p.card(t)}
	r.Offers = p.board.offers(command.Task, t.ID, command.Page{Records: records, Task: &t})
	r.PlanProblem = r.loadNeighbours(ctx, records)
	if evidence := t.Evidence(); evidence != nil && evidence.Proof != nil {
		r.Proof = evidence.Proof
		r.Diff = p.board.diff(ctx, wholeChange, &t)
		shippedAgain := t.Change != nil && t.Previous != nil
		if shippedAgain && t.Open() {
			r.Since = p.board.diff(ctx, sinceRework, &t)
		}
	}
	return r, nil
}

// loadNeighbours draws the task among those of its plan, and finds the tasks that it waits for.
func (r *review) loadNeighbours(ctx context.Context, records plan.Records) error {
	around, err := plan.Around(records, *r.Task)
	if err != nil {
		return err
	}
	if len(around) > 1 {
		r.Graph = drawGraph(r.Page, around, narrowGraph)
	}
	if err := r.loadChoices(ctx, around); err != nil {
		return err
	}
	return r.Page.findAwaited(ctx, &r.card)
}

// loadChoices finds the tasks that an edit could have this one come after.
func (r *review) loadChoices(ctx context.Context, around []task.Task) error {
	if !r.Can(task.Update) {
		return nil
	}
	r.Page.related = slices.Clone(around)
	if r.Source != nil {
		return nil // Work from a forge builds on no other plan.
	}
	return r.Page.relateOpen(ctx, r.Project)
}

// Doubts returns the reasons for a person to look that are not about a file or a test.
// The page shows the others beside their files.
func (r *review) Doubts() []string {
	if r.Change == nil {
		return nil
	}
	return r.Change.Doubts()
}

// IsBack reports whether the task stands where it does because it was sent back, for its ReworkReason.
func (r *review) IsBack() bool {
	return r.Stage == task.StageWorking && r.Need == "" && r.Reason != "" && len(r.Conflicts()) == 0
}

// Running reports whether a worker or a reviewer may be at work on the task.
func (r *review) Running() bool { return r.Stage == task.StageWorking || r.Stage == task.StageReview }

// testGroup is the tests of which a proof says one thing.
type testGroup struct {
	Title string
	proof.Names
	Worrying bool
}

// Unnamed counts those that the record does not name.
func (g testGroup) Unnamed() int { return g.Count - len(g.First) }

// TestGroups returns those that have any tests.
func (r *review) TestGroups() []testGroup {
	var tests proof.Tests
	if r.Proof.Tests != nil {
		tests = *r.Proof.Tests
	}
	groups := []testGroup{
		{Title: "Lost", Names: tests.Lost, Worrying: true},
		{Title: "Flaky", Names: r.Proof.Flaky, Worrying: true},
		{Title: "New", Names: tests.New},
		{Title: "Failing without the change", Names: tests.Failing},
		{Title: "Not compiling without the change", Names: tests.Broken},
	}
	return slices.DeleteFunc(groups, func(g testGroup) bool { return g.Count == 0 })
}

// remember keeps the cache, if there is one, from showing tasks as they were before.
func (b *board) remember(tasks ...task.Task) {
	if b.cache == nil {
		return
	}
	for _, t := range tasks {
		b.cache.Put(t)
	}
}
