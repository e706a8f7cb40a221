package sandbox

import (
	"errors"
	"path/filepath"
	"strings"
	"testing"
)

// offer makes Choose choose afresh among some mechanisms, until the test ends.
func offer(t *testing.T, offered ...Mechanism) {
	all := mechanisms
	mechanisms = offered
	chosen.mechanism = nil
	t.Cleanup(func() {
		mechanisms = all
		chosen.mechanism = nil
	})
}

func TestMechanismThatHoldsNothingIsNotChosen(t *testing.T) {
	t.Setenv(leakyVariable, "1")
	offer(t, leaky)
	_, err := Choose(t.Context())
	if err == nil || !strings.Contains(err.Error(), "leaky: a command could read a file outside") {
		t.Errorf("alone, it gave %v", err)
	}
	offer(t, leaky, landlock)
	mechanism, err := Choose(t.Context())
	if mechanism.Name != landlock.Name {
		t.Errorf("it chose %q: %v", mechanism.Name, err)
	}
}

func TestProgramThatIsNoLauncherStartsNoCommand(t *testing.T) {
	dir := t.TempDir()
	file := filepath.Join(dir, "cell.json")
	scope := Scope{Folder: dir, Cache: dir}
	cell, err := Open(t.Context(), file, scope)
	must(t, err)
	defer cell.Close()

	canLaunch.Store(false)
	defer canLaunch.Store(true)
	if _, err := Open(t.Context(), file, scope); !errors.Is(err, ErrNoLauncher) {
		t.Errorf("opening a cell gave %v", err)
	}
	if _, err := cell.Command("true"); !errors.Is(err, ErrNoLauncher) {
		t.Errorf("a command in a cell that is open gave %v", err)
	}
}
