package engine_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/fleetmind/internal/engine"
	"github.com/clawcrew/clawcrew/fleetmind/testbed/ledgertest"
)

func TestFolderOfAnAbandonedTaskOfARemovedProjectIsKeptAndNamed(t *testing.T) {
	w := newWorkshop(t, ledgertest.SQLite)
	id := w.delegate(nil)
	w.types("abandon " + id)
	folder := w.project.Repo.Folder(id)
	kept := w.project.Repo.KeptFolder(id)
	must(t, os.MkdirAll(folder, 0o700))
	must(t, os.WriteFile(filepath.Join(folder, "draft.txt"), []byte("Half done."), 0o600))
	w.open(func(e *engine.Engine) { e.Projects = nil })
	holds(t, w.told("is no longer in the config"), id, kept)
	w.until(id, "to have its folder moved", func(*task.Task) bool {
		_, err := os.Stat(filepath.Join(kept, "draft.txt"))
		return err == nil
	})
}
