package sqlite

import (
	"path/filepath"
	"testing"
)

func TestEveryCommitIsSynced(t *testing.T) {
	db, err := open(t.Context(), filepath.Join(t.TempDir(), "ledger.db"))
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	const full = 2
	var level int
	if err := db.QueryRow("PRAGMA synchronous").Scan(&level); err != nil || level != full {
		t.Errorf("synchronous is %d: %v", level, err)
	}
}
