// Package plugin declares the FleetMind delegation plugin: who may call which
// tool, the chat command, and how the two services reach the gateway.
package plugin

import (
	"context"

	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/fleetmind/internal/cli"
	"github.com/clawcrew/clawcrew/fleetmind/internal/config"
	"github.com/clawcrew/clawcrew/fleetmind/internal/ledger"
	"github.com/clawcrew/clawcrew/fleetmind/internal/relay"
	"github.com/clawcrew/clawcrew/tools/bridge"
)

var info = bridge.Info{
	ID: "fleetmind-delegation", Name: "FleetMind Delegation", Version: "0.1.0",
	Description: "Tracks delegated tasks to sign-off, wakes their workers, and posts receipts.",
	Binary:      "fleetmind-delegation", Command: "fleetmind",
	Databases: []string{"fleetmind-delegation/ledger.sqlite"},
	NoBackup:  []string{"fleetmind-delegation/snapshots", "fleetmind-delegation/work", "fleetmind-delegation/checks"},
}

// App is the plugin's state in the gateway.
type App struct {
	config  *config.Config
	ledger  *ledger.Ledger
	gateway *gateway
	// worker and pm are nil unless they are configured.
	worker *relay.Worker
	pm     *relay.PM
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
		Hooks:  []bridge.Hook[*App]{bridge.NewHook(bridge.HookSpec{Name: "after_tool_call"}, (*App).noteToolCall)},
		Services: []bridge.Service[*App]{
			{ID: "worker", When: []string{"delegationEvents"}, Run: (*App).serveWorker},
			{ID: "pm", When: []string{"terminalEvents"}, Run: (*App).servePM},
			{ID: "upkeep", Run: func(a *App, ctx context.Context) error { return a.ledger.Upkeep(ctx) }},
		},
		ChatCommands: []bridge.ChatCommand[*App]{
			{Name: "fleetmind", Description: "List, show, sign off, merge or send back delegated tasks", Run: (*App).chat},
		},
		CLI: cli.New(info, toolsByAgent),
	}
}

func start(_ context.Context, host *bridge.Host) (*App, error) {
	cfg, err := config.Read(host.Setup)
	if err != nil {
		return nil, err
	}
	if err := cfg.Check(); err != nil {
		return nil, err
	}
	l, name := cfg.Open(host.StateDir, host.Log)
	host.Log.Info("the ledger is the " + name)
	a := &App{config: cfg, ledger: l, gateway: newGateway(host)}
	l.Announce = a.announce
	a.worker, a.pm = a.newWorker(), a.newPM()
	return a, nil
}

// Close closes the ledger.
func (a *App) Close() error { return a.ledger.Close() }

// announce publishes an event. A service here that has no NATS to hear it on is rung directly.
func (a *App) announce(ctx context.Context, event task.Event) error {
	switch {
	case event.ForWorker() && a.worker != nil && a.config.WorkerBus() == nil:
		if worker, _ := a.config.ServedWorker(); worker == event.Worker {
			a.worker.Ring(event)
		}
	case event.ReceiptID != "" && a.pm != nil && a.config.PMBus() == nil:
		a.pm.Ring(event)
	}
	return a.config.Publish(ctx, event)
}
