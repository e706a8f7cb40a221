package sqlite_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/fleetmind/internal/ledger"
	"github.com/clawcrew/clawcrew/fleetmind/internal/ledger/sqlite"
	"github.com/clawcrew/clawcrew/fleetmind/testbed/ledgertest"
)

func search(t *testing.T, store *sqlite.Store, text string, page ledger.Page) (ids []string, total int) {
	t.Helper()
	tasks, total, err := store.Search(t.Context(), ledger.Selection{}, ledger.Words(text), page)
	must(t, err)
	for found, err := range tasks {
		must(t, err)
		ids = append(ids, found.ID)
	}
	return ids, total
}

func TestReleasedLedgerIsCountedAndSearchedWhole(t *testing.T) {
	path := filepath.Join(t.TempDir(), "ledger.sqlite")
	must(t, os.WriteFile(path, read(t, "../../front/cli/testdata/0.1.0/ledger.db"), 0o600))
	_, err := raw(t, path).Exec(`INSERT INTO tasks VALUES ('0000000b', 1, 'lost', 'site', 'forge', '', NULL, '{}')`)
	must(t, err)
	store, f := at(t, path)
	f.Do("00000001", task.Ack) // It moves before anything has looked at the catalog.
	nextDay := f.Task("00000002").Touched().Add(day)

	counts, err := store.Count(t.Context(), ledger.Scope{Project: "site"}, nextDay)
	must(t, err)
	same(t, "stages", counts.Stages, map[task.Stage]int{
		task.StageQueued: 1, task.StageWorking: 2, task.StageBlocked: 1, task.StageSignoff: 1,
		task.StageShipped: 1, task.StageSignedOff: 1, task.StageMerged: 1, task.StageAbandoned: 1,
	})
	same(t, "needs", counts.Needs, map[task.Need]int{task.NeedsAnswer: 1, task.NeedsSignoff: 1})
	_, stuck, err := store.Stuck(t.Context(), "site", nextDay, 1)
	must(t, err)
	malformed, err := store.Malformed(t.Context(), 5)
	must(t, err)
	_, all := search(t, store, "it loads", ledger.Page{Limit: 1})
	same(t, "stuck, malformed and found", []int{stuck, len(malformed), all}, []int{7, 1, 9})

	// The index names a task by its rowid, so a snapshot must not close the gap that a removed one leaves.
	_, err = raw(t, path).Exec("DELETE FROM tasks WHERE id = '00000002'")
	must(t, err)
	snapshot, err := store.Snapshot(t.Context(), nextDay)
	must(t, err)
	restored, _ := at(t, sqlite.Path(t.TempDir()))
	_, _, err = restored.Restore(t.Context(), snapshot, nextDay)
	must(t, err)
	for text, want := range map[string]string{"CAFÉ": "00000001", "cafe": "00000001", "pixel": "00000008"} {
		found, _ := search(t, restored, text, ledger.Page{Limit: 5})
		same(t, text, found, []string{want})
	}
}

func TestCatalogOfFormat3IsMadeAgain(t *testing.T) {
	path := sqlite.Path(t.TempDir())
	store, f := at(t, path)
	id := f.Do(f.Add(func(d *task.Draft) { d.Title = "Open the café" }), task.Block)
	must(t, store.Close())
	_, err := raw(t, path).Exec(`DROP TABLE plans; DROP INDEX tasks_by_need; ALTER TABLE tasks DROP need;
		DROP INDEX tasks_by_stage; CREATE INDEX tasks_by_stage ON tasks (stage, changed, needs_from, project);
		INSERT OR REPLACE INTO words (rowid, text) SELECT rowid, 'open the café' FROM tasks; PRAGMA user_version = 3`)
	must(t, err)

	store, _ = at(t, path)
	found, _ := search(t, store, "cafe", ledger.Page{Limit: 5})
	same(t, "found", found, []string{id})
	counts, err := store.Count(t.Context(), ledger.Scope{Worker: "forge"}, time.Now())
	must(t, err)
	same(t, "needs", counts.Needs, map[task.Need]int{task.NeedsAnswer: 1})
}

func TestWordsOfFormat4AreFoldedAgain(t *testing.T) {
	path := sqlite.Path(t.TempDir())
	store, f := at(t, path)
	id := f.Add(func(d *task.Draft) { d.Title = "Ship to Łódź" })
	must(t, store.Close())
	_, err := raw(t, path).Exec(`PRAGMA user_version = 4;
		INSERT OR REPLACE INTO words (rowid, text) SELECT rowid, 'ship to łodz' FROM tasks`)
	must(t, err)

	store, _ = at(t, path)
	for _, text := range []string{"lodz", "Łódź"} {
		found, _ := search(t, store, text, ledger.Page{Limit: 5})
		same(t, text, found, []string{id})
	}
}

func TestPagesOfManyMatchesHoldEachOnceByLastChange(t *testing.T) {
	t.Parallel()
	store, _ := at(t, sqlite.Path(t.TempDir()))
	var w ledger.Write
	var want []string
	for i := range 1030 {
		d := task.Draft{
			ID:               fmt.Sprintf("%08x", i),
			Project:          "p",
			Worker:           "w",
			DelegatedBy:      "pm",
			DefinitionOfDone: "other",
		}
		if i%100 != 0 {
			d.DefinitionOfDone, want = "wanted", append(want, d.ID)
		}
		made, err := task.New(d, "create", epoch.Add(time.Duration(i)*time.Second))
		if err == nil && i%7 == 0 {
			made, err = task.Next(
				made,
				ledgertest.Operator.Request(ledgertest.Move(task.Abandon)),
				"abandon",
				made.Touched(),
			)
		}
		must(t, err)
		w.Tasks = append(w.Tasks, ledger.Change[task.Task]{New: &made})
	}
	must(t, store.Write(t.Context(), w))
	slices.Reverse(want)
	for _, offset := range []int{0, 50, 1000, 2000} {
		found, total := search(t, store, "wanted", ledger.Page{Offset: offset, Limit: 50})
		same(t, "total", total, len(want))
		same(
			t,
			fmt.Sprint("from ", offset),
			fmt.Sprint(found),
			fmt.Sprint(want[min(offset, len(want)):min(offset+50, len(want))]),
		)
	}
}

func TestWordsOfAMoveAreEnteredByTheNextSearchOrUpkeep(t *testing.T) {
	path := sqlite.Path(t.TempDir())
	store, f := at(t, path)
	id := f.Add()
	block := func(reason string) {
		_, err := f.Move(t.Context(), id, task.Move{Action: task.Block, Worker: "forge", Note: reason})
		must(t, err)
	}
	found := func(word string) int { _, n := search(t, store, word, ledger.Page{Limit: 1}); return n }
	block("apples")
	same(t, "found", found("apples"), 1)
	f.Do(id, task.Unblock)
	block("pears")
	must(t, store.Maintain(t.Context(), epoch))
	var behind int
	must(t, raw(t, path).QueryRow("SELECT sum(reworded) FROM tasks").Scan(&behind))
	same(t, "behind, old and new", []int{behind, found("apples"), found("pears")}, []int{0, 0, 1})
}
