package cli

import (
	"context"
	"errors"
	"os"
	"slices"

	"github.com/mattn/go-isatty"

	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/fleetmind/internal/config"
	"github.com/clawcrew/clawcrew/fleetmind/internal/config/local"
	"github.com/clawcrew/clawcrew/fleetmind/internal/setup"
	"github.com/clawcrew/clawcrew/tools/bridge"
)

type setupCommand struct{ setup.Options }

func (c *setupCommand) Run(ctx context.Context, host *bridge.Setup, console *bridge.Console) error {
	if slices.Contains(user("").Roles, task.AsShell) {
		return errors.New("setup says who signs work off and how it is checked, so it is not for an agent's shell; " +
			"run it in a terminal of your own")
	}
	gateway, err := setup.ReadGateway(host)
	if err != nil {
		return err
	}
	if gateway == nil {
		return errors.New("run alone, this command cannot see the gateway's config; run `openclaw fleetmind setup`")
	}
	cfg, err := config.Read(host)
	if err != nil {
		return err
	}
	hasNoFlags := len(host.Args) == 1
	c.Interview = hasNoFlags && isTerminal(console.In) && isTerminal(console.Out)
	return setup.Run(ctx, &c.Options, gateway, cfg, local.In(host.StateDir), console)
}

func isTerminal(stream any) bool {
	file, isFile := stream.(*os.File)
	return isFile && isatty.IsTerminal(file.Fd())
}
