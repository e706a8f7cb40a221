package natsbus_test

import (
	"sync"
	"testing"

	"github.com/clawcrew/clawcrew/core/outbox"
)

// fragileListener panics at its first sweep, and at its first event.
type fragileListener struct{ listener }

func (l *fragileListener) Sweep() {
	if l.sweeps.Add(1) == 1 {
		panic("cannot sweep")
	}
}

func (l *fragileListener) Notify(outbox.BusEvent) {
	if l.rings.Add(1) == 1 {
		panic("cannot take that")
	}
}

func TestListeningGoesOnAfterAPanic(t *testing.T) {
	_, bus := serve(t)
	l := &fragileListener{}
	var running sync.WaitGroup
	running.Go(func() { bus.Listen(t.Context(), outbox.WorkerSubjects("p", "forge"), l, l.log.Logger()) })
	t.Cleanup(running.Wait)

	until(t, "a second connection", func() bool { return l.sweeps.Load() == 2 })
	must(t, bus.Publish(t.Context(), event))
	must(t, bus.Publish(t.Context(), event))
	until(t, "the second event", func() bool { return l.rings.Load() == 2 })
	if n := l.log.Count("recovered from a panic"); n != 2 {
		t.Errorf("%d panics are logged, want 2:\n%s", n, &l.log)
	}
}
