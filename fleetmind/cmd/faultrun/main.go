// Command faultrun shows that the ledger and its relays lose nothing while
// processes die and the services around them fail. It uses only loopback.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"

	"github.com/alecthomas/kong"

	"github.com/clawcrew/clawcrew/core/text"
	"github.com/clawcrew/clawcrew/fleetmind/testbed/faultrun"
	"github.com/clawcrew/clawcrew/tools/verify/sandbox"
)

type command struct {
	Store         []string `enum:"sqlite,dynamodb" default:"sqlite,dynamodb" help:"The stores to run on. DynamoDB is played by moto."`
	Tasks         int      `default:"500" help:"How many tasks."`
	Seed          uint64   `default:"1" help:"Fixes the choice of faults."`
	Unconditional bool     `help:"Make the conditional write unconditional, to see the run catch it."`
	Unchecked     bool     `help:"Land work with no checks, to see the run catch it."`
}

func (c command) Run() error {
	if c.Tasks < 1 {
		return errors.New("--tasks must be at least 1")
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	violations := 0
	for _, store := range c.Store {
		fmt.Printf("Running %s on %s.\n", text.Count(c.Tasks, "task"), store)
		report, err := faultrun.Run(ctx, faultrun.Options{
			Store:         store,
			Tasks:         c.Tasks,
			Seed:          c.Seed,
			Unconditional: c.Unconditional,
			Unchecked:     c.Unchecked,
			Progress:      c.showProgress,
		})
		if err != nil {
			return err
		}
		fmt.Println(report)
		violations += len(report.Violations)
	}
	if violations > 0 {
		return errors.New("a promise was broken")
	}
	return nil
}

// showProgress prints a line for each twentieth of the tasks.
func (c command) showProgress(done int) {
	if done%max(c.Tasks/20, 1) == 0 {
		fmt.Fprintf(os.Stderr, "  %d of %d done\n", done, c.Tasks)
	}
}

func main() {
	sandbox.RunIfLauncher()
	faultrun.ServeRelay()
	parsed := kong.Parse(&command{})
	parsed.FatalIfErrorf(parsed.Run())
}
