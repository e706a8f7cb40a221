package ledger_test

import (
	"errors"
	"testing"
	"time"

	"github.com/clawcrew/clawcrew/core/outbox"
	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/fleetmind/internal/ledger"
)

func TestListIsNewestFirstAcrossStatuses(t *testing.T) {
	each(t, func(t *testing.T, f *fixture) {
		tick(f)
		a := f.Do(f.Add(), task.Ack)
		b := f.Add(func(d *task.Draft) { d.Project = "other' OR 1=1 --" })
		c := f.Do(f.Add(), task.Abandon)
		d := f.Do(f.Add(), task.Reassign)
		e := f.Do(f.Add(), task.Block)
		for name, c := range map[string]struct {
			query ledger.Query
			want  []string
		}{
			"open":           {ledger.Query{}, []string{e, d, b, a}},
			"limit":          {ledger.Query{Limit: 2}, []string{e, d}},
			"project":        {ledger.Query{Project: "other' OR 1=1 --"}, []string{b}},
			"no project":     {ledger.Query{Project: "none"}, nil},
			"worker":         {ledger.Query{Worker: "pixel"}, []string{d}},
			"worker, limit":  {ledger.Query{Worker: "forge", Statuses: []task.Status{task.Delegated}, Limit: 1}, []string{b}},
			"both":           {ledger.Query{Worker: "forge", Project: "demo"}, []string{e, a}},
			"status, doubly": {ledger.Query{Statuses: []task.Status{task.Abandoned, task.Abandoned}}, []string{c}},
		} {
			got, err := f.List(t.Context(), c.query)
			must(t, err)
			same(t, name, ids(got), c.want)
		}
	})
}

func TestDueTasksAreThoseThatNeedTheWorkerService(t *testing.T) {
	each(t, func(t *testing.T, f *fixture) {
		f.Now = func() time.Time { return time.Now().Add(-8 * 24 * time.Hour) }
		stale := f.Add()
		tick(f)
		first := f.Add()
		f.Do(f.Add(), task.Ack)
		f.Do(f.Add(), task.Reassign)
		unblocked := f.Do(f.Add(), task.Block, task.Unblock)
		last := f.Add()

		due, err := f.DueFor(t.Context(), "forge", 10)
		must(t, err)
		same(t, "due", ids(due), []string{first, unblocked, last})
		survey, err := f.Survey(t.Context())
		must(t, err)
		same(t, "stale", survey.Stale.First, []string{stale})
	})
}

func TestFreshReceiptsComeAheadOfRetries(t *testing.T) {
	each(t, func(t *testing.T, f *fixture) {
		tick(f)
		receipt := func(step func(outbox.Receipt) outbox.Receipt) string {
			id := f.Do(f.Add(), task.Block)
			r, _ := outbox.ReceiptFor(f.Task(id), f.Task(id).History[1])
			_, err := f.UpdateReceipt(t.Context(), r, step)
			must(t, err)
			return id
		}
		fail := func(wait time.Duration) func(outbox.Receipt) outbox.Receipt {
			return func(r outbox.Receipt) outbox.Receipt {
				return r.Leased("l", time.Minute, f.Now()).
					Failed("l", "no", task.Backoff{First: wait, Max: wait}, f.Now())
			}
		}
		untouched := func(r outbox.Receipt) outbox.Receipt { return r }
		older := receipt(untouched)
		retry := receipt(fail(time.Second))
		lapsed := receipt(func(r outbox.Receipt) outbox.Receipt { return r.Leased("l", time.Second, f.Now()) })
		waiting := receipt(fail(time.Hour))
		receipt(func(r outbox.Receipt) outbox.Receipt { return r.Leased("l", time.Hour, f.Now()) })
		receipt(func(r outbox.Receipt) outbox.Receipt { return r.Sent(f.Now()) })
		shelved := receipt(func(r outbox.Receipt) outbox.Receipt { return r.DeadLettered("no route", f.Now()) })
		newer := receipt(untouched)

		tasksOf := func(receipts []outbox.Receipt) (ids []string) {
			for i := range receipts {
				ids = append(ids, receipts[i].TaskID)
			}
			return ids
		}
		due, err := f.DueReceipts(t.Context(), 10)
		must(t, err)
		same(t, "due", tasksOf(due), []string{newer, older, retry, lapsed})
		stuck, count, err := catalogOf(t, f).Stuck(t.Context(), "demo", f.Now(), 10)
		same(t, "count", count, 3)
		must(t, err)
		same(t, "stuck", tasksOf(stuck), []string{retry, waiting, shelved})
	})
}

func TestEventLeadsToOneReceiptAndOnlyIfItHappened(t *testing.T) {
	each(t, func(t *testing.T, f *fixture) {
		id := f.Do(f.Add(), task.Ack)
		ship := outbox.BusEvent{Kind: task.Ship, TaskID: id}
		for _, e := range []outbox.BusEvent{ship, {Kind: task.Ship, ReceiptID: "made-up"}, {Kind: task.Ship, ReceiptID: f.Task(id).History[1].Op}} {
			if _, err := f.ReceiptOf(t.Context(), f.Task(id), e); !errors.Is(err, ledger.ErrUnwitnessed) {
				t.Errorf("%+v about an accepted task gave %v", e, err)
			}
		}
		f.Tamper(id, func(r *task.Record) { r.Status, r.ShippedAt = task.Shipped, "2030-01-01T00:00:00Z" })
		for range 3 {
			_, err := f.ReceiptOf(t.Context(), f.Task(id), ship)
			must(t, err)
		}
		same(t, "receipts for the CLI's ship", len(f.Receipts()), 1)

		// Our own ship has its receipt already, even if an event comes without its id.
		f.Do(id, task.Rework, task.Ship)
		_, err := f.ReceiptOf(t.Context(), f.Task(id), ship)
		must(t, err)
		same(t, "receipts after our ship", len(f.Receipts()), 2)
	})
}

func TestUpdateOfAReceiptThatIsGoneIsFinalAndAddsNothing(t *testing.T) {
	each(t, func(t *testing.T, f *fixture) {
		gone, _ := outbox.ReceiptFor(
			f.Task(f.Add()),
			task.Entry{Op: "expired", Action: task.Ship, At: "2020-01-01T00:00:00Z"},
		)
		_, err := f.UpdateReceipt(t.Context(), gone, func(r outbox.Receipt) outbox.Receipt { return r.Sent(f.Now()) })
		same(t, "final, receipts", []any{ledger.Final(err), len(f.Receipts())}, []any{true, 0})
	})
}

func TestMalformedRecordIsNamedOnceAndHidesNoOther(t *testing.T) {
	each(t, func(t *testing.T, f *fixture) {
		tick(f)
		good, bad := f.Add(), f.Add()
		f.Tamper(bad, func(r *task.Record) { r.Lifecycle = "whenever" })
		for range 2 {
			got, err := f.List(t.Context(), ledger.Query{Limit: 1})
			must(t, err)
			same(t, "listed", ids(got), []string{good})
		}
		same(t, "times named", f.Logged.Count(bad), 1)
		_, err := f.Get(t.Context(), bad)
		if _, ok := errors.AsType[*ledger.Malformed](err); !ok {
			t.Errorf("reading it gave %v", err)
		}
	})
}
