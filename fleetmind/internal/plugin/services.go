package plugin

import (
	"context"
	"sync"
	"time"

	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/fleetmind/internal/natsbus"
	"github.com/clawcrew/clawcrew/fleetmind/internal/relay"
)

// pace returns the time between sweeps. With no bus to ring it, a service on
// SQLite, where a look is nearly free, looks every second.
func (a *App) pace(usual time.Duration, bus *natsbus.Bus) time.Duration {
	if bus == nil && a.config.TableName == "" {
		return time.Second
	}
	return usual
}

func minutes(n float64) time.Duration { return time.Duration(n * float64(time.Minute)) }

func (a *App) newWorker() *relay.Worker {
	c := a.config.Worker
	if c == nil {
		return nil
	}
	worker, err := a.config.ServedWorker()
	if err != nil {
		a.ledger.Log.Error("the worker service is off", "error", err)
		return nil
	}
	w := relay.NewWorker(a.ledger, a.gateway, c.AgentID, worker)
	w.SweepEvery = a.pace(w.SweepEvery, a.config.WorkerBus())
	w.Concurrency, w.PostReplies = c.Concurrency, c.PostReplies
	w.RunTimeout, w.Idle = minutes(c.RunMinutes), minutes(c.IdleMinutes)
	if c.Home != nil {
		w.Home = &task.Route{Provider: task.Slack, Account: c.Home.AccountID, Conversation: c.Home.ConversationID}
	}
	return w
}

func (a *App) newPM() *relay.PM {
	if a.config.PM == nil {
		return nil
	}
	p := relay.NewPM(a.ledger, a.gateway)
	p.SweepEvery = a.pace(p.SweepEvery, a.config.PMBus())
	return p
}

func (a *App) serveWorker(ctx context.Context) error {
	if a.worker != nil {
		worker, _ := a.config.ServedWorker()
		a.serve(ctx, a.worker, a.config.WorkerBus(), task.WorkerSubjects(a.config.Worker.Prefix, worker))
	}
	return nil
}

func (a *App) servePM(ctx context.Context) error {
	a.serve(ctx, a.pm, a.config.PMBus(), task.PMSubjects(a.config.PM.Prefix))
	return nil
}

type service interface {
	natsbus.Listener
	Run(context.Context)
}

func (a *App) serve(ctx context.Context, s service, bus *natsbus.Bus, subjects []string) {
	var listening sync.WaitGroup
	if bus != nil {
		listening.Go(func() { bus.Listen(ctx, subjects, s, a.ledger.Log) })
	}
	s.Run(ctx)
	listening.Wait()
}

// toolCall is what index.js makes of the host's event.
type toolCall struct {
	// Lineage is the calling session, then its parent, and so on up.
	Lineage []string `json:"lineage"`
}

func (a *App) noteToolCall(_ context.Context, call toolCall, _ struct{}) (*struct{}, error) {
	if a.worker != nil {
		a.gateway.noteActive(call.Lineage, a.worker.Idle)
	}
	return nil, nil //nolint:nilnil // The hook only observes.
}
