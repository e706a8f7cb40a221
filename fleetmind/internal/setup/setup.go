// Package setup turns a gateway with one agent and a chat into a team that works
// on a repository. It changes the config only through the host's own command.
package setup

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/clawcrew/clawcrew/core/text"
	"github.com/clawcrew/clawcrew/fleetmind/internal/config"
	"github.com/clawcrew/clawcrew/fleetmind/internal/config/local"
	"github.com/clawcrew/clawcrew/tools/bridge"
)

// Options are the command's flags.
type Options struct {
	Repo   string   `default:"." type:"path" placeholder:"DIR" help:"The top folder of the git repository. Without it, this folder."`
	Checks []string `name:"check" sep:"none" placeholder:"CMD" help:"A command that must pass before work lands, in place of those proposed. Repeat it for more."`
	Setup  []string `sep:"none" placeholder:"CMD" help:"A command that readies a copy of the repository, in place of those proposed. Repeat it for more. An empty one means none."`
	AccessFlags
	Workers         *int     `placeholder:"N" help:"How many workers the team has. A new team gets 2."`
	Approvers       []string `name:"approver" placeholder:"CHANNEL:ID" help:"A person who signs work off from a chat, such as telegram:123456."`
	Branch          string   `placeholder:"NAME" help:"The branch that work lands on. Without it, the one that is checked out; another follows that one."`
	Remote          string   `placeholder:"NAME" help:"The remote whose branch counts. Work lands by a push to it."`
	PullRequests    string   `placeholder:"FORGE" help:"Make each plan a pull request, on github or gitea. The token is in GITHUB_TOKEN or GITEA_TOKEN."`
	ForgeURL        string   `name:"forge-url" placeholder:"URL" help:"The address of the forge's API, if that does not follow from the remote's."`
	IssueLabel      string   `placeholder:"LABEL" help:"Have each issue planned that a maintainer gives this label."`
	ApprovePlans    *bool    `negatable:"" help:"Start nothing of a plan until a person presses Start."`
	AutoMerge       *bool    `negatable:"" help:"Land work that passes its checks and its review, with no sign-off."`
	Project         string   `placeholder:"NAME" help:"The project's name. Without it, the folder's."`
	PM              string   `name:"pm" placeholder:"AGENT" help:"The agent that plans the work. Without it, the one that answers the approver's chat."`
	MaxCost         float64  `placeholder:"DOLLARS" help:"The budget of each task. A new project gets 15, if its models' prices are known."`
	MaxPlanCost     float64  `placeholder:"DOLLARS" help:"The budget of each plan: likewise 75."`
	MaxCostPerDay   float64  `placeholder:"DOLLARS" help:"The budget of each day: likewise 150."`
	MaxTokens       int64    `placeholder:"N" help:"The budget of each task. With no prices, a new project gets 20000000."`
	MaxTokensPerDay int64    `placeholder:"N" help:"The budget of each day: likewise 200000000."`
	Remove          bool     `help:"Take away what setup has added, and the tasks' folders. The ledger stays, and so does work that has not landed."`
	Yes             bool     `short:"y" help:"Do not ask first."`

	// Interview is no flag. It has setup ask for what the flags would say.
	Interview bool `kong:"-"`
}

