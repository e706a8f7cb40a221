package binding

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/clawcrew/clawcrew/core/preset"
)

var (
	reader  = Binding{Preset: "reader", Prompt: "Read.", Limits: preset.Limits{{Allow: []string{"read"}}}}
	writer  = Binding{Preset: "writer", Prompt: "Write.", Limits: preset.Limits{{Allow: []string{"read", "write"}}}}
	nothing = Binding{Preset: "nothing", Prompt: "", Limits: preset.Limits{{Allow: []string{}}}}

	errCrash = errors.New("the spawn was cut short")
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func intent(binding Binding, label string) Intent {
	return Intent{binding, "parent", label, time.Now()}
}

func childOf(parent, label string, age time.Duration) Lookup {
	return func(context.Context, string) (*Session, error) {
		return &Session{parent, label, time.Now().Add(age).UnixMilli()}, nil
	}
}

func spawn(t *testing.T, s *Store, binding Binding, child string) {
	t.Helper()
	must(t, s.Spawn(child, intent(binding, "label"), func() (string, error) { return child, nil }))
}

func crash(t *testing.T, s *Store, binding Binding, label string) {
	t.Helper()
	if err := s.Spawn(
		binding.Preset+label,
		intent(binding, label),
		func() (string, error) { return "", errCrash },
	); !errors.Is(
		err,
		errCrash,
	) {
		t.Fatal(err)
	}
}

func expect(t *testing.T, s *Store, child string, lookup Lookup, want *Binding) {
	t.Helper()
	got, err := s.WithPrompt(t.Context(), child, lookup)
	if diff := cmp.Diff(want, got); diff != "" || err != nil {
		t.Errorf("%s: %v (-want +got):\n%s", child, err, diff)
	}
}

func files(dir string) []string {
	found, _ := filepath.Glob(filepath.Join(dir, "spawn-agent", "*", "*"))
	return found
}

func TestABindingOutlivesTheProcessAndGoesWithItsSession(t *testing.T) {
	dir := t.TempDir()
	spawn(t, Open(dir), nothing, "child")
	s := Open(dir)
	expect(t, s, "child", nil, &nothing)
	must(t, s.Drop("child"))
	if _, err := s.Limits(t.Context(), "child", nil); err == nil || files(dir) != nil {
		t.Errorf("a deleted session's run goes on, or files are left: %q", files(dir))
	}
}

func TestAChildThatStartsFirstWaitsForItsOwnSpawn(t *testing.T) {
	dir := t.TempDir()
	synctest.Test(t, func(t *testing.T) {
		s, began := Open(dir), time.Now()
		for child, binding := range map[string]Binding{"r": reader, "w": writer} {
			go func() {
				must(
					t,
					s.Spawn(
						child,
						intent(binding, "same"),
						func() (string, error) { time.Sleep(4 * time.Second); return child, nil },
					),
				)
			}()
		}
		synctest.Wait()
		if expect(t, s, "stranger", childOf("other", "same", 0), nil); time.Since(began) > 0 {
			t.Error("another parent's child waited")
		}
		go expect(t, s, "plain", childOf("parent", "same", 0), nil)
		go expect(t, s, "w", func(context.Context, string) (*Session, error) { return nil, nil }, &writer)
		expect(t, s, "r", childOf("parent", "same", 0), &reader)
		synctest.Wait()
	})
}

func TestAChildThatOutwaitsItsSpawnGoesByTheIntent(t *testing.T) {
	dir := t.TempDir()
	synctest.Test(t, func(t *testing.T) {
		s := Open(dir)
		go func() {
			must(
				t,
				s.Spawn(
					"id",
					intent(reader, "slow"),
					func() (string, error) { time.Sleep(time.Minute); return "child", nil },
				),
			)
		}()
		synctest.Wait()
		expect(t, s, "child", childOf("parent", "slow", 0), &reader)
		expect(t, s, "plain", childOf("parent", "", -SpawnWait), &Binding{Preset: "reader", Limits: reader.Limits})
		time.Sleep(time.Minute)
		expect(t, s, "plain", childOf("parent", "", 0), nil)
	})
}

func TestACrashAfterTheIntentLeavesNoFreeChild(t *testing.T) {
	dir := t.TempDir()
	crash(t, Open(dir), reader, "lost")
	s := Open(dir)
	expect(t, s, "earlier", childOf("parent", "", -time.Minute), nil)
	expect(t, s, "much later", childOf("parent", "", time.Hour), nil)
	expect(t, s, "relabelled", childOf("parent", "changed", 0), &Binding{Preset: "reader", Limits: reader.Limits})
	expect(t, s, "too late", childOf("parent", "lost", IntentLife+time.Second), nil)
	expect(t, s, "child", childOf("parent", "lost", IntentLife/2), &reader)
	expect(t, s, "plain", childOf("parent", "", 0), nil)
	must(t, errors.Join(s.Drop("child"), s.Drop("relabelled")))
	if left := files(dir); left != nil {
		t.Errorf("left: %q", left)
	}
}

func TestAChildOfTwoPossibleIntentsGetsTheLimitsOfBoth(t *testing.T) {
	s := Open(t.TempDir())
	crash(t, s, reader, "same")
	crash(t, s, writer, "same")
	got, err := s.WithPrompt(t.Context(), "child", childOf("parent", "same", 0))
	if err != nil || got.Prompt != "" || got.Limits.Permits("write") || !got.Limits.Permits("read") {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestAGrandchildsBindingOutlivesItsParent(t *testing.T) {
	dir, inherited := t.TempDir(), &Binding{Preset: "reader", Limits: reader.Limits}
	s := Open(dir)
	spawn(t, s, reader, "child")
	expect(t, s, "early", childOf("child", "", 0), inherited)
	must(t, errors.Join(s.ExpectChild("1", "child", reader), s.BindChild("1", "child", "queued")))
	must(t, errors.Join(s.ExpectChild("2", "child", reader), s.BindChild("2", "child", "")))
	if len(files(dir)) != 3 {
		t.Errorf("want three bindings and no intent: %q", files(dir))
	}
	must(t, errors.Join(s.ExpectChild("3", "child", reader), s.Drop("child")))
	for _, grandchild := range []string{"early", "queued", "unsettled"} {
		expect(t, Open(dir), grandchild, childOf("child", "", 0), inherited)
	}
}

func TestABindingThatCannotBeReadIsAnErrorForItsChildrenToo(t *testing.T) {
	for _, text := range []string{"", "{", "{}", "null", `{"version":1,"sessionKey":"child"}`, `{"version":3,"sessionKey":"child","limits":[{}]}`, `{"version":1,"limits":[{}]}`} {
		s := Open(t.TempDir())
		spawn(t, s, reader, "child")
		expect(t, s, "child", nil, &reader)
		must(t, os.WriteFile(s.bindingPath("child"), []byte(text), 0o600))
		_, own := s.Limits(t.Context(), "child", nil)
		_, below := s.Limits(t.Context(), "grandchild", childOf("child", "", 0))
		if own == nil || below == nil {
			t.Errorf("%q gives %v and %v", text, own, below)
		}
	}
}

func TestABindingThatCannotBeWrittenLeavesTheChildRefused(t *testing.T) {
	dir := t.TempDir()
	s := Open(dir)
	err := s.Spawn("id", intent(reader, "label"), func() (string, error) {
		return "child", os.Symlink("nowhere", filepath.Join(dir, "spawn-agent", "bindings"))
	})
	if _, refused := s.Limits(
		t.Context(),
		"child",
		childOf("parent", "label", 0),
	); err == nil || !strings.Contains(err.Error(), "child has started") ||
		refused == nil {
		t.Errorf("got %v and %v", err, refused)
	}
}

func TestTwoPendingSpawnsWithOneLabelStayApart(t *testing.T) {
	s := Open(t.TempDir())
	var labels []string
	for _, binding := range []Binding{reader, writer, nothing} {
		crash(t, s, binding, "same")
		label, err := s.UniqueLabel(binding.Preset+"same", "parent")
		must(t, err)
		labels = append(labels, label)
	}
	if diff := cmp.Diff([]string{"same", "same (2)", "same (3)"}, labels); diff != "" {
		t.Fatal(diff)
	}
	expect(t, s, "w", childOf("parent", labels[1], 0), &writer)
	expect(t, s, "r", childOf("parent", labels[0], 0), &reader)
}

func TestEmptyListOfAgentsIsKeptAsALimit(t *testing.T) {
	dir, lead := t.TempDir(), Binding{Preset: "lead", Limits: reader.Limits, Agents: []string{}}
	spawn(t, Open(dir), lead, "child")
	expect(t, Open(dir), "child", nil, &lead)
	if r, err := load(files(dir)[0]); err != nil || r.Version != 2 {
		t.Errorf("got format %d, %v", r.Version, err)
	}
}

// Release 0.1.0 wrote these files.
func TestWhatTheFirstReleaseStoredStillBinds(t *testing.T) {
	dir := t.TempDir()
	must(t, os.CopyFS(dir, os.DirFS("testdata/0.1.0")))
	s := Open(dir)
	expect(t, s, "child", nil, &reader)
	expect(t, s, "grandchild", childOf("child", "", 0), &Binding{Preset: "reader", Limits: reader.Limits})
	expect(
		t,
		s,
		"pending",
		childOf("parent", "pending", time.Until(time.Date(2026, 1, 2, 3, 5, 0, 0, time.UTC))),
		&writer,
	)
	if count, faults := s.Check(); count != 3 || faults != nil {
		t.Errorf("%d bindings, with the faults %v", count, faults)
	}
}

// Commit ea96132 wrote this binding, which has version 2.
func TestReleasedBindingStillLimitsWhatAChildMaySpawn(t *testing.T) {
	dir := t.TempDir()
	must(t, os.CopyFS(dir, os.DirFS("testdata/ea96132")))
	expect(
		t,
		Open(dir),
		"child",
		nil,
		&Binding{Preset: "lead", Prompt: "Lead.", Limits: reader.Limits, Agents: []string{"reader"}},
	)
}

func TestSweepRemovesOnlyWhatNoSessionNeeds(t *testing.T) {
	dir := t.TempDir()
	synctest.Test(t, func(t *testing.T) {
		s := Open(dir)
		spawn(t, s, reader, "kept")
		spawn(t, s, reader, "gone")
		crash(t, s, reader, "never came")
		crash(t, s, writer, "queued")
		queued := &Session{"parent", "queued", time.Now().UnixMilli()}
		time.Sleep(IntentLife + time.Second)
		crash(t, s, nothing, "fresh")
		sessions := Sessions{
			Lookup:   func(context.Context, string) (*Session, error) { return queued, nil },
			Children: func(context.Context, string) ([]string, error) { return nil, errCrash },
			Gone:     func(context.Context, []string) ([]string, error) { return nil, errCrash },
		}
		if err := s.Sweep(t.Context(), sessions); err == nil || len(files(dir)) != 5 {
			t.Fatalf("with a host that does not answer: %v, and %q are left", err, files(dir))
		}
		sessions.Children = func(context.Context, string) ([]string, error) { return []string{"kept", "not yet run"}, nil }
		sessions.Gone = func(context.Context, []string) ([]string, error) { return []string{"gone"}, nil }
		must(t, s.Sweep(t.Context(), sessions))
		want := []string{s.bindingPath("kept"), s.bindingPath("not yet run"), s.intentPath("parent", "nothingfresh")}
		if diff := cmp.Diff(slices.Sorted(slices.Values(want)), files(dir)); diff != "" {
			t.Error(diff)
		}
		expect(t, s, "not yet run", nil, &writer)
	})
}
