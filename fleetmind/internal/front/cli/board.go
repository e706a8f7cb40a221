package cli

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"net/http"
	"strings"
	"time"

	"github.com/clawcrew/clawcrew/fleetmind/internal/config/local"
	"github.com/clawcrew/clawcrew/fleetmind/internal/front/board"
	"github.com/clawcrew/clawcrew/fleetmind/internal/front/diffs"
	"github.com/clawcrew/clawcrew/fleetmind/internal/ledger"
	"github.com/clawcrew/clawcrew/fleetmind/internal/project"
	"github.com/clawcrew/clawcrew/tools/bridge"
)

type boardCommand struct {
	Port uint16 `default:"18700" help:"The port on 127.0.0.1. With 0, any free one."`
}

func (c *boardCommand) Run(ctx context.Context, cli *CLI, setup *bridge.Setup, console *bridge.Console) error {
	cfg, err := cli.config(setup)
	if err != nil {
		return err
	}
	options := board.Options{
		Dir:          local.In(setup.StateDir),
		PerDay:       cfg.PerDay(),
		Unconfined:   cfg.Unconfined(),
		OpenNetwork:  cfg.WithOpenNetwork(),
		PassedValues: map[string][]string{},
		Actor:        user(""),
		Secret:       rand.Text(),
	}
	for name, p := range cfg.Projects {
		options.PassedValues[name] = project.PassedValues(p.PassEnv)
	}
	options.Actor.Name = strings.Replace(options.Actor.Name, "cli:", "board:", 1)
	rights := "Whoever has that link can read the board. It is read-only, since an agent's shell started it."
	if options.Actor.Person() {
		rights = "Whoever has that link can read the board and act as you. Without the part after #, it shows nothing."
	}
	return cli.withLedger(setup, console, func(l *ledger.Ledger) error {
		listener, err := net.Listen("tcp", fmt.Sprint("127.0.0.1:", c.Port))
		if err != nil {
			return fmt.Errorf("%w; choose another with --port", err)
		}
		options.Diffs = diffs.Reader{Ledger: l}
		server := &http.Server{Handler: board.New(l, options), ReadHeaderTimeout: 10 * time.Second}
		stopWatching := context.AfterFunc(ctx, func() { _ = server.Close() })
		defer stopWatching()
		link := fmt.Sprintf("http://%s/#secret=%s", listener.Addr(), options.Secret)
		fmt.Fprintf(console.Out, "The board is at %s until you press Ctrl-C.\n", link)
		fmt.Fprintln(console.Out, rights)
		if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			return err
		}
		return nil
	})
}
