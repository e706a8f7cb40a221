package sqlite_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/clawcrew/clawcrew/core/outbox"
	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/fleetmind/internal/ledger"
	"github.com/clawcrew/clawcrew/fleetmind/internal/ledger/sqlite"
	"github.com/clawcrew/clawcrew/fleetmind/testbed/ledgertest"
)

// filled returns a ledger of n tasks, and some delivered receipts. One task in ten
// is open, shared among the five open statuses, 10 projects and 10 workers.
func filled(b *testing.B, n int) *ledgertest.Fixture {
	path := filepath.Join(b.TempDir(), "ledger.sqlite")
	f := ledgertest.On(b, sqlite.New(path))
	const seeds = 100 // They are made through the ledger, and then copied under other ids.
	for i := range seeds {
		id := f.Add(func(d *task.Draft) { d.ID = fmt.Sprintf("ffffff%02x", i) })
		moves := []task.Action{task.Ack, task.Ship, task.Signoff, task.Merge}
		if i < 10 {
			moves = [][]task.Action{nil, moves[:1], moves[:2], moves[:3], {task.Block}}[i%5]
		}
		f.Tamper(f.Do(id, moves...), func(r *task.Record) {
			r.Project = fmt.Sprint("project-", i%10)
			if i%10 != 0 {
				r.Worker = fmt.Sprint("worker-", i%10)
			}
		})
	}
	for _, r := range f.Receipts()[10:] {
		_, err := f.UpdateReceipt(b.Context(), r, func(r outbox.Receipt) outbox.Receipt { return r.Sent(time.Now()) })
		must(b, err)
	}
	must(b, f.Close())
	db := raw(b, path)
	_, err := db.Exec(fmt.Sprintf(`PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; PRAGMA cache_size = -200000;
		CREATE TEMP TABLE copies AS WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i+1 FROM n WHERE i < %d) SELECT printf('%%06x', i) AS prefix FROM n;
		INSERT INTO tasks SELECT prefix || substr(id, 7), revision, status, project, worker, delegated_at, due, replace(doc, 'ffffff', prefix), stage, changed, needs_from, reworded FROM copies CROSS JOIN tasks;
		INSERT INTO receipts SELECT replace(key, 'ffffff', prefix), tray, attempts, lease, at, due, replace(doc, 'ffffff', prefix), project FROM copies CROSS JOIN receipts WHERE due IS NULL AND prefix LIKE '%%0';
		PRAGMA journal_mode = WAL`, n/seeds-1))
	must(b, err)
	// Otherwise the disk would be writing all of that during the measurement.
	file, err := os.OpenFile(path, os.O_RDWR, 0)
	must(b, err)
	must(b, errors.Join(db.Close(), file.Sync(), file.Close()))
	return ledgertest.On(b, sqlite.New(path))
}

// BenchmarkRead times list_active, and a sweep by both services, in
// milliseconds. The target is 5 with 100,000 tasks, and at most twice the
// figure for those with a million.
func BenchmarkRead(b *testing.B) {
	for _, n := range []int{100_000, 1_000_000} {
		b.Run(fmt.Sprint("tasks=", n), func(b *testing.B) {
			f := filled(b, n)
			measure := func(name string, want int, read func() (int, error)) {
				b.Run(name, func(b *testing.B) {
					for b.Loop() {
						if got, err := read(); err != nil || got != want {
							b.Fatalf("read %d, and not %d: %v", got, want, err)
						}
					}
					b.ReportMetric(b.Elapsed().Seconds()*1000/float64(b.N), "ms/op")
				})
			}
			for name, q := range map[string]ledger.Query{
				"list_active": {Limit: 20}, "list_active_100": {Limit: 100}, "list_active_filtered": {Limit: 20, Project: "project-3", Worker: "worker-3"},
			} {
				measure(name, q.Limit, func() (int, error) {
					tasks, err := f.List(b.Context(), q)
					return len(tasks), err
				})
			}
			measure("sweep", 36+10, func() (int, error) {
				tasks, err := f.DueFor(b.Context(), "forge", 36)
				must(b, err)
				receipts, err := f.DueReceipts(b.Context(), 64)
				return len(tasks) + len(receipts), err
			})
		})
	}
}

// BenchmarkTransition takes turns between a move in a task's usual life and a
// bare durable commit of one small row, and reports their ratio. The target is 1.5.
func BenchmarkTransition(b *testing.B) {
	for _, n := range []int{10_000, 100_000} {
		b.Run(fmt.Sprint("tasks=", n), func(b *testing.B) {
			f := filled(b, n)
			db := raw(
				b,
				filepath.Join(
					b.TempDir(),
					"bare.db",
				)+"?_pragma=journal_mode(WAL)&_pragma=synchronous(FULL)&_pragma=fullfsync(ON)",
			)
			_, err := db.Exec("CREATE TABLE bare (n INTEGER); INSERT INTO bare VALUES (0)")
			must(b, err)
			var moving, bare time.Duration
			life := func() {
				id := f.Add()
				for _, action := range []task.Action{task.Ack, task.Ship, task.Signoff, task.Merge} {
					start := time.Now()
					f.Do(id, action)
					middle := time.Now()
					_, err := db.Exec("UPDATE bare SET n = n + 1")
					moving, bare = moving+middle.Sub(start), bare+time.Since(middle)
					must(b, err)
				}
			}
			// A commit is slower while its log still grows, which for the bare one is the first 1,000.
			for range 300 {
				life()
			}
			moving, bare = 0, 0
			for b.Loop() {
				life()
			}
			b.ReportMetric(float64(moving)/float64(bare), "x-bare-commit")
			b.ReportMetric(moving.Seconds()*1000/float64(4*b.N), "ms/transition")
			b.ReportMetric(0, "ns/op")
		})
	}
}
