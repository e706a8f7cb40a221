// Package ledgertest gives tests a fresh ledger on each store, so that one
// suite holds both to the same promises.
package ledgertest

import (
	"context"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/clawcrew/clawcrew/core/outbox"
	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/fleetmind/internal/ledger"
	"github.com/clawcrew/clawcrew/fleetmind/internal/ledger/dynamo"
	"github.com/clawcrew/clawcrew/fleetmind/internal/ledger/sqlite"
	"github.com/clawcrew/clawcrew/fleetmind/testbed/moto"
)

// Permalink is the Slack thread of a task made from Draft.
const Permalink = "https://example.slack.com/archives/C0PLAN/p1700000000000100"

// Fixture is a fresh ledger, and what it has logged and announced.
type Fixture struct {
	*ledger.Ledger
	// Table is set on DynamoDB.
	Table  *Table
	Logged *Log
	t      testing.TB

	mu     sync.Mutex
	events []outbox.BusEvent
}

// Each runs a test on every store.
func Each(t *testing.T, test func(*testing.T, *Fixture)) {
	t.Helper()
	t.Run("sqlite", func(t *testing.T) { test(t, SQLite(t)) })
	t.Run("dynamo", func(t *testing.T) { test(t, Dynamo(t)) })
}

// SQLite returns a ledger in a new file.
func SQLite(t testing.TB) *Fixture {
	return On(t, sqlite.New(filepath.Join(t.TempDir(), "ledger.sqlite")))
}

// Dynamo returns a ledger in a new table on moto.
func Dynamo(t testing.TB) *Fixture {
	table := NewTable(t)
	store := dynamo.New(table.Name, moto.Region)
	_, err := store.CreateTable(t.Context())
	Must(t, err)
	table.Count()
	f := On(t, store)
	f.Table = table
	return f
}

// On returns a ledger on a store, which it closes when the test ends.
func On(t testing.TB, store ledger.Store) *Fixture {
	f := &Fixture{Logged: &Log{}, t: t}
	f.Ledger = ledger.New(store, f.Logged.Logger())
	f.Announce = func(_ context.Context, e outbox.BusEvent) error {
		f.mu.Lock()
		defer f.mu.Unlock()
		f.events = append(f.events, e)
		return nil
	}
	t.Cleanup(func() { Must(t, store.Close()) })
	return f
}

// Announced returns the events since the last call.
func (f *Fixture) Announced() []outbox.BusEvent {
	f.mu.Lock()
	defer f.mu.Unlock()
	events := f.events
	f.events = nil
	return events
}

// Draft returns a task for the worker "forge", planned in Permalink.
func Draft() task.Draft {
	return task.Draft{
		Project:          "demo",
		Worker:           "forge",
		DelegatedBy:      "pm",
		DefinitionOfDone: "It works.",
		Permalink:        Permalink,
	}
}

// Add stores a task from Draft, changed by each function, and returns its id. It takes the draft as it is, and makes no
// plan.
func (f *Fixture) Add(adjust ...func(*task.Draft)) string {
	f.t.Helper()
	d := Draft()
	for _, change := range adjust {
		change(&d)
	}
	if d.ID == "" {
		d.ID = task.IDForKey(f.NewID())
	}
	t, err := task.New(d, f.NewID(), f.Now())
	Must(f.t, err)
	Must(f.t, f.Store.Write(f.t.Context(), ledger.Write{Tasks: []ledger.Change[task.Task]{{New: &t}}}))
	f.Changed(t)
	if event, ok := outbox.EventFor(&t, t.History[0]); ok {
		_ = f.Announce(f.t.Context(), event) // As in the ledger, a task is stored even while NATS is down.
	}
	return t.ID
}

// Create creates a task as Operator.
func (f *Fixture) Create(ctx context.Context, d task.Draft) (task.Task, bool, error) {
	return f.Delegate(ctx, Operator, d)
}

// Operator is a person who may make every move.
var Operator = task.Actor{Name: "someone", Roles: []task.Role{task.AsOperator}}

// Move makes a move as Operator.
func (f *Fixture) Move(ctx context.Context, id string, m task.Move) (task.Task, error) {
	return f.Ledger.Do(ctx, Operator, id, m)
}

// Move returns an action as whoever is entitled to it would ask for it on a task of forge's.
func Move(action task.Action) task.Move {
	m := task.Move{Action: action, To: "pixel", Note: "note on " + string(action)}
	if action == task.Ack || action == task.Ship || action == task.Block {
		m.Worker = "forge"
	}
	return m
}

// Do makes moves on a task, and returns its id.
func (f *Fixture) Do(id string, actions ...task.Action) string {
	f.t.Helper()
	for _, action := range actions {
		_, err := f.Move(f.t.Context(), id, Move(action))
		Must(f.t, err)
	}
	return id
}

// Task reads a task.
func (f *Fixture) Task(id string) *task.Task {
	f.t.Helper()
	t, err := f.Get(f.t.Context(), id)
	Must(f.t, err)
	return &t
}

// DueFor returns the tasks whose work is due for a worker.
func (f *Fixture) DueFor(ctx context.Context, worker string, limit int) ([]task.Task, error) {
	due, _, err := f.Due(ctx, ledger.Query{
		Statuses: []task.Status{task.Delegated, task.Accepted}, DueBy: f.Now(), Limit: limit,
		Serves: func(name string) bool { return name == worker },
	})
	return due, err
}

// Receipts returns every receipt in some states, or in any.
func (f *Fixture) Receipts(states ...outbox.State) (all []outbox.Receipt) {
	f.t.Helper()
	if states == nil {
		states = outbox.States()
	}
	for r, err := range f.Store.Receipts(f.t.Context(), ledger.ReceiptQuery{States: states}) {
		Must(f.t, err)
		all = append(all, r)
	}
	return all
}

// Tamper changes a task as FleetMind's own tools would: with no history and no receipt.
func (f *Fixture) Tamper(id string, change func(*task.Record)) {
	f.t.Helper()
	old := f.Task(id)
	next := *old
	change(&next.Record)
	next.StatusKey = task.StatusKey(next.Status)
	next.ProjectKey = task.ProjectKey(next.Project, next.Status)
	_ = next.Load() // A test may mean to spoil it.
	Must(f.t, f.Store.Write(f.t.Context(), ledger.Write{Tasks: []ledger.Change[task.Task]{{Old: old, New: &next}}}))
}

// Must ends the test on an error.
func Must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Until waits for a condition.
func Until(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(2 * time.Minute); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("gave up waiting for " + what)
		}
	}
}
