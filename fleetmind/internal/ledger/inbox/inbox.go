// Package inbox is what the services' loops share: a place where events wait for
// a loop's next turn, and a log of when the ledger is out of reach.
package inbox

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"github.com/clawcrew/clawcrew/core/outbox"
	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/fleetmind/internal/ledger"
)

// MaxWaiting bounds what waits while the ledger is out of reach.
const MaxWaiting = 10_000

// Inbox gathers events, changed tasks and requests for a sweep. It never blocks whoever adds to it.
type Inbox struct {
	once  sync.Once
	ready chan struct{}

	mu   sync.Mutex
	mail Mail
}

// Mail is what has come since a loop last looked.
type Mail struct {
	Events []outbox.BusEvent
	Tasks  []task.Task
	Sweep  bool
}

// Notify makes the service look now at the task that an event names.
func (b *Inbox) Notify(e outbox.BusEvent) {
	b.add(func(m *Mail) {
		m.Events = append(m.Events, outbox.BusEvent{Kind: e.Kind, TaskID: e.TaskID, ReceiptID: e.ReceiptID})
	})
}

// Changed shows the service a task that has just been written.
func (b *Inbox) Changed(t task.Task) { b.add(func(m *Mail) { m.Tasks = append(m.Tasks, t) }) }

// Sweep makes the service look through the ledger now.
func (b *Inbox) Sweep() { b.add(func(m *Mail) { m.Sweep = true }) }

func (b *Inbox) add(put func(*Mail)) {
	b.mu.Lock()
	if len(b.mail.Events)+len(b.mail.Tasks) < MaxWaiting {
		put(&b.mail)
	} else {
		b.mail.Sweep = true
	}
	b.mu.Unlock()
	select {
	case b.Ready() <- struct{}{}:
	default:
	}
}

// Ready has a value when there may be mail.
func (b *Inbox) Ready() chan struct{} {
	b.once.Do(func() { b.ready = make(chan struct{}, 1) })
	return b.ready
}

// Take empties the inbox.
func (b *Inbox) Take() (mail Mail) {
	b.mu.Lock()
	defer b.mu.Unlock()
	mail, b.mail = b.mail, Mail{}
	return mail
}

// Outage logs when the ledger fails and when it is back, and not each time between.
type Outage struct {
	mu   sync.Mutex
	told time.Time
}

// Note records how a use of the ledger went.
func (o *Outage) Note(ctx context.Context, log *slog.Logger, err error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	switch {
	case ctx.Err() != nil, ledger.Final(err):
	case err == nil && !o.told.IsZero():
		o.told = time.Time{}
		log.Info("the ledger answers again")
	case err != nil && time.Since(o.told) > 5*time.Minute:
		o.told = time.Now()
		log.Warn("the ledger is out of reach; trying again", "error", err)
	}
}

// Retry repeats a write that records something done in the world, until it
// holds. It gets one try even if ctx has ended, so a shutdown causes no repeat.
func Retry(ctx context.Context, wait time.Duration, write func(context.Context) error) error {
	for {
		err := write(context.WithoutCancel(ctx))
		if err == nil || ledger.Final(err) || !Sleep(ctx, wait) {
			return err
		}
	}
}

// Sleep waits, and reports false if ctx ends first.
func Sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}
