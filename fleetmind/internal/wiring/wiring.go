// Package wiring connects what a config names: the ledger on its store, the buses, and the tasks' folders.
package wiring

import (
	"cmp"
	"context"
	"log/slog"

	"github.com/clawcrew/clawcrew/core/outbox"
	"github.com/clawcrew/clawcrew/fleetmind/internal/config"
	"github.com/clawcrew/clawcrew/fleetmind/internal/config/local"
	"github.com/clawcrew/clawcrew/fleetmind/internal/ledger"
	"github.com/clawcrew/clawcrew/fleetmind/internal/ledger/dynamo"
	"github.com/clawcrew/clawcrew/fleetmind/internal/ledger/sqlite"
	"github.com/clawcrew/clawcrew/fleetmind/internal/notify/natsbus"
	"github.com/clawcrew/clawcrew/fleetmind/internal/taskgit"
)

// Check finds what is wrong with a config, its buses included. It connects to nothing.
func Check(c *config.Config) error {
	if err := c.Check(); err != nil {
		return err
	}
	for _, bus := range []*natsbus.Bus{WorkerBus(c), PMBus(c)} {
		if bus == nil {
			continue
		}
		if err := bus.Validate(); err != nil {
			return err
		}
	}
	return nil
}

// Ledger returns the ledger and a name for it. It touches nothing yet, so it cannot fail.
func Ledger(c *config.Config, stateDir string, log *slog.Logger) (*ledger.Ledger, string) {
	store, name := storeOf(c, stateDir)
	l := ledger.New(store, log)
	l.Team = c.Team()
	l.Home = string(local.In(stateDir))
	l.Capture = taskgit.Capturer(l.Home, &l.Team)
	l.Announce = func(ctx context.Context, event outbox.BusEvent) error { return Publish(ctx, c, event) }
	return l, name
}

func storeOf(c *config.Config, stateDir string) (store ledger.Store, name string) {
	if c.TableName != "" {
		return dynamo.New(c.TableName, c.AWSRegion), "DynamoDB table " + c.TableName
	}
	path := sqlite.Path(stateDir)
	return sqlite.New(path), "SQLite file " + path
}

// WorkerBus returns the worker service's bus, or nil.
func WorkerBus(c *config.Config) *natsbus.Bus {
	if c.Worker == nil {
		return nil
	}
	return busOf(c.Worker.NATS)
}

// PMBus returns the PM service's bus, or nil.
func PMBus(c *config.Config) *natsbus.Bus {
	if c.PM == nil {
		return nil
	}
	return busOf(c.PM.NATS)
}

func busOf(n config.NATS) *natsbus.Bus {
	if len(n.Servers) == 0 {
		return nil
	}
	bus := &natsbus.Bus{Servers: n.Servers, Prefix: n.Prefix, CredsFile: n.CredsFile, Token: n.Token}
	if n.TLS != nil {
		bus.TLS = true
		bus.CAFile = n.TLS.CAFile
		bus.CertFile = n.TLS.CertFile
		bus.KeyFile = n.TLS.KeyFile
	}
	return bus
}

// Publish sends an event over the bus of the service that it is for, else over the other's.
func Publish(ctx context.Context, c *config.Config, event outbox.BusEvent) error {
	bus := cmp.Or(PMBus(c), WorkerBus(c))
	if event.ForWorker() {
		bus = cmp.Or(WorkerBus(c), bus)
	}
	if bus == nil {
		return nil
	}
	return bus.Publish(ctx, event)
}