// Run tries the project's checks, lists what the config lacks, asks, and has the host write it.
// With Remove, it takes all that away again.
func Run(
	ctx context.Context,
	o *Options,
	g *Gateway,
	have *config.Config,
	dir local.Dir,
	console *bridge.Console,
) error {
	out := console.Out
	p := &planner{Options: o, gateway: g, have: have, dir: dir, out: out, answers: bufio.NewReader(console.In)}
	if o.Remove {
		return p.remove(ctx)
	}
	if o.Interview {
		if err := p.interview(ctx); err != nil {
			return fmt.Errorf("%w\nNothing was changed", err)
		}
	}
	if err := p.plan(ctx); err != nil {
		return fmt.Errorf("%w\nNothing was changed", err)
	}
	withdrawal, withdrawn := undoing(p.settings(), p.kept)
	if len(p.changes)+len(withdrawn) == 0 {
		fmt.Fprintf(out, "The team already works on %s. Nothing was changed.\n", p.name)
		return nil
	}
	if len(withdrawn) > 0 {
		const heading = "This will take away what setup has added for a runtime that the agent has left:"
		fmt.Fprintf(out, "\n%s\n  %s\n", heading, strings.Join(withdrawn, "\n  "))
	}
	p.list(out)
	if err := p.confirm(ctx); err != nil {
		return err
	}
	if p.branchFrom != nil {
		if err := p.branchFrom.AddBranch(ctx, o.Branch); err != nil {
			return err
		}
	}
	fmt.Fprintln(out, "Writing the config.")
	if err := p.write(ctx, withdrawal); err != nil {
		return err
	}
	fmt.Fprintf(out, "\nThe team is set up: %s plans the work for %s.\n", p.pm, strings.Join(p.workers, ", "))
	fmt.Fprintf(out, "Run `openclaw fleetmind doctor`, then ask in your chat for a change to %s.\n", p.name)
	return nil
}

// write has the host take away the withdrawn grants, and then make the changes. The host has no one command
// for both. If the second fails, another run finds just the changes still to make.
func (p *planner) write(ctx context.Context, withdrawal object) error {
	if len(withdrawal) > 0 {
		if err := p.gateway.patch(ctx, withdrawal, p.out); err != nil {
			return err
		}
		if err := p.dir.NoteSettings(p.notes); err != nil {
			return fmt.Errorf("note what has been taken away: %w", err)
		}
	}
	if len(p.changes) == 0 {
		return nil
	}
	if err := p.gateway.write(ctx, p.changes, p.out); err != nil {
		return err
	}
	if err := p.noteChanges(); err != nil {
		return fmt.Errorf("the team is set up, but --remove will not know of these changes: %w", err)
	}
	return nil
}

// list shows the person every change, before they are asked.
func (p *planner) list(out io.Writer) {
	if len(p.changes) > 0 {
		fmt.Fprintf(out, "\nThis will set, in OpenClaw's config (… is %s):\n", pluginEntry)
	}
	for i, c := range p.changes {
		if i == 0 || p.changes[i-1].topic != c.topic {
			fmt.Fprintln(out, c.topic)
		}
		fmt.Fprintf(out, "  %s = %s\n", strings.Replace(c.Path, pluginEntry+".", "…", 1), text.JSON(c.Value, ""))
	}
	if p.branchFrom != nil {
		fmt.Fprintf(out, "It will make the branch %s in your repository, from %s.\n", p.Branch, p.branchFrom.Branch)
	}
	if len(p.added) > 0 {
		fmt.Fprintln(out, p.workersReach())
		if agents := p.gateway.AgentIDs(); len(agents) == 1 {
			const format = "OpenClaw adds the settings that keep %s the default agent, with its workspace.\n"
			fmt.Fprintf(out, format, agents[0])
		}
	}
	fmt.Fprintln(out, "OpenClaw keeps a backup of its config, and drops any comments when it writes.")
}

func (p *planner) workersReach() string {
	switch {
	case p.unconfined:
		return "Workers get a shell on this machine, with all of your access."
	case p.openNetwork:
		return "Workers get a shell that is kept to their task's folder. They can reach every host, and this machine's ports."
	}
	return "Workers get a shell that is kept to their task's folder, the usual package registries, and the hosts that you allow."
}

func (p *planner) confirm(ctx context.Context) error {
	if p.Yes {
		return nil
	}
	agreed := p.ask(ctx, "Go ahead?")
	if !agreed {
		return errors.New("nothing was changed; answer y, or pass --yes")
	}
	return nil
}
