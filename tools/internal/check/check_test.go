package check

import (
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestChangedFileFailsTheCheckAndIsPutBack(t *testing.T) {
	file := filepath.Join(t.TempDir(), "go.mod")
	write := func(text string) func() error {
		return func() error { return os.WriteFile(file, []byte(text), 0o644) }
	}
	if err := write("old")(); err != nil {
		t.Fatal(err)
	}
	if err := unchangedBy("sync", []string{file}, write("old")); err != nil {
		t.Error(err)
	}
	err := unchangedBy("sync", []string{file}, write("new"))
	if after, _ := os.ReadFile(file); err == nil || string(after) != "old" {
		t.Errorf("%v, and the file has %q", err, after)
	}
}

func TestMisspeltStepOrModuleIsAnErrorAndNotAnEmptyRun(t *testing.T) {
	for _, options := range []Options{{Only: []string{"typo"}}, {Modules: []string{"typo"}}} {
		if err := Run(t.Context(), io.Discard, options); err == nil || !strings.Contains(err.Error(), `"typo"`) {
			t.Errorf("%+v: %v", options, err)
		}
	}
}
