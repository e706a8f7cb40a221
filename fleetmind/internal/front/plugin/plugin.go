// Package plugin declares the FleetMind delegation plugin: its tools, hooks and
// chat command, and how the two services reach the gateway.
package plugin

import (
	"context"

	"github.com/clawcrew/clawcrew/core/notice"
	"github.com/clawcrew/clawcrew/core/runtimes"
	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/fleetmind/internal/agent"
	"github.com/clawcrew/clawcrew/fleetmind/internal/config"
	"github.com/clawcrew/clawcrew/fleetmind/internal/config/local"
	"github.com/clawcrew/clawcrew/fleetmind/internal/engine"
	"github.com/clawcrew/clawcrew/fleetmind/internal/front/chat"
	"github.com/clawcrew/clawcrew/fleetmind/internal/front/cli"
	"github.com/clawcrew/clawcrew/fleetmind/internal/ledger"
	"github.com/clawcrew/clawcrew/fleetmind/internal/notify"
	"github.com/clawcrew/clawcrew/fleetmind/internal/project"
	"github.com/clawcrew/clawcrew/fleetmind/internal/wiring"
	"github.com/clawcrew/clawcrew/tools/bridge"
)

var info = bridge.Info{
	ID:           "fleetmind-delegation",
	Name:         "FleetMind Delegation",
	Version:      "0.3.0",
	Description:  "Tracks delegated tasks to sign-off, wakes their workers, and posts receipts.",
	Binary:       "fleetmind-delegation",
	Command:      "fleetmind",
	LiveConfig:   true,
	EditsResults: runtimes.EditingResults(),
	Databases:    []string{"fleetmind-delegation/ledger.sqlite"},
	NoBackup: []string{
		"fleetmind-delegation/snapshots",
		"fleetmind-delegation/stores",
		"fleetmind-delegation/work",
		"fleetmind-delegation/checks",
		"fleetmind-delegation/caches",
		"fleetmind-delegation/cells",
	},
}

// App is the plugin's state in the gateway.
type App struct {
	config   *config.Config
	ledger   *ledger.Ledger
	gateway  *gateway
	commands *chat.Commands
	reasons  *chat.Reasons
	turns    turns
	// repos are the projects that have a repository.
	repos map[string]*project.Project
	// engine and notifier are nil unless they are configured.
	engine   *engine.Engine
	notifier *notify.Service
	// unserved names the agents that cannot be woken.
	unserved error
	// meterFault says why the day's count could not be read.
	meterFault error
}

// New declares the plugin.
func New() bridge.Plugin[*App] {
	schema := bridge.StrictConfig[config.Config]()
	schema.DependentRequired = map[string][]string{"awsRegion": {"tableName"}}
	return bridge.Plugin[*App]{
		Info:   info,
		Config: schema,
		Start:  start,
		Tools:  tools(),
		Hooks:  hooks(),
		Services: []bridge.Service[*App]{
			{ID: "worker", When: []string{"delegationEvents", "terminalEvents", "pmAgentIds"}, Run: (*App).serveWorker},
			{ID: "pm", When: []string{"terminalEvents"}, Run: (*App).servePM},
			{ID: "upkeep", Run: func(a *App, ctx context.Context) error { return a.ledger.Upkeep(ctx) }},
			{ID: "reasons", When: []string{"reviewerSenderIds"}, Run: (*App).serveReasons},
		},
		ChatCommands: []bridge.ChatCommand[*App]{
			{
				Name:        "fleetmind",
				Description: "See what needs you, and steer delegated tasks",
				Buttons:     notice.ButtonChannels,
				Run:         (*App).chat,
			},
		},
		CLI: cli.New(info, toolsByAgent),
	}
}

// start opens the ledger, and puts together the services that the config asks for. It starts none of them.
func start(_ context.Context, host *bridge.Host) (*App, error) {
	cfg, err := config.Read(host.Setup)
	if err != nil {
		return nil, err
	}
	if err := wiring.Check(cfg); err != nil {
		return nil, err
	}
	l, name := wiring.Ledger(cfg, host.StateDir, host.Log)
	host.Log.Info("the ledger is the " + name)
	dir := local.In(host.StateDir)
	if err := dir.Announce(cfg, l.Team); err != nil {
		host.Log.Warn("could not record the running config", "error", err)
	}
	a := &App{
		config:  cfg,
		ledger:  l,
		gateway: &gateway{host: host},
		turns:   turns{bySession: map[string]*turn{}},
		repos:   cfg.Repositories(dir),
	}
	runner := &agent.Runner{Host: a.gateway, Dir: dir, PerDay: cfg.PerDay(), Log: host.Log}
	runner.Meter, a.meterFault = dir.Meter() // Only the worker service stops for this fault.
	posts := notify.NewChat(a.gateway)
	a.engine = a.newEngine(runner, posts)
	a.notifier = a.newNotifier(runner, posts)
	a.commands = &chat.Commands{Ledger: l, Dir: dir, PerDay: cfg.PerDay(), Resumed: func() {}}
	a.commands.Projects = a.repos
	if a.engine != nil {
		a.commands.Resumed = a.engine.Sweep
	}
	a.reasons = &chat.Reasons{Commands: a.commands, Actor: cfg.Sender, Post: posts.Post}
	l.Announce = a.announce
	l.Changed = a.changed
	return a, nil
}

func (a *App) chat(ctx context.Context, req bridge.ChatRequest) (string, error) {
	if !req.IsAuthorizedSender {
		return "You are not authorized to use this command.", nil
	}
	from := chat.Source{Sender: req.SenderID, Chat: task.Route{Provider: req.Channel, Account: req.AccountID}}
	if req.Press == nil {
		return a.reasons.Command(ctx, from, req.Args), nil
	}
	from.Chat.Conversation = req.Press.ConversationID
	if req.Channel == task.Slack { // On Telegram, the conversation's id names the topic too.
		from.Chat.Thread = req.Press.ThreadID
	}
	return a.reasons.Press(ctx, from, req.Args), nil
}

func (a *App) serveReasons(ctx context.Context) error {
	a.reasons.Serve(ctx)
	return nil
}

// Close closes the ledger.
func (a *App) Close() error { return a.ledger.Close() }
