package dynamo_test

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/clawcrew/clawcrew/core/outbox"
	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/fleetmind/internal/ledger"
	"github.com/clawcrew/clawcrew/fleetmind/internal/ledger/dynamo"
	"github.com/clawcrew/clawcrew/fleetmind/testbed/ledgertest"
	"github.com/clawcrew/clawcrew/fleetmind/testbed/moto"
)

type (
	item   = ledgertest.Item
	counts = map[string]int
)

var must = ledgertest.Must

func TestMain(m *testing.M) { ledgertest.Main(m) }

func same[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func TestUncontendedCallsKeepToTheirRequests(t *testing.T) {
	f := ledgertest.Dynamo(t)
	f.Table.Inject(func(r moto.Request) moto.Fault {
		if r.Op == "GetItem" && !bytes.Contains(r.Body, []byte(`"ConsistentRead":true`)) ||
			bytes.Contains(r.Body, []byte(`"ConditionCheck"`)) {
			t.Errorf("sent %s", r.Body)
		}
		return moto.None
	})
	id := create(t, f)
	same(t, "create", f.Table.Count(), counts{"GetItem": 2, "TransactWriteItems": 1})
	f.Task(id)
	same(t, "get", f.Table.Count(), counts{"GetItem": 1})
	f.Do(id, task.Ack)
	same(t, "ack", f.Table.Count(), counts{"GetItem": 1, "UpdateItem": 1})
	f.Do(id, task.Ship)
	same(t, "ship", f.Table.Count(), counts{"GetItem": 1, "TransactWriteItems": 1})

	// No query is answered until all five have come, so they must be in parallel.
	var arrived sync.WaitGroup
	arrived.Add(5)
	f.Table.Inject(func(moto.Request) moto.Fault {
		arrived.Done()
		arrived.Wait()
		return moto.None
	})
	_, err := f.List(t.Context(), ledger.Query{Limit: 20})
	must(t, err)
	same(t, "list", f.Table.Count(), counts{"Query": 5})
}

func create(t *testing.T, f *ledgertest.Fixture) (id string) {
	t.Helper()
	made, _, err := f.Create(t.Context(), ledgertest.Draft())
	must(t, err)
	return made.ID
}

func TestEachWriteHappensOnceThroughFaults(t *testing.T) {
	for name, faults := range map[string][]moto.Fault{
		"throttled":  {moto.Throttle, moto.Throttle, moto.Throttle},
		"conflicted": {moto.Conflict, moto.Conflict, moto.Conflict},
		"reply lost": {moto.LoseReply},
		"all of it":  {moto.Down, moto.LoseReply, moto.Throttle},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := ledgertest.Dynamo(t)
			f.Table.FailWrites(faults...)
			id := create(t, f)
			// Reassigning is allowed twice running, so only the operation id can prevent a repeat.
			for _, action := range []task.Action{task.Ack, task.Ship, task.Reassign} {
				f.Table.FailWrites(faults...)
				f.Do(id, action)
			}
			f.Table.FailWrites(faults...)
			r, err := f.UpdateReceipt(
				t.Context(),
				f.Receipts()[0],
				func(r outbox.Receipt) outbox.Receipt { return r.Leased("mine", time.Hour, time.Now()) },
			)
			must(t, err)
			same(t, "lease, attempts", []any{r.LeaseID, r.Attempts}, []any{"mine", 1})
			same(
				t,
				"history, receipts, events",
				[]int{len(f.Task(id).History), len(f.Receipts()), len(f.Announced())},
				[]int{4, 1, 4},
			)
		})
	}
}

func TestWriteThatNeverLandsIsNoRefusal(t *testing.T) {
	t.Parallel()
	f := ledgertest.Dynamo(t)
	id := f.Add()
	f.Table.FailWrites(slices.Repeat([]moto.Fault{moto.Throttle}, 100)...)
	_, err := f.Move(t.Context(), id, ledgertest.Move(task.Block))
	if _, refusal := errors.AsType[*task.Refusal](
		err,
	); err == nil || refusal ||
		!strings.Contains(err.Error(), "did not confirm") {
		t.Errorf("got %v", err)
	}
	same(t, "status, receipts", []any{f.Task(id).Status, len(f.Receipts())}, []any{task.Delegated, 0})
}

// between has FleetMind's CLI change a task after we have read it, and before our write.
func between(f *ledgertest.Fixture, id string, change item) {
	var done atomic.Bool
	f.Table.Inject(func(r moto.Request) moto.Fault {
		if r.Writes() && !done.Swap(true) {
			f.Table.Set(task.Key(id), change)
		}
		return moto.None
	})
}

