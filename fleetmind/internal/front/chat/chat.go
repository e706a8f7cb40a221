// Package chat is /fleetmind: what a person can see and do from a phone, with no model in between.
package chat

import (
	"context"
	"fmt"
	"iter"
	"strings"

	"github.com/clawcrew/clawcrew/core/budget"
	words "github.com/clawcrew/clawcrew/core/chat"
	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/core/text"
	"github.com/clawcrew/clawcrew/fleetmind/internal/config/local"
	"github.com/clawcrew/clawcrew/fleetmind/internal/front/diffs"
	"github.com/clawcrew/clawcrew/fleetmind/internal/ledger"
)

const (
	// maxAnswer keeps an answer to a few messages, and maxField is one text's share of it.
	maxAnswer = 16_000
	maxField  = 4000
	maxDiff   = 7000
	// lately is how many of the newest tasks are searched for those that have just ended.
	lately = 500
)

// Commands answers /fleetmind.
type Commands struct {
	Ledger *ledger.Ledger
	Dir    local.Dir
	PerDay budget.Budget
	// Resumed is called when runs may start again.
	Resumed func()
	// Diffs shows changes. If it is nil, they are read from the repositories of the ledger's projects.
	Diffs Diffs
}

// Diffs shows the changes of tasks.
type Diffs interface {
	// SoFar returns up to limit bytes of a task's patch, shipped or not, and how many bytes it left out.
	SoFar(ctx context.Context, t *task.Task, limit int) (patch string, more int, err error)
	// InProgress reports whether SoFar shows the worker's folder, which nothing has checked.
	InProgress(t *task.Task) bool
}

func (c *Commands) diffs() Diffs {
	if c.Diffs == nil {
		return diffs.Reader{Ledger: c.Ledger}
	}
	return c.Diffs
}

// Answer answers one command. All of the answer is inert, refusals included, since they quote names.
func (c *Commands) Answer(ctx context.Context, from task.Actor, args string) string {
	answer, err := c.answer(ctx, from, args)
	if err != nil {
		answer = err.Error()
	}
	return text.Inert(answer, maxAnswer)
}

func (c *Commands) answer(ctx context.Context, from task.Actor, args string) (string, error) {
	verb, rest := words.Word(args)
	verb = strings.ToLower(verb) // Phones capitalise.
	id := strings.ToLower(rest)
	switch command := words.CommandFor(verb); {
	case verb == "":
		return c.Morning(ctx, func(t task.Task) task.Task { return t })
	case verb == "list":
		return words.List(func(in []task.Status) iter.Seq2[task.Task, error] {
			return c.Ledger.Each(ctx, ledger.Query{Statuses: in})
		}, rest, c.Ledger.Now())
	case namesPlan(verb, rest):
		return c.onPlan(ctx, from, verb, rest)
	case verb == string(task.Undo) && rest != "":
		undoing, err := c.Ledger.Undo(ctx, from, id)
		if err != nil {
			return "", err
		}
		return undoing.String(), nil
	case verb == "show" && rest != "":
		t, err := c.Ledger.Get(ctx, id)
		return t.DescribeTo(from, maxField, c.Ledger.Now()), err
	case verb == "diff" && rest != "":
		return c.diff(ctx, id)
	case (verb == "pause" || verb == "resume") && rest == "":
		defer c.Resumed()
		return c.Dir.SetPaused(from, verb == "pause")
	case rest != "" && command != nil:
		return c.move(ctx, from, command, rest)
	}
	return words.Usage(), nil
}

func (c *Commands) diff(ctx context.Context, id string) (string, error) {
	t, err := c.Ledger.Get(ctx, id)
	if err != nil {
		return "", err
	}
	patch, more, err := c.diffs().SoFar(ctx, &t, maxDiff)
	if err != nil {
		return "", err
	}
	about := "Work in progress, which nothing has checked."
	if !c.diffs().InProgress(&t) {
		about = t.Evidence().Account()
	} else if patch == "" {
		return "Its worker has changed nothing yet.", nil
	}
	// A look-alike keeps the patch from ending its own block.
	words := fmt.Sprintf("%s\n```diff\n%s\n```", about, strings.ReplaceAll(strings.TrimSpace(patch), "```", "ˋˋˋ"))
	if more > 0 {
		words += fmt.Sprintf(
			"\nIt goes on for %s: `openclaw fleetmind task diff --task-id %s` shows it all.",
			text.Count(more, "more byte"),
			t.ID,
		)
	}
	return words, nil
}

func (c *Commands) move(ctx context.Context, from task.Actor, command *task.Command, args string) (string, error) {
	if _, err := from.Admit(command.Action, false); err != nil {
		return "", err
	}
	requests, err := words.Requests(command, args, func(id string) *task.Task {
		if t, err := c.Ledger.Get(ctx, id); err == nil {
			return &t
		}
		return nil
	})
	var answers []string
	for _, r := range requests {
		if t, err := c.Ledger.Do(ctx, from, r.ID, r.Move); err != nil {
			answers = append(answers, err.Error())
		} else {
			answers = append(answers, strings.TrimSpace(c.Ledger.Reply(&t, r.Move)+" "+r.Hint))
		}
	}
	return strings.Join(answers, "\n"), err
}

// Morning is the view for someone who has been away. shown gives each task as they may read it.
func (c *Commands) Morning(ctx context.Context, shown func(task.Task) task.Task) (string, error) {
	ended, err := c.Ledger.List(ctx, ledger.Query{Statuses: []task.Status{task.Merged, task.Abandoned}, Limit: lately})
	if err != nil {
		return "", err
	}
	plans, err := c.Ledger.InPull(ctx, lately)
	if err != nil {
		return "", err
	}
	for i := range ended {
		ended[i] = shown(ended[i])
	}
	open := func(yield func(task.Task, error) bool) {
		c.Ledger.Each(ctx, ledger.Query{})(func(t task.Task, err error) bool { return yield(shown(t), err) })
	}
	spending, unknown := c.Dir.Spending()
	now := c.Ledger.Now()
	return words.Morning(
		open,
		ended,
		plans,
		words.Gateway{Paused: c.Dir.Paused(), Today: spending.On(now), Unknown: unknown, PerDay: c.PerDay},
		now,
	)
}
