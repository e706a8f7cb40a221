// Package verify is the command that puts any change of any repository before the judge.
// It needs no gateway, config or ledger.
package verify

import (
	"context"
	"errors"
	"fmt"
	"os/signal"
	"slices"
	"syscall"

	"github.com/clawcrew/clawcrew/core/proof"
	"github.com/clawcrew/clawcrew/fleetmind/internal/setup"
	"github.com/clawcrew/clawcrew/tools/bridge"
)

// Command is the command's arguments and flags.
type Command struct {
	Range     string   `arg:"" optional:"" name:"range" help:"BASE..HEAD. With BASE alone, the working tree against BASE; with neither, against the default branch."`
	Repo      string   `default:"." type:"path" placeholder:"DIR" help:"A folder of the git repository. Without it, this folder."`
	Checks    []string `name:"check" sep:"none" placeholder:"CMD" help:"A command that must pass, in place of those that the base's files suggest. Repeat it for more."`
	Setup     []string `sep:"none" placeholder:"CMD" help:"A command that readies a copy of the repository, in place of those suggested. Repeat it for more. An empty one means none."`
	NeedsTest bool     `help:"Fail a change unless a test fails without it."`
	Mutants   *int     `placeholder:"N" help:"How many small faults to put into the changed lines, to see whether the tests notice. Without it, 6, or 0 if the checks can reach anything real."`
	JSON      bool     `xor:"format" help:"Print JSON."`
	Markdown  bool     `xor:"format" help:"Print Markdown, for a pull request or a CI job's summary."`
	setup.AccessFlags
}

// Help is the long text of --help.
func (*Command) Help() string {
	return "The exit status is 0 if the change could land unasked, 1 if it would go back to its author, " +
		"2 if it needs a person, and 3 if it could not be judged."
}

var exitStatuses = map[proof.Verdict]bridge.ExitStatus{proof.Pass: 0, proof.Fail: 1, proof.Ask: 2}

// notJudged is the exit status when there is no verdict.
const notJudged bridge.ExitStatus = 3

// Run judges the change, and prints the report. It always returns a [bridge.ExitStatus].
func (c *Command) Run(ctx context.Context, host *bridge.Setup, console *bridge.Console) (status error) {
	// A closed terminal must not cut the clearing up short. Nor must the host, which follows a Ctrl-C with SIGTERM.
	ctx, stop := signal.NotifyContext(ctx, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	defer func() {
		if cause := recover(); cause != nil { // Go would exit with 2, which is a verdict.
			status = c.giveUp(fmt.Errorf("internal error: %v", cause), console)
		}
	}()

	found, err := c.judge(ctx, host, progressOn(console.Err))
	if ctx.Err() != nil {
		err = errors.New("it was interrupted")
	}
	if err != nil {
		return c.giveUp(err, console)
	}
	if _, err := fmt.Fprintln(console.Out, c.format(found)); err != nil {
		fmt.Fprintln(console.Err, "The report could not be written:", err)
		return notJudged
	}
	return exitStatuses[found.proof.Verdict()]
}

func (c *Command) format(r *report) string {
	switch {
	case c.JSON:
		return r.json().String()
	case c.Markdown:
		return r.markdown()
	default:
		return r.plain()
	}
}

// Refuse reports arguments that could not be parsed, in the format that they ask for.
func (*Command) Refuse(args []string, problem error, console *bridge.Console) error {
	given := func(flag string) bool { return slices.Contains(args, flag) || slices.Contains(args, flag+"=true") }
	asked := Command{JSON: given("--json"), Markdown: given("--markdown")}
	return asked.giveUp(problem, console)
}

// giveUp says why there is no verdict.
func (c *Command) giveUp(err error, console *bridge.Console) error {
	why := explain(err)
	if c.JSON {
		fmt.Fprintln(console.Out, why.json())
		return notJudged
	}
	if c.Markdown {
		fmt.Fprintln(console.Out, why.markdown())
	}
	fmt.Fprintln(console.Err, why.plain())
	return notJudged
}
