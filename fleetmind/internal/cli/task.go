package cli

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"os"

	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/fleetmind/internal/ledger"
	"github.com/clawcrew/clawcrew/tools/bridge"
)

type taskCommands struct {
	Create   createCommand   `cmd:"" help:"Delegate a new task."`
	Get      getCommand      `cmd:"" help:"Show a task and its history."`
	List     listCommand     `cmd:"" help:"List open tasks, newest first."`
	Ack      ackCommand      `cmd:"" help:"Accept a delegated task, as its worker."`
	Ship     shipCommand     `cmd:"" help:"Ship an accepted task, as its worker."`
	Block    blockCommand    `cmd:"" help:"Say that a task cannot go on, as its worker."`
	Signoff  signoffCommand  `cmd:"" help:"Sign off a shipped task."`
	Merge    mergeCommand    `cmd:"" help:"Mark finished work as merged. This is final."`
	Unblock  unblockCommand  `cmd:"" help:"Give a blocked task back to its worker."`
	Rework   reworkCommand   `cmd:"" help:"Send shipped or signed-off work back to its worker."`
	Reassign reassignCommand `cmd:"" help:"Delegate an open task afresh."`
	Abandon  abandonCommand  `cmd:"" help:"Give up an open task. This is final."`
	Export   exportCommand   `cmd:"" help:"Write every task and receipt as JSON lines."`
	Import   importCommand   `cmd:"" help:"Add the records of an export."`
}

type createCommand struct {
	TaskID      string `name:"task-id" placeholder:"ID" help:"8 lowercase hex digits. Made up if not given."`
	Project     string `required:"" help:"The project."`
	Worker      string `required:"" help:"The worker to delegate to."`
	DelegatedBy string `required:"" placeholder:"NAME" help:"Who is delegating."`
	DOD         string `name:"dod" required:"" placeholder:"TEXT" help:"The definition of done."`
	Title       string `placeholder:"TEXT" help:"A short title."`
	Description string `placeholder:"TEXT" help:"What to do."`
	Lifecycle   string `enum:"requires-human-signoff,shipped-is-done" default:"requires-human-signoff" help:"One of: ${enum}."`
	Tracker     string `placeholder:"URL" help:"A link to the issue tracker."`
	Thread      string `placeholder:"PERMALINK" help:"The Slack thread that receipts go to."`
	EnvelopeTS  string `name:"envelope-ts" placeholder:"TS" help:"The time of the Slack message that delegated it."`
	Requestor   string `placeholder:"NAME" help:"The person who asked for the work."`
	output
}

func (c *createCommand) Run(ctx context.Context, cli *CLI, setup *bridge.Setup, console *bridge.Console) error {
	return cli.withLedger(setup, console, func(l *ledger.Ledger) error {
		t, created, err := l.Create(ctx, task.Draft{
			ID: c.TaskID, Project: c.Project, Worker: c.Worker, DelegatedBy: c.DelegatedBy, DefinitionOfDone: c.DOD,
			Title: c.Title, Description: c.Description, Lifecycle: task.Lifecycle(c.Lifecycle),
			Tracker: c.Tracker, Permalink: c.Thread, EnvelopeTS: c.EnvelopeTS, Requestor: c.Requestor,
		})
		if err != nil {
			return err
		}
		return c.print(console.Out, t.Record, t.Made(created)+"\n")
	})
}

type oneTask struct {
	TaskID string `name:"task-id" required:"" placeholder:"ID" help:"The task."`
	output
}

type getCommand struct{ oneTask }

func (c *getCommand) Run(ctx context.Context, cli *CLI, setup *bridge.Setup, console *bridge.Console) error {
	return cli.withLedger(setup, console, func(l *ledger.Ledger) error {
		t, err := l.Get(ctx, c.TaskID)
		if err != nil {
			return err
		}
		return c.print(console.Out, t.Record, t.Describe(math.MaxInt))
	})
}

type listCommand struct {
	Project string        `help:"Only this project's."`
	Worker  string        `help:"Only this worker's."`
	Status  []task.Status `enum:"delegated,accepted,shipped,signed_off,blocked,merged,abandoned" xor:"which" help:"Only those in these statuses: ${enum}."`
	All     bool          `xor:"which" help:"Merged and abandoned ones too."`
	Limit   uint16        `default:"100" help:"At most this many; 0 is all."`
	output
}

