package command

import (
	"context"
	"fmt"
	"math"
	"strings"

	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/core/text"
)

var diff = Command{
	Subject: Task,
	Help:    "Show a task's change in its repository, shipped or in progress.",
	Chat:    &InChat{Verb: "diff", Usage: "diff ID"},
	CLI:     &InCLI{Name: "diff"},
	Run: func(ctx context.Context, env *Env, r Request) (Result, error) {
		t, err := env.Ledger.Get(ctx, r.ID)
		if err != nil {
			return Result{}, err
		}
		if r.Via == Chat {
			return diffForChat(ctx, env.Diffs, &t)
		}
		if t.Source != nil && r.fromAgentShell() {
			const format = "task %s comes from a forge, and its change may repeat words from there, so it is not for an agent's shell"
			return Result{}, task.Refuse(task.NotAllowed, format, t.ID)
		}
		whole, _, err := env.Diffs.SoFar(ctx, &t, math.MaxInt32)
		return Result{Text: text.Printable(whole)}, err
	},
}

// Diffs shows the changes of tasks.
type Diffs interface {
	// SoFar returns up to limit bytes of a task's patch, shipped or not, and how many bytes it left out.
	SoFar(ctx context.Context, t *task.Task, limit int) (patch string, more int, err error)
	// InProgress reports whether SoFar shows the worker's folder, which nothing has checked.
	InProgress(t *task.Task) bool
}

// maxChatDiff is how many bytes of a patch a chat gets.
const maxChatDiff = 7000

func diffForChat(ctx context.Context, source Diffs, t *task.Task) (Result, error) {
	head, more, err := source.SoFar(ctx, t, maxChatDiff)
	if err != nil {
		return Result{}, err
	}
	var about string
	switch {
	case !source.InProgress(t):
		about = t.Evidence().Account()
	case head == "":
		return Result{Text: "Its worker has changed nothing yet."}, nil
	default:
		about = "Work in progress, which nothing has checked."
	}
	// A look-alike keeps the patch from ending its own block.
	head = strings.ReplaceAll(strings.TrimSpace(head), "```", "ˋˋˋ")
	answer := fmt.Sprintf("%s\n```diff\n%s\n```", about, head)
	if more > 0 {
		const format = "\nIt goes on for %s: `openclaw fleetmind task diff --task-id %s` shows it all."
		answer += fmt.Sprintf(format, text.Count(more, "more byte"), t.ID)
	}
	return Result{Text: answer}, nil
}
