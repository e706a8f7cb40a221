package gen

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/clawcrew/clawcrew/tools/bridge"
	"github.com/clawcrew/clawcrew/tools/internal/workspace"
)

func TestGeneratedFilesAreFresh(t *testing.T) {
	plugins, err := workspace.Plugins()
	if err != nil {
		t.Fatal(err)
	}
	for _, plugin := range plugins {
		if err := Check(t.Context(), plugin); err != nil {
			t.Error(err)
		}
	}
}

func TestOnlyWhatDiffersIsStale(t *testing.T) {
	dir := t.TempDir()
	at := func(name string) string { return filepath.Join(dir, name) }
	for name, text := range map[string]string{"same": "1", "edited": "by hand", "manual": "a\n" + tableStart + "\nold\n" + tableEnd + "\nz"} {
		if err := os.WriteFile(at(name), []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	got, err := compare(workspace.Plugin{Dir: dir, Manual: at("manual")},
		bridge.Generated{Files: map[string]string{"same": "1", "edited": "2", "missing": "3"}, ConfigTable: "new\n"})
	want := map[string]string{
		at("edited"):  "2",
		at("missing"): "3",
		at("manual"):  "a\n" + tableStart + "\nnew\n" + tableEnd + "\nz",
	}
	if diff := cmp.Diff(want, got); err != nil || diff != "" {
		t.Error(err, diff)
	}
}
