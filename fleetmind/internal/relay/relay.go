// Package relay holds the two services that act on the ledger: Worker wakes an
// agent for its tasks, and PM posts a receipt for each ship and block. An event
// makes one look at the ledger now; without events it looks soon anyway.
package relay

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/fleetmind/internal/ledger"
)

// Sender posts to the host's chat channels.
type Sender interface {
	// Send posts Markdown, and returns the id of the message.
	Send(ctx context.Context, to task.Route, text string) (messageID string, err error)
}

// maxRung bounds the events that wait while the ledger is out of reach.
const maxRung = 10_000

// doorbell gathers events, and requests for a sweep, for a service's one loop.
// It never blocks whoever rings.
type doorbell struct {
	once   sync.Once
	signal chan struct{}

	mu     sync.Mutex
	events []task.Event
	sweep  bool
}

// Ring makes the service look now at the task that an event names.
func (d *doorbell) Ring(e task.Event) {
	d.keep(task.Event{Kind: e.Kind, TaskID: e.TaskID, ReceiptID: e.ReceiptID})
	d.stir()
}

// Sweep makes the service look through the ledger now.
func (d *doorbell) Sweep() {
	d.mu.Lock()
	d.sweep = true
	d.mu.Unlock()
	d.stir()
}

// keep holds an event for the loop's next turn, without bringing that forward.
func (d *doorbell) keep(e task.Event) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if len(d.events) < maxRung {
		d.events = append(d.events, e)
	}
}

func (d *doorbell) stirred() chan struct{} {
	d.once.Do(func() { d.signal = make(chan struct{}, 1) })
	return d.signal
}

func (d *doorbell) stir() {
	select {
	case d.stirred() <- struct{}{}:
	default:
	}
}

func (d *doorbell) answer() (events []task.Event, sweep bool) {
	d.mu.Lock()
	defer d.mu.Unlock()
	events, sweep = d.events, d.sweep
	d.events, d.sweep = nil, false
	return events, sweep
}

// outage logs when the ledger fails and when it is back, and not each time between.
type outage struct {
	log  *slog.Logger
	mu   sync.Mutex
	told time.Time
}

func (o *outage) note(ctx context.Context, err error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	switch {
	case ctx.Err() != nil:
	case err == nil && !o.told.IsZero():
		o.told = time.Time{}
		o.log.Info("the ledger answers again")
	case err != nil && time.Since(o.told) > 5*time.Minute:
		o.told = time.Now()
		o.log.Warn("the ledger is out of reach; trying again", "error", err)
	}
}

// insist repeats a write that records something done in the world, until it
// holds. It gets one try even if ctx has ended, so a shutdown causes no repeat.
func insist(ctx context.Context, wait time.Duration, write func(context.Context) error) error {
	for {
		err := write(context.WithoutCancel(ctx))
		if err == nil || ledger.Final(err) || !pause(ctx, wait) {
			return err
		}
	}
}

// pause waits, and reports false if ctx ends first.
func pause(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}

func send(ctx context.Context, s Sender, timeout time.Duration, to task.Route, text string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	return s.Send(ctx, to, text)
}
