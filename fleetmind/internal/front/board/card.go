package board

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"

	"github.com/clawcrew/clawcrew/core/budget"
	"github.com/clawcrew/clawcrew/core/network"
	"github.com/clawcrew/clawcrew/core/plan"
	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/fleetmind/internal/ledger"
)

// card is a task, as this page shows it.
type card struct {
	*task.Task
	task.View
	Page *page
	// Stage is the task's. Task and View each have one, so templates could not name either without this field.
	Stage task.Stage
	// Awaited are the first few tasks that it still waits for, and MoreAwaited counts those not looked at.
	Awaited     []card
	MoreAwaited int
	// PlanVersion is the DecisionVersion of its plan, if it is the plan's budget that has stopped the task.
	PlanVersion string
}

func (p *page) card(t task.Task) card {
	c := card{Task: &t, View: t.View(p.now), Page: p, Stage: t.Stage()}
	if c.Need == task.NeedsStart {
		c.Reason = "Its plan waits for you to start it."
	}
	return c
}

// AskKey identifies what the task asks of a person now, so that the page notices when that changes.
func (c card) AskKey() string { return fmt.Sprint(c.Need, " ", c.DecisionVersion()) }

// History returns the task's history, with each action as a person knows it.
func (c card) History() []task.Entry {
	entries := slices.Clone(c.Task.History)
	for i := range entries {
		entries[i].Action = entries[i].Named()
	}
	return entries
}

// Can reports whether the board can make a move on the task now.
func (c card) Can(action task.Action) bool {
	return c.Page.CanAct && slices.Contains(c.AllowedTo(c.Page.board.Actor, c.Page.now), action)
}

// commandForm is the form that a row of the table of commands gives.
type commandForm struct {
	task.Command
	Card card
}

// DiscardsWork reports whether the move would throw away work that is shipped.
func (f commandForm) DiscardsWork() bool {
	isShipped := f.Card.ShipID() != "" || f.Card.Change != nil
	return isShipped && (f.Edit || f.TakesNewWorker())
}

// withOwnForm lists the moves that have a form of their own in forms.html.
var withOwnForm = []task.Action{task.Signoff, task.Merge, task.Rework, task.Answer}

// Forms returns the forms of the other moves that can be made now. If any actions are given, it keeps to those.
func (c card) Forms(only ...task.Action) (forms []commandForm) {
	for _, move := range task.Commands(task.AsOperator) {
		wanted := len(only) == 0 || slices.Contains(only, move.Action)
		if wanted && !slices.Contains(withOwnForm, move.Action) && c.Can(move.Action) {
			forms = append(forms, commandForm{Command: move, Card: c})
		}
	}
	return forms
}

// Refusal says which hosts may be what the task has stopped for.
func (c card) Refusal() string {
	return "The network was closed to " + network.List(c.HostsToAllow()) + "."
}

// Budget returns what the task may take.
func (c card) Budget() budget.Budget { return c.Page.board.ledger.Team.Budget(c.Task) }

// cards takes the tasks of a list, and notes the records that cannot be read.
func (p *page) cards(ctx context.Context, tasks iter.Seq2[task.Task, error]) (cards []card, err error) {
	for t, err := range tasks {
		if malformed, ok := errors.AsType[*ledger.Malformed](err); ok {
			p.noteMalformed(malformed)
			continue
		}
		if err != nil {
			return nil, err
		}
		cards = append(cards, p.card(t))
	}
	for i := range cards {
		if err := p.findAwaited(ctx, &cards[i]); err != nil {
			return nil, err
		}
	}
	return cards, nil
}

func (p *page) noteMalformed(m *ledger.Malformed) {
	if !slices.ContainsFunc(p.Malformed, func(known *ledger.Malformed) bool { return known.Key == m.Key }) {
		p.Malformed = append(p.Malformed, m)
	}
}

// findAwaited fills in what a task waits for: other tasks, or a higher budget for its plan.
func (p *page) findAwaited(ctx context.Context, c *card) error {
	const few = 4
	if c.BlockCause() == task.ByBudget && c.Overspent().Plan {
		return p.findPlanVersion(ctx, c)
	}
	if !c.Waiting() {
		return nil
	}
	for i, id := range c.After {
		if len(c.Awaited) == few {
			c.MoreAwaited = len(c.After) - i
			break
		}
		t, err := p.board.catalog.Task(ctx, id)
		if err != nil && !ledger.Final(err) { // One that is gone or malformed is left out.
			return err
		}
		if err == nil && !t.Finished() {
			c.Awaited = append(c.Awaited, p.card(t))
		}
	}
	return nil
}

func (p *page) findPlanVersion(ctx context.Context, c *card) error {
	v, err := plan.Read(p.board.ledger.Records(ctx, p.board.catalog), c.Plan)
	if ledger.Final(err) { // A plan that is gone or malformed takes no new budget.
		return nil
	}
	if err != nil {
		return err
	}
	c.PlanVersion = v.DecisionVersion()
	return nil
}
