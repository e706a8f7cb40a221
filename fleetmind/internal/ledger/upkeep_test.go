package ledger_test

import (
	"context"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/clawcrew/clawcrew/core/backup"
	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/core/text"
	"github.com/clawcrew/clawcrew/fleetmind/internal/ledger/sqlite"
	"github.com/clawcrew/clawcrew/fleetmind/testbed/ledgertest"
)

const year = 365 * 24 * time.Hour

func TestUpkeepKeepsDynamoDBFromExpiringWhatIsOpen(t *testing.T) {
	f := ledgertest.Dynamo(t)
	now := time.Now()
	f.Now = func() time.Time { return now }
	open, finished := f.Do(f.Add(), task.Block), f.Do(f.Add(), task.Abandon)
	first := now.Add(year).Unix()
	now = now.Add(year - time.Hour)
	before, err := f.Survey(t.Context())
	must(t, err)
	same(t, "expiring", before.Expiring.First, []string{open})

	must(t, f.Maintain(t.Context()))
	renewed := now.Add(year).Unix()
	same(
		t,
		"expiry of the open task, its receipt, and the finished task",
		[]int64{
			f.Task(open).ExpiresAt,
			f.Receipts()[0].ExpiresAt,
			f.Task(finished).ExpiresAt,
		},
		[]int64{renewed, renewed, first},
	)
	after, err := f.Survey(t.Context())
	must(t, err)
	same(t, "expiring, stale", []int{after.Expiring.Count, after.Stale.Count}, []int{0, 1})
	f.Table.Count()
	must(t, f.Maintain(t.Context()))
	same(t, "writes of a second run", f.Table.Count()["UpdateItem"], 0)
}

func TestUpkeepTakesASnapshotEachDay(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := ledgertest.SQLite(t)
		ctx, stop := context.WithCancel(t.Context())
		var running sync.WaitGroup
		running.Go(func() { _ = f.Upkeep(ctx) }) // It starts before there is a ledger.
		synctest.Wait()
		f.Add()
		time.Sleep(49 * time.Hour)
		stop()
		running.Wait()
		same(t, "snapshots, log", []any{len(f.Store.(*sqlite.Store).Snapshots()), f.Logged.String()}, []any{3, ""})
	})
}

func TestImportWritesNoExpiryThatHasPassed(t *testing.T) {
	old := ledgertest.SQLite(t)
	old.Now = func() time.Time { return time.Now().Add(-2 * year) }
	id := old.Do(old.Add(), task.Block, task.Abandon)
	f := ledgertest.Dynamo(t)
	for _, want := range []backup.Tally{{Tasks: 1, Receipts: 1, Renewed: 2}, {Present: 2}} {
		n, err := f.Import(t.Context(), strings.NewReader(export(t, old)))
		must(t, err)
		same(t, "imported", n, want)
	}
	if soonest := min(f.Task(id).ExpiresAt, f.Receipts()[0].ExpiresAt); soonest < time.Now().Add(year/2).Unix() {
		t.Errorf("a record expires at %v", time.Unix(soonest, 0))
	}
}

func TestImportStoresTimesInOurForm(t *testing.T) {
	clean := sample(t)
	stamp := regexp.MustCompile(`(\d{4}-\d\d-\d\d)T(\d\d:\d\d:\d\d)Z`)
	for _, form := range []string{"$1 ${2}Z", "${1}T$2+0000", "$1 $2 +00:00", "$1 $2 UTC"} {
		f := ledgertest.SQLite(t)
		n, err := f.Import(t.Context(), strings.NewReader(stamp.ReplaceAllString(clean, form)))
		must(t, err)
		same(t, form, []any{export(t, f), n.Warnings}, []any{clean, []string(nil)})
	}
}

func TestImportTakesWhatIsOverALimitAndSaysSo(t *testing.T) {
	source := ledgertest.SQLite(t)
	long, old := source.Task(source.Add()), source.Task(source.Add())
	long.Description, old.History = strings.Repeat("x", 300_000), slices.Repeat(old.History, 2000)
	var saved strings.Builder
	for _, record := range []*task.Task{long, old} {
		saved.WriteString(`{"v":1,"task":` + string(text.JSON(record, "")) + "}\n")
	}
	each(t, func(t *testing.T, f *fixture) {
		n, err := f.Import(t.Context(), strings.NewReader(saved.String()))
		must(t, err)
		same(t, "warnings", n.Warnings, []string{
			"line 1, " + long.PK + ": its description is 300,000 bytes, where a new task's may be 64 KiB; it is kept whole",
			"line 2, " + old.PK + ": its history has 2,000 moves; the next move will keep only the last 50",
		})
		same(t, "sizes", []int{len(f.Task(long.ID).Description), len(f.Task(old.ID).History)}, []int{300_000, 2000})
		f.Do(long.ID, task.Ack)
		same(t, "history after a move", len(f.Task(f.Do(old.ID, task.Ack)).History), 50)
	})
}