func TestTableRefusesAWriteAfterFleetMindsOwnMove(t *testing.T) {
	f := ledgertest.Dynamo(t)
	for _, c := range []struct {
		change item
		want   error
	}{
		{item{"worker": {"S": "pixel"}}, task.WrongWorker},
		{item{"status": {"S": "abandoned"}}, task.WrongStatus},
	} {
		id := f.Do(f.Add(), task.Ack)
		between(f, id, c.change)
		if _, err := f.Move(t.Context(), id, ledgertest.Move(task.Ship)); !errors.Is(err, c.want) {
			t.Errorf("after %v: got %v", c.change, err)
		}
	}
	same(t, "receipts", len(f.Receipts()), 0)

	id := f.Do(f.Add(), task.Ack, task.Ship)
	between(f, id, item{"lifecycle": {"S": "shipped-is-done"}})
	if _, err := f.Move(t.Context(), id, ledgertest.Move(task.Signoff)); !errors.Is(err, task.WrongStatus) {
		t.Errorf("after a change of lifecycle: got %v", err)
	}
	between(f, id, item{"project": {"S": "moved"}})
	same(t, "index key", f.Task(f.Do(id, task.Merge)).ProjectKey, "PROJECT#moved#STATUS#merged")
}

func TestStatusThatRecursIsNotTakenForUnchanged(t *testing.T) {
	f := ledgertest.Dynamo(t)
	id := f.Add()
	run := task.Run{ID: "run", Worker: "forge", Lease: time.Hour}
	_, err := f.Update(t.Context(), id, run.Take(time.Time{}))
	must(t, err)
	// A block and an unblock by the CLI leave only this trace.
	between(f, id, item{"unblocked_at": {"S": "2030-01-01T00:00:00Z"}})
	after, err := f.Update(t.Context(), id, run.Renew())
	must(t, err)
	same(t, "claim", after.State.Claim, nil)
}

func TestUnknownAndBlankAttributesSurviveEveryMove(t *testing.T) {
	f := ledgertest.Dynamo(t)
	id := f.Add()
	theirs := item{
		"a.b c": {"NS": []any{"1"}}, "updated_at": {"NULL": true}, "title": {"S": ""},
		"delivery_context": {"M": map[string]any{
			"provider": map[string]any{
				"S": "slack",
			},
			"conversationId": map[string]any{"S": "C1"},
			"team":           map[string]any{"S": "T1"},
		}},
	}
	f.Table.Set(task.Key(id), theirs)
	stored := f.Table.Item(
		task.Key(f.Do(id, task.Block, task.Unblock, task.Ship, task.Rework, task.Reassign, task.Abandon)),
	)
	for name, want := range theirs {
		same(t, name, stored[name], want)
	}
}

func TestItemOfTheWrongTypeIsSkippedAndNamed(t *testing.T) {
	f := ledgertest.Dynamo(t)
	f.Do(f.Add(), task.Block)
	f.Table.Set(task.Key(f.Add()), item{"worker": {"L": []any{}}})
	for _, partition := range []string{"STATUS#blocked", "OUTBOX#PENDING"} {
		f.Table.Put(item{"PK": {"S": "JUNK in " + partition}, "GSI2PK": {"S": partition}, "delegated_at": {"S": "9"}})
	}
	tasks, err := f.List(t.Context(), ledger.Query{})
	must(t, err)
	receipts, err := f.DueReceipts(t.Context(), 5)
	must(t, err)
	same(t, "tasks, receipts, named", []int{len(tasks), len(receipts), f.Logged.Count("malformed")}, []int{1, 1, 3})
}

func TestQueriesReadPastTheFirstMegabyte(t *testing.T) {
	f := ledgertest.Dynamo(t)
	f.Now = func() time.Time { return time.Now().Add(-time.Hour) }
	oldest := f.Add(func(d *task.Draft) { d.Worker = "pixel" })
	f.Now = time.Now
	full := strings.Repeat("x", 64<<10)
	for range 6 {
		f.Add(func(d *task.Draft) { d.Title, d.Description, d.DefinitionOfDone = full, full, full })
	}
	f.Table.Count()
	all, err := f.List(t.Context(), ledger.Query{Statuses: []task.Status{task.Delegated}})
	must(t, err)
	same(t, "tasks, pages", []int{len(all), f.Table.Count()["Query"]}, []int{7, 2})
	// The first page holds no match at all.
	due, err := f.DueFor(t.Context(), "pixel", 1)
	must(t, err)
	same(t, "due", task.Briefs(due)[0].ID, oldest)
}

