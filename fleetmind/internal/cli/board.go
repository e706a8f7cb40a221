package cli

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"time"

	"github.com/clawcrew/clawcrew/fleetmind/internal/board"
	"github.com/clawcrew/clawcrew/fleetmind/internal/ledger"
	"github.com/clawcrew/clawcrew/tools/bridge"
)

type boardCommand struct {
	Port uint16 `default:"18700" help:"The port on 127.0.0.1. With 0, any free one."`
}

func (c *boardCommand) Run(ctx context.Context, cli *CLI, setup *bridge.Setup, console *bridge.Console) error {
	return cli.withLedger(setup, console, func(l *ledger.Ledger) error {
		listener, err := net.Listen("tcp", fmt.Sprint("127.0.0.1:", c.Port))
		if err != nil {
			return fmt.Errorf("%w; choose another with --port", err)
		}
		server := &http.Server{Handler: board.New(l), ReadHeaderTimeout: 10 * time.Second}
		defer context.AfterFunc(ctx, func() { _ = server.Close() })()
		fmt.Fprintf(console.Out, "The board is at http://%s/ until you press Ctrl-C.\n", listener.Addr())
		if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			return err
		}
		return nil
	})
}
