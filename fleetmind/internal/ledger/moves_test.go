// These tests are the conformance suite: each runs on both stores.
package ledger_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/clawcrew/clawcrew/core/outbox"
	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/fleetmind/internal/ledger"
	"github.com/clawcrew/clawcrew/fleetmind/testbed/ledgertest"
)

type fixture = ledgertest.Fixture

var (
	each = ledgertest.Each
	must = ledgertest.Must
)

func TestMain(m *testing.M) { ledgertest.Main(m) }

func same[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func refused(t *testing.T, err error, cause task.Cause) {
	t.Helper()
	if !errors.Is(err, cause) {
		t.Errorf("got %v, want a refusal for %s", err, cause)
	}
}

func ids(tasks []task.Task) (ids []string) {
	for i := range tasks {
		ids = append(ids, tasks[i].ID)
	}
	return ids
}

// tick gives the ledger a clock that moves a second at each reading.
func tick(f *fixture) {
	start, n := time.Now().Add(-time.Hour), new(atomic.Int64)
	f.Now = func() time.Time { return start.Add(time.Duration(n.Add(1)) * time.Second) }
}

func TestEveryMoveIsStoredAsDecided(t *testing.T) {
	each(t, func(t *testing.T, f *fixture) {
		tick(f)
		id := f.Add()
		var events []task.Action
		for _, step := range []struct {
			action task.Action
			to     task.Status
		}{
			{task.Block, task.Blocked}, {task.Unblock, task.Accepted}, {task.Ship, task.Shipped}, {task.Rework, task.Accepted},
			{task.Ship, task.Shipped}, {task.Signoff, task.SignedOff}, {task.Rework, task.Accepted}, {task.Ship, task.Shipped},
			{task.Signoff, task.SignedOff}, {task.Merge, task.Merged},
		} {
			moved, err := f.Move(t.Context(), id, ledgertest.Move(step.action))
			must(t, err)
			same(t, "status", moved.Status, step.to)
			same(t, "stored after "+string(step.action), *f.Task(id), moved)
			listed, err := f.List(t.Context(), ledger.Query{Project: "demo", Statuses: []task.Status{step.to}})
			must(t, err)
			same(t, "listed", ids(listed), []string{id})
		}
		for _, e := range f.Announced() {
			events = append(events, e.Kind)
		}
		same(t, "events", events, []task.Action{"delegation", "block", "wake", "ship", "wake", "ship", "wake", "ship"})
		same(t, "receipts", len(f.Receipts(outbox.Pending)), 4)
		same(t, "history", len(f.Task(id).History), 11)
	})
}

func TestRefusalNamesItsCauseAndChangesNothing(t *testing.T) {
	each(t, func(t *testing.T, f *fixture) {
		id := f.Do(f.Add(), task.Ack)
		before := f.Task(id)
		f.Announced()
		for _, c := range []struct {
			id    string
			move  task.Move
			cause task.Cause
		}{
			{"0000beef", ledgertest.Move(task.Ship), task.NoSuchTask},
			{"TASK#1", ledgertest.Move(task.Ship), task.BadInput},
			{id, task.Move{Action: task.Ship, Worker: "pixel"}, task.WrongWorker},
			{id, ledgertest.Move(task.Ack), task.WrongStatus},
			{id, ledgertest.Move(task.Merge), task.WrongStatus},
			{id, task.Move{Action: task.Ship, Worker: "forge", Note: strings.Repeat("x", 64<<10+1)}, task.TooLarge},
		} {
			_, err := f.Move(t.Context(), c.id, c.move)
			refused(t, err, c.cause)
		}
		same(t, "task", f.Task(id), before)
		same(t, "receipts and events", len(f.Receipts())+len(f.Announced()), 0)
	})
}

func TestReassignShutsOutTheOldWorkerAndKeepsItsReceipt(t *testing.T) {
	each(t, func(t *testing.T, f *fixture) {
		id := f.Do(f.Add(), task.Block, task.Reassign)
		_, err := f.Move(t.Context(), id, ledgertest.Move(task.Ack))
		refused(t, err, task.WrongWorker)
		_, err = f.Move(t.Context(), id, task.Move{Action: task.Ack, Worker: "pixel"})
		must(t, err)
		same(t, "the receipt's worker", f.Receipts(outbox.Pending)[0].Worker, "forge")
		same(t, "the last event's subject", f.Announced()[2].Subject("p"), "p.delegation.pixel")
	})
}

func race(n int, run func(i int) bool) (winners int) {
	var won atomic.Int64
	var all sync.WaitGroup
	for i := range n {
		all.Go(func() {
			if run(i) {
				won.Add(1)
			}
		})
	}
	all.Wait()
	return int(won.Load())
}

// lockstep holds back the first n writes until all have been asked for, so
// that every racer has read the same record.
type lockstep struct {
	ledger.Store
	left  atomic.Int64
	ready chan struct{}
}

func inLockstep(f *fixture, n int64) {
	s := &lockstep{Store: f.Store, ready: make(chan struct{})}
	s.left.Store(n)
	f.Store = s
}

func (s *lockstep) Write(ctx context.Context, w ledger.Write) error {
	if s.left.Add(-1) == 0 {
		close(s.ready)
	}
	<-s.ready
	return s.Store.Write(ctx, w)
}

func TestThirtyTwoRacersHaveOneWinner(t *testing.T) {
	each(t, func(t *testing.T, f *fixture) {
		id := f.Add()
		for _, actions := range [][]task.Action{{task.Ack}, {task.Ship, task.Block}} {
			inLockstep(f, 32)
			same(t, fmt.Sprint("winners of ", actions), race(32, func(i int) bool {
				_, err := f.Move(t.Context(), id, ledgertest.Move(actions[i%len(actions)]))
				if err != nil {
					refused(t, err, task.WrongStatus)
				}
				return err == nil
			}), 1)
		}
		receipts := f.Receipts()
		same(t, "receipts, events", []int{len(receipts), len(f.Announced())}, []int{1, 3})

		inLockstep(f, 32)
		same(t, "holders of the receipt's lease", race(32, func(i int) bool {
			lease := fmt.Sprint("lease-", i)
			r, err := f.UpdateReceipt(
				t.Context(),
				receipts[0],
				func(r outbox.Receipt) outbox.Receipt { return r.Leased(lease, time.Hour, f.Now()) },
			)
			return err == nil && r.LeaseID == lease
		}), 1)
	})
}

func TestCreateIsTheSameTaskOnlyForTheSameContent(t *testing.T) {
	each(t, func(t *testing.T, f *fixture) {
		d := ledgertest.Draft()
		d.ID = task.IDForKey("login page")
		same(t, "creators", race(8, func(int) bool {
			got, created, err := f.Create(t.Context(), d)
			if err != nil || got.ID != d.ID {
				t.Errorf("got task %q, error %v", got.ID, err)
			}
			return created
		}), 1)
		same(t, "events", len(f.Announced()), 1)

		f.Do(d.ID, task.Reassign, task.Abandon)
		again, created, err := f.Create(t.Context(), d)
		must(t, err)
		same(t, "a finished task, asked for again", []any{created, again.Status}, []any{false, task.Abandoned})

		d.DefinitionOfDone = "Something else."
		_, _, err = f.Create(t.Context(), d)
		refused(t, err, task.IDTaken)
	})
}

func TestFailedPublishDoesNotFailTheMove(t *testing.T) {
	each(t, func(t *testing.T, f *fixture) {
		f.Announce = func(context.Context, outbox.BusEvent) error { return errors.New("no NATS") }
		made, _, err := f.Create(t.Context(), ledgertest.Draft())
		must(t, err)
		same(t, "status", f.Task(f.Do(made.ID, task.Block)).Status, task.Blocked)
		same(t, "warnings", f.Logged.Count("no NATS"), 2)
	})
}

// lossy makes each write, lets something else happen, and then reports an error.
type lossy struct {
	ledger.Store
	meanwhile func()
	report    error
}

func (s lossy) Write(ctx context.Context, w ledger.Write) error {
	if err := s.Store.Write(ctx, w); err != nil {
		return err
	}
	s.meanwhile()
	return s.report
}

func TestLostReplyIsASuccessEvenAfterOthersHaveMovedOn(t *testing.T) {
	each(t, func(t *testing.T, f *fixture) {
		for _, report := range []error{ledger.ErrConflict, errors.New("timeout")} {
			id := f.Do(f.Add(), task.Ack)
			// After the rework the task could ship again, and must not.
			other := ledgertest.On(t, lossy{f.Store, func() { f.Do(id, task.Rework) }, report})
			other.Do(id, task.Ship)
			same(
				t,
				"status, history, events",
				[]any{f.Task(id).Status, len(f.Task(id).History), len(other.Announced())},
				[]any{task.Accepted, 4, 1},
			)
		}
		same(t, "receipts", len(f.Receipts()), 2)
	})
}

func TestFullestTaskIsStoredAndCanStillBeAbandoned(t *testing.T) {
	each(t, func(t *testing.T, f *fixture) {
		full := strings.Repeat("é", 32<<10)
		id := f.Add(
			func(d *task.Draft) { d.Title, d.Description, d.DefinitionOfDone, d.Tracker = full, full, full, full },
		)
		f.Do(id, task.Block)
		_, err := f.Move(t.Context(), id, task.Move{Action: task.Unblock, Note: full})
		must(t, err)
		_, err = f.Move(t.Context(), id, task.Move{Action: task.Ship, Worker: "forge", Note: full})
		refused(t, err, task.TooLarge)
		same(t, "description", f.Task(f.Do(id, task.Ship, task.Abandon)).Description, full)
	})
}
