// Package inbox is what the services' loops share: a place where events wait for a loop's next turn, patience with a
// ledger that is out of reach, and a restart after a panic.
package inbox

import (
	"sync"

	"github.com/clawcrew/clawcrew/core/outbox"
	"github.com/clawcrew/clawcrew/core/task"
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
func (b *Inbox) Take() Mail {
	b.mu.Lock()
	defer b.mu.Unlock()
	mail := b.mail
	b.mail = Mail{}
	return mail
}
