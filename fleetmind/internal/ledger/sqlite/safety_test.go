package sqlite_test

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/clawcrew/clawcrew/core/outbox"
	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/core/text"
	"github.com/clawcrew/clawcrew/fleetmind/internal/ledger"
	"github.com/clawcrew/clawcrew/fleetmind/internal/ledger/sqlite"
	"github.com/clawcrew/clawcrew/fleetmind/testbed/ledgertest"
)

const day = 24 * time.Hour

var epoch = time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC)

func same[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func read(t *testing.T, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(path)
	must(t, err)
	return data
}

func at(t *testing.T, path string) (*sqlite.Store, *ledgertest.Fixture) {
	store := sqlite.New(path)
	return store, ledgertest.On(t, store)
}

// contents returns every record that can be read, and whether all could.
func contents(t *testing.T, store *sqlite.Store) (string, bool) {
	var all strings.Builder
	for record, err := range store.Tasks(t.Context(), ledger.Query{Statuses: task.Statuses()}) {
		if all.Write(text.JSON(record, "")); err != nil {
			return all.String(), false
		}
	}
	for record, err := range store.Receipts(t.Context(), ledger.ReceiptQuery{States: outbox.States()}) {
		if all.Write(text.JSON(record, "")); err != nil {
			return all.String(), false
		}
	}
	return all.String(), true
}

func isDamage(err error) bool {
	fault, ok := errors.AsType[*sqlite.Fault](err)
	return ok && fault.Damaged
}

func TestNoLossOfRecordsPassesVerification(t *testing.T) {
	path := sqlite.Path(t.TempDir())
	store, f := at(t, path)
	for i := range 12 {
		f.Do(
			f.Add(func(d *task.Draft) { d.Description = strings.Repeat("words ", i*50) }),
			task.Ack,
			task.Ship,
			task.Signoff,
			task.Merge,
		)
	}
	want, _ := contents(t, store)
	must(t, store.Verify(t.Context()))
	must(t, store.Close())
	sound := read(t, path)

	harmed := map[string][]byte{}
	for _, size := range []int{0, 1, 100, 1024, len(sound) / 2, len(sound) - 1024, len(sound) - 300} {
		harmed[fmt.Sprint("cut to ", size)] = sound[:size]
	}
	random := rand.New(rand.NewPCG(1, 2))
	for page := range len(sound)/1024 - 1 {
		for _, from := range []int{page * 1024, page*1024 + random.IntN(1024)} {
			data := bytes.Clone(sound)
			clear(data[from : from+1024])
			harmed[fmt.Sprint("zeroed from ", from)] = data
		}
	}
	losses := 0
	for name, data := range harmed {
		must(t, os.WriteFile(path, data, 0o600))
		store := sqlite.New(path)
		err := store.Verify(t.Context())
		if got, whole := contents(t, store); !whole || got != want {
			if losses++; !isDamage(err) {
				t.Errorf("%s: records are lost, and Verify says %v", name, err)
			}
		}
		must(t, store.Close())
	}
	if losses < len(harmed)/2 {
		t.Errorf("only %d of %d harms lost a record", losses, len(harmed))
	}
}

func TestAWeekOfSnapshotsIsKeptAndDamagePushesNoneOut(t *testing.T) {
	path := sqlite.Path(t.TempDir())
	store, f := at(t, path)
	must(t, store.Maintain(t.Context(), epoch))
	same(t, "snapshots of no ledger", len(store.Snapshots()), 0)
	for n := range 9 {
		for range 2 { // The day's second task is too late for its snapshot.
			f.Add()
			must(t, store.Maintain(t.Context(), epoch.Add(time.Duration(n)*day)))
		}
	}
	week := store.Snapshots()
	same(t, "days", []string{week[0].Day, week[len(week)-1].Day}, []string{"2026-01-09", "2026-01-03"})
	for _, file := range []string{path, path + "-wal", week[0].Path} {
		info, err := os.Stat(file)
		must(t, err)
		same(t, "mode of "+file, info.Mode().Perm(), 0o600)
	}
	if _, _, err := sqlite.New(path).
		Restore(t.Context(), week[0].Path, epoch); err == nil ||
		!strings.Contains(err.Error(), "stop the gateway") {
		t.Errorf("a restore under an open ledger: %v", err)
	}
	must(t, store.Close())

	harmed := read(t, path)
	clear(harmed[1024:2048]) // The second page is the root of the tasks.
	must(t, os.WriteFile(path, harmed, 0o600))
	store, _ = at(t, path)
	if err := store.Maintain(t.Context(), epoch.Add(9*day)); !isDamage(err) {
		t.Errorf("got %v", err)
	}
	same(t, "snapshots", store.Snapshots(), week)
	must(t, store.Close())

	store, _ = at(t, path)
	tasks, kept, err := store.Restore(t.Context(), week[0].Path, epoch)
	must(t, errors.Join(err, store.Verify(t.Context())))
	same(t, "tasks", tasks, 17)
	same(t, "the damaged file is kept", bytes.Equal(read(t, kept), harmed), true)
}

func TestLogOfALostLedgerIsKeptAndNotApplied(t *testing.T) {
	path := sqlite.Path(t.TempDir())
	store, f := at(t, path)
	f.Add()
	snapshot, err := store.Snapshot(t.Context(), epoch)
	must(t, err)
	want, _ := contents(t, store)
	f.Add()
	log := read(t, path+"-wal")
	must(t, errors.Join(store.Close(), os.Truncate(path, 0), os.WriteFile(path+"-wal", log, 0o600)))

	store, _ = at(t, path)
	same(t, "damaged", isDamage(store.Verify(t.Context())), true)
	_, kept, err := store.Restore(t.Context(), snapshot, epoch)
	must(t, err)
	got, _ := contents(t, store)
	same(t, "records", got, want)
	same(t, "the log is kept", bytes.Equal(read(t, kept+"-wal"), log), true)
}

func TestOnlyReceiptsDeliveredAMonthAgoArePruned(t *testing.T) {
	store, f := at(t, sqlite.Path(t.TempDir()))
	f.Now = func() time.Time { return epoch }
	for _, sent := range []time.Time{epoch, epoch.Add(20 * day), {}} {
		subject := f.Task(f.Add())
		for _, r := range outbox.For(subject, task.Entry{Op: "op", At: task.At(epoch), Action: task.Block, WakesPM: true}) {
			if !sent.IsZero() {
				r = r.Sent(sent)
			}
			must(t, store.Write(t.Context(), ledger.Write{Receipts: []ledger.Change[outbox.Receipt]{{New: &r}}}))
		}
	}
	must(t, store.Maintain(t.Context(), epoch.Add(31*day)))
	left := map[task.Stamp]int{}
	for _, r := range f.Receipts() {
		left[r.DeliveredAt]++
	}
	same(t, "receipts and notices, by delivery", left, map[task.Stamp]int{"": 2, task.At(epoch.Add(20 * day)): 2})
}

func TestOldFileIsRefusedWhileItIsOpenAndThenRenamed(t *testing.T) {
	path := sqlite.Path(t.TempDir())
	old := filepath.Join(filepath.Dir(path), "ledger.db")
	store, f := at(t, old)
	id := f.Add()
	snapshot, err := store.Snapshot(t.Context(), epoch)
	must(t, errors.Join(err, store.Close()))
	gateway := raw(t, old) // It takes no lock but SQLite's.
	must(t, gateway.QueryRow("SELECT count(*) FROM tasks").Scan(new(int)))

	store, f = at(t, path)
	_, readErr := f.Get(t.Context(), id)
	_, _, restoreErr := store.Restore(t.Context(), snapshot, epoch)
	for _, err := range []error{readErr, restoreErr} {
		if err == nil || !strings.Contains(err.Error(), "ledger.db is open in another process; stop the gateway") {
			t.Errorf("got %v", err)
		}
	}
	must(t, gateway.Close())

	same(t, "task", f.Task(id).ID, id)
	file, _ := store.File()
	same(t, "file, and a stray one", []string{file, store.Stray()}, []string{path, ""})
}

func TestDamagedOldFileIsReportedAndKeptByARestore(t *testing.T) {
	sound, f := at(t, sqlite.Path(t.TempDir()))
	f.Add()
	snapshot, err := sound.Snapshot(t.Context(), epoch)
	must(t, err)
	for _, harmed := range []string{"x", strings.Repeat("not a database ", 100)} {
		dir := t.TempDir()
		must(t, os.WriteFile(filepath.Join(dir, "ledger.db"), []byte(harmed), 0o600))
		store, _ := at(t, filepath.Join(dir, "ledger.sqlite"))
		same(t, "damaged", isDamage(store.Verify(t.Context())), true)
		_, kept, err := store.Restore(t.Context(), snapshot, epoch)
		must(t, errors.Join(err, store.Verify(t.Context())))
		same(t, "the file that is kept", string(read(t, kept)), harmed)
	}
}
