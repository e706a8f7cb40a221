package command

import (
	"context"
	"iter"

	"github.com/clawcrew/clawcrew/core/chat"
	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/fleetmind/internal/ledger"
)

// list is for the chat. A terminal has `task list`, which takes more filters and prints a table.
var list = Command{
	Subject: Gateway,
	Help:    "List the open tasks, those that need you first.",
	Note:    task.Note{Name: "filter", Help: "A stage, a project or a worker."},
	Chat:    &InChat{Verb: "list", Usage: "list [stage, project or worker]"},
	Run: func(ctx context.Context, env *Env, r Request) (Result, error) {
		tasksIn := func(statuses []task.Status) iter.Seq2[task.Task, error] {
			return env.Ledger.Each(ctx, ledger.Query{Statuses: statuses})
		}
		rows, err := chat.List(tasksIn, r.Note, env.Ledger.Now())
		return Result{Text: rows}, err
	},
}