func (c *listCommand) Run(ctx context.Context, cli *CLI, setup *bridge.Setup, console *bridge.Console) error {
	q := ledger.Query{Statuses: c.Status, Project: c.Project, Worker: c.Worker}
	if c.All {
		q.Statuses = task.Statuses()
	}
	if c.Limit > 0 {
		q.Limit = int(c.Limit) + 1 // One more tells whether there are more.
	}
	return cli.withLedger(setup, console, func(l *ledger.Ledger) error {
		tasks, err := l.List(ctx, q)
		if err != nil {
			return err
		}
		if c.Limit > 0 && len(tasks) == q.Limit {
			tasks = tasks[:c.Limit]
			defer fmt.Fprintf(console.Err, "These are the newest %d; use --limit for more.\n", c.Limit)
		}
		if c.JSON {
			return c.print(console.Out, task.Briefs(tasks), "")
		}
		var rows [][]string
		for i := range tasks {
			t := &tasks[i]
			status := string(t.Status)
			if t.Stale(l.Now()) {
				status += " (stale)"
			}
			rows = append(rows, []string{t.ID, status, t.Worker, task.Age(t.DelegatedAt.Time(), l.Now()), t.Project, t.Headline(60)})
		}
		return table(console.Out, "No tasks.", []string{"TASK", "STATUS", "WORKER", "AGE", "PROJECT", "TITLE"}, rows)
	})
}

type mover struct {
	oneTask
	By string `placeholder:"NAME" help:"Your name, for the history."`
}

func (c *mover) move(ctx context.Context, cli *CLI, setup *bridge.Setup, console *bridge.Console, m task.Move) error {
	m.By = cmp.Or(c.By, m.Worker, "cli:"+cmp.Or(os.Getenv("USER"), os.Getenv("USERNAME"), "operator"))
	return cli.withLedger(setup, console, func(l *ledger.Ledger) error {
		t, err := l.Move(ctx, c.TaskID, m)
		if err != nil {
			return err
		}
		return c.print(console.Out, t.Record, t.Standing()+"\n")
	})
}

type asWorker struct {
	mover
	Worker string `required:"" help:"The task's worker."`
}

type why struct {
	Reason string `placeholder:"TEXT" help:"Why."`
}

type (
	ackCommand  struct{ asWorker }
	shipCommand struct {
		asWorker
		Summary string `placeholder:"TEXT" help:"What was done."`
	}
	blockCommand struct {
		asWorker
		why
	}
	signoffCommand struct{ mover }
	mergeCommand   struct{ mover }
	unblockCommand struct {
		mover
		Worker string `help:"Act as this worker, who must have the task."`
		why
	}
	reworkCommand struct {
		mover
		Reason string `required:"" placeholder:"TEXT" help:"What the worker must change."`
	}
	reassignCommand struct {
		mover
		Worker string `required:"" help:"The new worker."`
		why
	}
	abandonCommand struct {
		mover
		why
	}
)

func (c *ackCommand) Run(ctx context.Context, cli *CLI, setup *bridge.Setup, console *bridge.Console) error {
	return c.move(ctx, cli, setup, console, task.Move{Action: task.Ack, Worker: c.Worker})
}

func (c *shipCommand) Run(ctx context.Context, cli *CLI, setup *bridge.Setup, console *bridge.Console) error {
	return c.move(ctx, cli, setup, console, task.Move{Action: task.Ship, Worker: c.Worker, Note: c.Summary})
}

func (c *blockCommand) Run(ctx context.Context, cli *CLI, setup *bridge.Setup, console *bridge.Console) error {
	return c.move(ctx, cli, setup, console, task.Move{Action: task.Block, Worker: c.Worker, Note: c.Reason})
}

func (c *signoffCommand) Run(ctx context.Context, cli *CLI, setup *bridge.Setup, console *bridge.Console) error {
	return c.move(ctx, cli, setup, console, task.Move{Action: task.Signoff})
}

func (c *mergeCommand) Run(ctx context.Context, cli *CLI, setup *bridge.Setup, console *bridge.Console) error {
	return c.move(ctx, cli, setup, console, task.Move{Action: task.Merge})
}

func (c *unblockCommand) Run(ctx context.Context, cli *CLI, setup *bridge.Setup, console *bridge.Console) error {
	return c.move(ctx, cli, setup, console, task.Move{Action: task.Unblock, Worker: c.Worker, Note: c.Reason})
}

func (c *reworkCommand) Run(ctx context.Context, cli *CLI, setup *bridge.Setup, console *bridge.Console) error {
	return c.move(ctx, cli, setup, console, task.Move{Action: task.Rework, Note: c.Reason})
}

func (c *reassignCommand) Run(ctx context.Context, cli *CLI, setup *bridge.Setup, console *bridge.Console) error {
	return c.move(ctx, cli, setup, console, task.Move{Action: task.Reassign, To: c.Worker, Note: c.Reason})
}

func (c *abandonCommand) Run(ctx context.Context, cli *CLI, setup *bridge.Setup, console *bridge.Console) error {
	return c.move(ctx, cli, setup, console, task.Move{Action: task.Abandon, Note: c.Reason})
}
