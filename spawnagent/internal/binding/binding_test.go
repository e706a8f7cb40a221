package binding

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/clawcrew/clawcrew/core/preset"
)

var (
	reader  = Binding{"reader", "Read.", preset.Limits{{Allow: []string{"read"}}}}
	writer  = Binding{"writer", "Write.", preset.Limits{{Allow: []string{"read", "write"}}}}
	nothing = Binding{"nothing", "", preset.Limits{{Allow: []string{}}}}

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
	if err := s.Spawn(binding.Preset+label, intent(binding, label), func() (string, error) { return "", errCrash }); !errors.Is(err, errCrash) {
		t.Fatal(err)
	}
}

func expect(t *testing.T, s *Store, child string, lookup Lookup, want *Binding) {
	t.Helper()
	got, err := s.Whole(t.Context(), child, lookup)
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
				must(t, s.Spawn(child, intent(binding, "same"), func() (string, error) { time.Sleep(4 * time.Second); return child, nil }))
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
			must(t, s.Spawn("id", intent(reader, "slow"), func() (string, error) { time.Sleep(time.Minute); return "child", nil }))
		}()
		synctest.Wait()
		expect(t, s, "child", childOf("parent", "slow", 0), &reader)
		expect(t, s, "plain", childOf("parent", "", -Patience), &Binding{Preset: "reader", Limits: reader.Limits})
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
	expect(t, s, "child", childOf("parent", "lost", time.Hour), &reader)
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
	got, err := s.Whole(t.Context(), "child", childOf("parent", "same", 0))
	if err != nil || got.Prompt != "" || got.Limits.Permits("write") || !got.Limits.Permits("read") {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestAGrandchildsBindingOutlivesItsParent(t *testing.T) {
	dir, inherited := t.TempDir(), &Binding{Preset: "reader", Limits: reader.Limits}
	s := Open(dir)
	spawn(t, s, reader, "child")
	expect(t, s, "early", childOf("child", "", 0), inherited)
	must(t, errors.Join(s.Bequeath("1", "child", reader), s.Settle("1", "child", "queued")))
	must(t, errors.Join(s.Bequeath("2", "child", reader), s.Settle("2", "child", "")))
	if len(files(dir)) != 3 {
		t.Errorf("want three bindings and no intent: %q", files(dir))
	}
	must(t, errors.Join(s.Bequeath("3", "child", reader), s.Drop("child")))
	for _, grandchild := range []string{"early", "queued", "unsettled"} {
		expect(t, Open(dir), grandchild, childOf("child", "", 0), inherited)
	}
}

func TestABindingThatCannotBeReadIsAnErrorForItsChildrenToo(t *testing.T) {
	for _, text := range []string{"", "{", "{}", "null", `{"version":1,"sessionKey":"child"}`, `{"version":2,"sessionKey":"child","limits":[{}]}`, `{"version":1,"limits":[{}]}`} {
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
	if _, refused := s.Limits(t.Context(), "child", childOf("parent", "label", 0)); err == nil || !strings.Contains(err.Error(), "child has started") || refused == nil {
		t.Errorf("got %v and %v", err, refused)
	}
}
