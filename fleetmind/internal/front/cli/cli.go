// Package cli is the command line: tasks, the outbox, the table and doctor.
// Whoever runs it counts as a person, unless it is an agent's shell.
package cli

import (
	"cmp"
	"errors"
	"os"

	"github.com/alecthomas/kong"

	"github.com/clawcrew/clawcrew/fleetmind/internal/front/command"

	"github.com/clawcrew/clawcrew/core/runtimes"
	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/fleetmind/internal/config"
	"github.com/clawcrew/clawcrew/fleetmind/internal/config/local"
	"github.com/clawcrew/clawcrew/fleetmind/internal/front/verify"
	"github.com/clawcrew/clawcrew/fleetmind/internal/ledger"
	"github.com/clawcrew/clawcrew/fleetmind/internal/wiring"
	"github.com/clawcrew/clawcrew/tools/bridge"
)

// CLI is the kong grammar. Its flags override the plugin's config, which the
// binary has only when the host runs it.
type CLI struct {
	TableName string   `name:"table" placeholder:"NAME" help:"Use this DynamoDB table, and not the SQLite ledger in the state folder."`
	Region    string   `placeholder:"REGION" help:"The table's region."`
	NATS      []string `name:"nats" placeholder:"URL" help:"Publish events to this NATS server."`
	Prefix    string   `name:"subject-prefix" default:"fleetmind" help:"The start of every subject, with --nats."`
	NATSCreds string   `name:"nats-creds" placeholder:"FILE" help:"A credentials file, with --nats."`

	Setup  setupCommand   `cmd:"" help:"Make this gateway a team that works on a git repository. With no flags, on a terminal, it asks."`
	Verify verify.Command `cmd:"" help:"Judge a change in any git repository, as the team's checks would. It needs no gateway."`
	Plan   planCommands   `cmd:"" help:"Create, read, start and undo plans."`
	Task   taskCommands   `cmd:"" help:"Create, read and move tasks."`
	// Plugins has the commands of the gateway and of a project, such as status and pause.
	kong.Plugins
	Outbox outboxCommands `cmd:"" help:"See and retry receipts."`
	Ledger ledgerCommands `cmd:"" help:"List, take and restore snapshots of the SQLite ledger."`
	Table  tableCommands  `cmd:"" help:"Set up DynamoDB."`
	Board  boardCommand   `cmd:"" help:"Serve the page where you review, decide and search, on this machine alone."`
	Doctor doctorCommand  `cmd:"" help:"Check the set-up, say how to mend it, and mend its settings with --fix."`
}

// New returns the grammar of a plugin. tools says which tools a config opens to which agent.
func New(info bridge.Info, tools func(*config.Config) map[string][]bridge.ToolSpec) *CLI {
	return &CLI{
		Plugins: sharedCommands(command.Gateway, command.Project),
		Plan:    planCommands{Plugins: sharedCommands(command.Plan)},
		Task:    taskCommands{Plugins: sharedCommands(command.Task), Moves: moveCommands()},
		Doctor:  doctorCommand{info: info, tools: tools},
	}
}

func (c *CLI) config(setup *bridge.Setup) (*config.Config, error) {
	cfg, err := config.Read(setup)
	if err != nil {
		return nil, err
	}
	cfg.TableName = cmp.Or(c.TableName, cfg.TableName)
	cfg.AWSRegion = cmp.Or(c.Region, cfg.AWSRegion)
	if c.Region != "" && cfg.TableName == "" {
		return nil, errors.New("--region needs --table")
	}
	if len(c.NATS) > 0 {
		nats := config.NATS{Servers: c.NATS, Prefix: c.Prefix, CredsFile: c.NATSCreds}
		cfg.PM = &config.PMService{NATS: nats}
		if cfg.Worker != nil {
			cfg.Worker.NATS = nats
		}
	}
	return cfg, wiring.Check(cfg)
}

// withLedger does some work on the ledger that the flags and the config name.
func (c *CLI) withLedger(setup *bridge.Setup, console *bridge.Console, work func(*ledger.Ledger) error) error {
	cfg, err := c.config(setup)
	if err != nil {
		return err
	}
	l, _ := wiring.Ledger(cfg, setup.StateDir, warnings(console))
	if len(setup.Config) == 0 { // Run alone, it keeps to the rules of the gateway that shares its state folder.
		running, err := local.In(setup.StateDir).Running()
		if err != nil {
			return err
		}
		l.Team = running.Team
	}
	err = work(l)
	snapshotAfterWrite(l) // Work that has failed may still have written something.
	closeErr := l.Close()
	if err != nil {
		return err
	}
	return closeErr
}

// user returns whoever runs the command, under a name of their choice or else their login.
func user(name string) task.Actor {
	login := cmp.Or(os.Getenv("USER"), os.Getenv("USERNAME"), "operator")
	actor := task.Actor{Name: cmp.Or(name, "cli:"+login), Roles: []task.Role{task.AsOperator}}
	if runtimes.IsAgentShell(os.Getenv) {
		actor.Roles = []task.Role{task.AsShell}
	}
	return actor
}

// readable keeps the words of a forge from an agent's shell.
func readable[T interface{ Screened() T }](record T) T {
	if user("").Person() {
		return record
	}
	return record.Screened()
}
