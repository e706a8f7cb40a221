// Package chat is /fleetmind: what a person can see and do from a phone, with no model in between.
package chat

import (
	"context"
	"strings"

	"github.com/clawcrew/clawcrew/core/budget"
	"github.com/clawcrew/clawcrew/core/chat"
	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/core/text"
	"github.com/clawcrew/clawcrew/fleetmind/internal/config/local"
	"github.com/clawcrew/clawcrew/fleetmind/internal/front/command"
	"github.com/clawcrew/clawcrew/fleetmind/internal/front/diffs"
	"github.com/clawcrew/clawcrew/fleetmind/internal/ledger"
	"github.com/clawcrew/clawcrew/fleetmind/internal/project"
)

// maxAnswer keeps an answer to a few messages.
const maxAnswer = 16_000

// Commands answers /fleetmind.
type Commands struct {
	Ledger *ledger.Ledger
	Dir    local.Dir
	PerDay budget.Budget
	// Projects are those that have a repository.
	Projects map[string]*project.Project
	// Resumed is called after a pause or a resume.
	Resumed func()
	// Diffs shows changes. If it is nil, they are read from the repositories of the ledger's projects.
	Diffs command.Diffs
}

// Unslashed returns the arguments of a message that is the command, typed without its slash.
// Slack has no other way until its app is changed.
func Unslashed(message string) (args string, isCommand bool) {
	args, addressed := chat.Addressed(message)
	verb, _ := chat.Verb(args)
	return args, addressed && (verb == "help" || command.IsVerb(verb))
}

// Answer answers one command. All of the answer is inert, refusals included, since they quote names.
func (c *Commands) Answer(ctx context.Context, from task.Actor, typed string) string {
	answer, err := c.answer(ctx, from, typed)
	if err != nil {
		answer = err.Error()
	}
	return inert(answer)
}

func inert(answer string) string {
	answer, _ = text.LiftFences(text.Head(answer, maxAnswer))
	return text.Inert(answer, len(answer))
}

func (c *Commands) answer(ctx context.Context, from task.Actor, typed string) (string, error) {
	if found, request := command.Parse(command.All(), typed); found != nil {
		request.By = from
		request.Via = command.Chat
		result, err := found.Run(ctx, c.env(), request)
		return result.Text, err
	}
	verb, args := chat.Verb(typed)
	if move := chat.CommandFor(verb); move != nil && args != "" {
		return c.move(ctx, from, move, args)
	}
	return command.Usage(), nil
}

func (c *Commands) env() *command.Env {
	env := &command.Env{Ledger: c.Ledger, Dir: c.Dir, PerDay: c.PerDay, Diffs: c.Diffs, PauseChanged: c.Resumed}
	env.Projects = c.Projects
	if env.Diffs == nil {
		env.Diffs = diffs.Reader{Ledger: c.Ledger}
	}
	return env
}

// move makes a move on each task that args name. A refusal for one leaves the others standing.
func (c *Commands) move(ctx context.Context, from task.Actor, move *task.Command, args string) (string, error) {
	if _, err := from.Admit(move.Action, false); err != nil {
		return "", err
	}
	find := func(id string) *task.Task {
		t, err := c.Ledger.Get(ctx, id)
		if err != nil {
			return nil // The move itself reports why.
		}
		return &t
	}
	requests, err := chat.Requests(move, args, find)
	if err != nil {
		return "", err
	}
	var answers []string
	for _, r := range requests {
		t, err := c.Ledger.Do(ctx, from, r.ID, r.Move)
		if err != nil {
			answers = append(answers, err.Error())
			continue
		}
		answers = append(answers, strings.TrimSpace(c.Ledger.Reply(&t, r.Move)+" "+r.Hint))
	}
	return strings.Join(answers, "\n"), nil
}
