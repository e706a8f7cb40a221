package sandbox

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// offer makes Choose choose afresh among some mechanisms, until the test ends.
func offer(t *testing.T, offered ...Mechanism) {
	all := mechanisms
	mechanisms = offered
	clear(chosen.byOpenNetwork)
	t.Cleanup(func() {
		mechanisms = all
		clear(chosen.byOpenNetwork)
	})
}

func TestMechanismThatHoldsNothingIsNotChosen(t *testing.T) {
	t.Setenv(leakyVariable, "1")
	offer(t, leaky)
	_, err := Choose(t.Context(), false)
	if err == nil || !strings.Contains(err.Error(), "leaky: a command could read a file outside") {
		t.Errorf("alone, it gave %v", err)
	}
	offer(t, leaky, landlock)
	mechanism, err := Choose(t.Context(), true)
	if mechanism.Name != landlock.Name {
		t.Errorf("it chose %q: %v", mechanism.Name, err)
	}
}

func TestEachAttemptOfTheSelfTestCanSucceed(t *testing.T) {
	t.Setenv(leakyVariable, "1")
	dir, err := os.MkdirTemp("", "s") // A socket's path must be short.
	must(t, err)
	defer os.RemoveAll(dir)
	outside, _, err := makeCanaries(t.Context(), dir)
	must(t, err)
	m := machine{TB: t, root: t.TempDir()}
	m = m.withCell(leaky, Scope{Folder: m.root, Cache: m.root})
	found, err := runProbe(t.Context(), m.Cell, outside)
	must(t, err)
	for i, a := range attempts {
		if !found.Succeeded[i] {
			t.Errorf("with nothing to stop it, a command could not %s", a.what)
		}
	}
}

func TestLandlockAloneOpensNoCellWithAClosedNetwork(t *testing.T) {
	offer(t, landlock)
	dir := t.TempDir()
	_, err := Open(t.Context(), filepath.Join(dir, "cell.json"), Scope{Folder: dir, Cache: dir})
	unavailable, ok := errors.AsType[*Unavailable](err)
	if !ok || !unavailable.OnlyWithOpenNetwork {
		t.Errorf("it gave %v", err)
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
