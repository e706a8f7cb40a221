package sqlite

import (
	"path/filepath"
	"testing"
)

func TestEveryCommitIsSyncedAndOnlyALocalDiskHasWAL(t *testing.T) {
	path := filepath.Join(t.TempDir(), "ledger.sqlite")
	if err := create(t.Context(), path); err != nil {
		t.Fatal(err)
	}
	// One file moves between disks. Level 2 is FULL.
	for _, c := range []struct {
		local bool
		want  string
	}{{true, "wal 2 1024"}, {false, "delete 2 1024"}, {true, "wal 2 1024"}} {
		db, err := open(t.Context(), path, c.local)
		if err != nil {
			t.Fatal(err)
		}
		var got string
		err = db.QueryRow("SELECT journal_mode || ' ' || synchronous || ' ' || page_size FROM pragma_journal_mode, pragma_synchronous, pragma_page_size").
			Scan(&got)
		if db.Close(); err != nil || got != c.want {
			t.Errorf("got %q, want %q: %v", got, c.want, err)
		}
	}
}
