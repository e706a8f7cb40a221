package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/clawcrew/clawcrew/core/outbox"
	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/core/text"
	"github.com/clawcrew/clawcrew/fleetmind/internal/ledger"
	"github.com/clawcrew/clawcrew/tools/bridge"
)

type outboxCommands struct {
	List  outboxList  `cmd:"" help:"List the receipts that are not yet delivered."`
	Retry outboxRetry `cmd:"" help:"Try again, now, the receipts that are set aside or backing off."`
}

type outboxList struct{ output }

var stateNames = map[outbox.State]string{
	outbox.Pending:    "pending",
	outbox.Delivering: "delivering",
	outbox.SetAside:   "set aside",
}

func (c *outboxList) Run(ctx context.Context, cli *CLI, setup *bridge.Setup, console *bridge.Console) error {
	return cli.withLedger(setup, console, func(l *ledger.Ledger) error {
		receipts, err := l.Outbox(ctx)
		if err != nil {
			return err
		}
		if c.JSON {
			return c.print(console.Out, receipts, "")
		}
		var rows [][]string
		for i := range receipts {
			r := &receipts[i]
			rows = append(rows, []string{
				r.TaskID,
				string(r.Event),
				r.Worker,
				stateNames[r.State()],
				text.Age(r.At.Time(), l.Now()),
				strconv.Itoa(r.Attempts),
				r.Problem,
			})
		}
		header := []string{"TASK", "EVENT", "WORKER", "STATE", "AGE", "TRIES", "PROBLEM"}
		return table(console.Out, "Every receipt is delivered.", header, rows)
	})
}

type outboxRetry struct {
	TaskID string `name:"task-id" placeholder:"ID" help:"Only this task's."`
	Thread string `placeholder:"PERMALINK" help:"First give that task this Slack thread, if it has no route."`
}

func (c *outboxRetry) Run(ctx context.Context, cli *CLI, setup *bridge.Setup, console *bridge.Console) error {
	if c.Thread != "" && c.TaskID == "" {
		return errors.New("--thread needs --task-id")
	}
	return cli.withLedger(setup, console, func(l *ledger.Ledger) error {
		if c.Thread != "" {
			if _, err := l.Update(ctx, c.TaskID, task.SetRoute(c.Thread)); err != nil {
				return err
			}
		}
		receipts, err := l.Outbox(ctx)
		if err != nil {
			return err
		}
		receipts = slices.DeleteFunc(receipts, func(r outbox.Receipt) bool {
			ofAnotherTask := c.TaskID != "" && r.TaskID != c.TaskID
			return ofAnotherTask || r.State() == outbox.Delivering
		})
		if len(receipts) == 0 && c.TaskID != "" {
			return fmt.Errorf("task %q has no receipt waiting; see `outbox list`", c.TaskID)
		}
		for _, r := range receipts {
			if _, err := l.UpdateReceipt(ctx, r, outbox.Receipt.Revived); err != nil {
				return err
			}
		}
		_, err = fmt.Fprintf(console.Out, "Receipts due at the next sweep: %d.\n", len(receipts))
		return err
	})
}
