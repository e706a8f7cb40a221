package board

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"

	"github.com/clawcrew/clawcrew/core/budget"
	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/fleetmind/internal/ledger"
)

// card is a task, as this page shows it.
type card struct {
	*task.Task
	task.View
	Page *page
	// Stage hides the two that are embedded.
	Stage task.Stage
	// Awaited are the first few tasks that it still waits for, and MoreAwaited counts those not looked at.
	Awaited     []card
	MoreAwaited int
}

func (p *page) card(t task.Task) card {
	c := card{Task: &t, View: t.View(p.now), Page: p, Stage: t.Stage()}
	if c.Need == task.NeedsStart {
		c.Reason = "Its plan waits for you to start it."
	}
	return c
}

// Asks tells what the task asks of a person now from anything else that it has asked or will.
func (c card) Asks() string { return fmt.Sprint(c.Need, " ", c.ShipID(), " ", c.QuestionID()) }

// Can reports whether the board can make a move on the task now.
func (c card) Can(action task.Action) bool {
	return c.Page.CanAct && slices.Contains(c.AllowedTo(c.Page.board.Actor, c.Page.now), action)
}

// commandForm is the form that a row of the table of commands gives.
type commandForm struct {
	task.Command
	Card card
}

// Forms are those of the commands that can be given now, and that have no form of their own in forms.html. Any actions narrow them.
func (c card) Forms(only ...task.Action) (forms []commandForm) {
	for _, command := range task.Commands(task.AsOperator) {
		own := slices.Contains([]task.Action{task.Signoff, task.Merge, task.Rework, task.Answer}, command.Action)
		if !own && (len(only) == 0 || slices.Contains(only, command.Action)) && c.Can(command.Action) {
			forms = append(forms, commandForm{command, c})
		}
	}
	return forms
}

// Budget is what the task may take.
func (c card) Budget() budget.Budget { return c.Page.board.ledger.Team.Budget(c.Task) }

// cards takes the tasks of a list, and notes the records that cannot be read.
func (p *page) cards(ctx context.Context, tasks iter.Seq2[task.Task, error]) (cards []card, err error) {
	for t, err := range tasks {
		if m, ok := errors.AsType[*ledger.Malformed](err); ok {
			if !slices.ContainsFunc(p.Malformed, func(known *ledger.Malformed) bool { return known.Key == m.Key }) {
				p.Malformed = append(p.Malformed, m)
			}
		} else if err != nil {
			return nil, err
		} else {
			cards = append(cards, p.card(t))
		}
	}
	for i := range cards {
		if err := p.findAwaited(ctx, &cards[i]); err != nil {
			return nil, err
		}
	}
	return cards, nil
}

func (p *page) findAwaited(ctx context.Context, c *card) error {
	const few = 4
	for i := 0; c.Waiting() && i < len(c.After); i++ {
		if len(c.Awaited) == few {
			c.MoreAwaited = len(c.After) - i
			break
		}
		switch t, err := p.board.catalog.Task(ctx, c.After[i]); {
		case err != nil && !ledger.Final(err):
			return err
		case err == nil && !t.Finished():
			c.Awaited = append(c.Awaited, p.card(t))
		}
	}
	return nil
}
