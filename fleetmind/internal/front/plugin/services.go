package plugin

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/clawcrew/clawcrew/core/outbox"
	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/fleetmind/internal/agent"
	"github.com/clawcrew/clawcrew/fleetmind/internal/config"
	"github.com/clawcrew/clawcrew/fleetmind/internal/engine"
	"github.com/clawcrew/clawcrew/fleetmind/internal/notify"
	"github.com/clawcrew/clawcrew/fleetmind/internal/notify/natsbus"
	"github.com/clawcrew/clawcrew/fleetmind/internal/wiring"
	"github.com/clawcrew/clawcrew/tools/verify/sandbox"
)

// pace returns the time between looks. With no bus to notify it, a service on
// SQLite, where a look is nearly free, looks every second.
func (a *App) pace(usual time.Duration, bus *natsbus.Bus) time.Duration {
	if bus == nil && a.config.TableName == "" {
		return time.Second
	}
	return usual
}

// newEngine returns nil on a gateway that neither runs tasks nor plans them.
func (a *App) newEngine(runner *agent.Runner, chat *notify.Chat) *engine.Engine {
	if a.config.Worker == nil && a.config.PM == nil && a.config.PMAgentIDs == nil {
		return nil
	}
	e := engine.New(a.ledger, runner, chat)
	e.SweepEvery = a.pace(e.SweepEvery, wiring.WorkerBus(a.config))
	e.WatchEvery = a.pace(e.WatchEvery, nil)
	e.TellUnclaimed = a.config.PM != nil
	e.InTurn = a.gateway.InTurn
	e.Remind = a.gateway.Remind
	if c := a.config.Worker; c != nil {
		e.Agents, a.unserved = a.config.Served()
		e.Projects = a.repos
		if len(a.config.PMAgentIDs) > 0 {
			e.PM = a.config.PMAgentIDs[0]
		}
		e.Concurrency = c.Concurrency
		e.Batch = c.Concurrency + 32
		e.PostReplies = c.PostReplies
		e.RunTimeout = config.Minutes(c.RunMinutes)
		e.Run.Idle = config.Minutes(c.IdleMinutes)
		if c.Home != nil {
			e.Home = &task.Route{Provider: task.Slack, Account: c.Home.AccountID, Conversation: c.Home.ConversationID}
		}
	}
	return e
}

// newNotifier returns nil on a gateway that posts no receipts.
func (a *App) newNotifier(runner *agent.Runner, chat *notify.Chat) *notify.Service {
	if a.config.PM == nil {
		return nil
	}
	s := notify.New(a.ledger, chat)
	s.SweepEvery = a.pace(s.SweepEvery, wiring.PMBus(a.config))
	s.Remind = a.gateway.Remind
	s.PM = &notify.PM{Runner: runner, Agents: a.config.PMAgentIDs, Off: !a.config.PM.WakePM, Gather: 5 * time.Second}
	s.PM.Recall = a.gateway.Recall
	return s
}

func (a *App) serveWorker(ctx context.Context) error {
	if a.meterFault != nil && a.config.PerDay().IsSet() { // A limit must not lapse over a damaged count.
		return a.meterFault
	}
	if a.unserved != nil && len(a.engine.Agents) == 0 {
		return a.unserved
	}
	if err := errors.Join(a.unserved, a.meterFault); err != nil {
		a.ledger.Log.Error("the worker service goes on without part of its set-up", "error", err)
	}
	if len(a.engine.Projects) > 0 {
		if err := a.commands.Dir.NoteUserPath(sandbox.UserPath()); err != nil {
			a.ledger.Log.Warn("could not record the PATH for doctor", "error", err)
		}
	}
	if bus := wiring.WorkerBus(a.config); bus != nil {
		stop := a.listen(ctx, bus, a.config.WorkerSubjects(), a.engine)
		defer stop()
	}
	return a.engine.Serve(ctx)
}

func (a *App) servePM(ctx context.Context) error {
	if bus := wiring.PMBus(a.config); bus != nil {
		stop := a.listen(ctx, bus, outbox.PMSubjects(a.config.PM.Prefix), a.notifier)
		defer stop()
	}
	a.notifier.Serve(ctx)
	return nil
}

// listen passes a bus's events to a service, in the background. stop ends that, and waits until it has ended.
func (a *App) listen(ctx context.Context, bus *natsbus.Bus, subjects []string, to natsbus.Listener) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	var listening sync.WaitGroup
	listening.Go(func() { bus.Listen(ctx, subjects, to, a.ledger.Log) })
	return func() {
		cancel()
		listening.Wait()
	}
}

// changed shows the services here a task that this process has written.
func (a *App) changed(t task.Task) {
	if a.engine != nil {
		a.engine.Changed(t)
	}
	if a.notifier != nil {
		a.notifier.Changed(t)
	}
}

// announce publishes an event. A PM service here that has no NATS to hear it on is notified directly.
func (a *App) announce(ctx context.Context, event outbox.BusEvent) error {
	if event.ReceiptID != "" && a.notifier != nil && wiring.PMBus(a.config) == nil {
		a.notifier.Notify(event)
	}
	return wiring.Publish(ctx, a.config, event)
}