func TestFullListComesInOrderAPageAtATime(t *testing.T) {
	f := ledgertest.Dynamo(t)
	full := strings.Repeat("x", 64<<10)
	var want []string
	for i := range 9 {
		f.Now = func() time.Time { return time.Unix(2e9-int64(i), 0) }
		want = append(
			want,
			f.Add(func(d *task.Draft) { d.Title, d.Description, d.DefinitionOfDone = full, full, full }),
		)
		if i%4 == 1 {
			f.Do(want[i], task.Ack)
		}
	}
	f.Table.Count()
	var got []string
	for each, err := range f.Each(t.Context(), ledger.Query{Statuses: []task.Status{task.Delegated, task.Accepted}}) {
		must(t, err)
		if got = append(got, each.ID); len(got) == 1 {
			same(t, "pages before the first task", f.Table.Count()["Query"], 2)
		}
	}
	same(t, "tasks, later pages", []any{got, f.Table.Count()["Query"]}, []any{want, 1})
}

func TestTaskInTwoPartitionsIsListedOnceAsItIsNow(t *testing.T) {
	f := ledgertest.Dynamo(t)
	id := f.Add()
	var delegatedRead sync.WaitGroup
	delegatedRead.Add(1)
	f.Table.Inject(func(r moto.Request) moto.Fault {
		if r.Op == "Query" && bytes.Contains(r.Body, []byte("STATUS#accepted")) {
			delegatedRead.Wait()
			f.Do(id, task.Ack)
		} else if r.Op == "Query" && bytes.Contains(r.Body, []byte("ExclusiveStartKey")) {
			delegatedRead.Done() // The second page is asked for once the first, which has the task, is read.
		}
		return moto.None
	})
	for i := range 2 {
		f.Table.Put(
			item{"PK": {"S": fmt.Sprint("JUNK", i)}, "GSI2PK": {"S": "STATUS#delegated"}, "delegated_at": {"S": "1"}},
		)
	}
	tasks, err := f.List(t.Context(), ledger.Query{Limit: 2})
	must(t, err)
	same(t, "tasks, status", []any{len(tasks), tasks[0].Status}, []any{1, task.Accepted})
}

func TestCreateTableTurnsOnTTLAndCanBeRepeated(t *testing.T) {
	table := ledgertest.NewTable(t)
	store := dynamo.New(table.Name, "")
	if _, err := store.Task(t.Context(), "0000000a"); err == nil || !strings.Contains(err.Error(), "table create") {
		t.Errorf("with no table: got %v", err)
	}
	for _, want := range []bool{true, false} {
		created, err := store.CreateTable(t.Context())
		must(t, err)
		same(t, "created", created, want)
	}
	var got struct{ TimeToLiveDescription map[string]string }
	table.Call("DescribeTimeToLive", map[string]any{}, &got)
	same(
		t,
		"TTL",
		got.TimeToLiveDescription,
		map[string]string{"AttributeName": "expires_at", "TimeToLiveStatus": "ENABLED"},
	)
}

func TestRegionComesFromConfigThenEnvironment(t *testing.T) {
	f := ledgertest.Dynamo(t) // The table is in moto.Region alone.
	for _, c := range []struct{ config, region, fallback, problem string }{
		{moto.Region, "eu-west-1", "eu-west-1", "no such record"},
		{"", moto.Region, "eu-west-1", "no such record"},
		{"", "", moto.Region, "no such record"},
		{"eu-west-1", moto.Region, "", "does not exist"},
		{"", "", "", "has no region"},
	} {
		t.Setenv("AWS_REGION", c.region)
		t.Setenv("AWS_DEFAULT_REGION", c.fallback)
		if _, err := dynamo.New(f.Table.Name, c.config).
			Task(t.Context(), "0000000a"); err == nil ||
			!strings.Contains(err.Error(), c.problem) {
			t.Errorf("%+v: got %v", c, err)
		}
	}
}

// BenchmarkRequests counts requests with so many open tasks in the table. The
// targets are 1 for a get, 2 for a transition and 5 for a list.
func BenchmarkRequests(b *testing.B) {
	for _, size := range []int{20, 200} {
		f := ledgertest.Dynamo(b)
		var id string
		for range size {
			id = f.Add()
		}
		measure := func(name string, call func() error) {
			b.Run(fmt.Sprintf("%s/tasks=%d", name, size), func(b *testing.B) {
				f.Table.Count()
				for b.Loop() {
					must(b, call())
				}
				requests := 0
				for _, n := range f.Table.Count() {
					requests += n
				}
				b.ReportMetric(float64(requests)/float64(b.N), "requests/op")
			})
		}
		measure("get", func() error { return second(f.Get(b.Context(), id)) })
		measure("transition", func() error { return second(f.Move(b.Context(), id, ledgertest.Move(task.Reassign))) })
		measure("list", func() error { return second(f.List(b.Context(), ledger.Query{Limit: 20})) })
	}
}

func second[T any](_ T, err error) error { return err }
