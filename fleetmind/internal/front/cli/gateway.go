package cli

import (
	"context"
	"fmt"

	"github.com/clawcrew/clawcrew/fleetmind/internal/config/local"
	"github.com/clawcrew/clawcrew/fleetmind/internal/front/chat"
	"github.com/clawcrew/clawcrew/fleetmind/internal/ledger"
	"github.com/clawcrew/clawcrew/tools/bridge"
)

type (
	statusCommand struct{}
	pauseCommand  struct{}
	resumeCommand struct{}
)

func (statusCommand) Run(ctx context.Context, cli *CLI, setup *bridge.Setup, console *bridge.Console) error {
	cfg, err := cli.config(setup)
	if err != nil {
		return err
	}
	return cli.withLedger(setup, console, func(l *ledger.Ledger) error {
		view, err := (&chat.Commands{Ledger: l, Dir: local.In(setup.StateDir), PerDay: cfg.PerDay()}).Morning(
			ctx,
			shown,
		)
		if err == nil {
			_, err = fmt.Fprintln(console.Out, view)
		}
		return err
	})
}

func (pauseCommand) Run(setup *bridge.Setup, console *bridge.Console) error {
	return setPaused(setup, console, true)
}

func (resumeCommand) Run(setup *bridge.Setup, console *bridge.Console) error {
	return setPaused(setup, console, false)
}

func setPaused(setup *bridge.Setup, console *bridge.Console, paused bool) error {
	outcome, err := local.In(setup.StateDir).SetPaused(user(""), paused)
	if err == nil {
		_, err = fmt.Fprintln(console.Out, outcome)
	}
	return err
}
