package cli

import (
	"cmp"
	"context"

	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/fleetmind/internal/ledger"
	"github.com/clawcrew/clawcrew/tools/bridge"
)

type mover struct {
	oneTask
	By      string `placeholder:"NAME" help:"Your name, for the history."`
	Project string `help:"Not needed. FleetMind's own CLI takes it."`
}

func (c *mover) move(ctx context.Context, cli *CLI, setup *bridge.Setup, console *bridge.Console, m task.Move) error {
	if err := readDash(console.In, &m.Note); err != nil {
		return err
	}
	return cli.withLedger(setup, console, func(l *ledger.Ledger) error {
		t, err := l.Do(ctx, user(cmp.Or(c.By, m.Worker)), c.TaskID, m)
		if err != nil {
			return err
		}
		if m.Action == task.Reassign {
			warn(console, l.Team.WorkerDoubt(t.Worker))
		}
		return c.print(console.Out, t.Report(l.Now()), t.Standing()+"\n")
	})
}

type asWorker struct {
	mover
	Worker string `required:"" help:"The task's worker."`
}

type why struct {
	Reason string `placeholder:"TEXT" help:"Why."`
}

type budget struct {
	MaxTokens int64 `placeholder:"N" help:"The task's budget of tokens."`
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
		budget
	}
	answerCommand struct {
		mover
		Text string `required:"" placeholder:"TEXT" help:"What the worker should hear."`
		budget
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
	return c.move(ctx, cli, setup, console, task.Move{Action: task.Unblock, Worker: c.Worker, Note: c.Reason, MaxTokens: c.MaxTokens})
}

func (c *answerCommand) Run(ctx context.Context, cli *CLI, setup *bridge.Setup, console *bridge.Console) error {
	return c.move(ctx, cli, setup, console, task.Move{Action: task.Answer, Note: c.Text, MaxTokens: c.MaxTokens})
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
