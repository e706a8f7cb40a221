package results_test

import (
	"maps"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/clawcrew/clawcrew/core/changeset"
	"github.com/clawcrew/clawcrew/core/results"
)

func passing(names ...string) *results.Run {
	run := &results.Run{Tests: tests{}}
	for _, name := range names {
		run.Tests[name] = passed
	}
	return run
}

func replacing(removed, added string) []changeset.Diff {
	return []changeset.Diff{{Hunks: []changeset.Hunk{{Removed: []string{removed}, Added: []string{added}}}}}
}

func TestMovedOrRenamedTestIsNeitherLostNorNew(t *testing.T) {
	type counts struct{ Lost, New, Renamed int }
	for name, c := range map[string]struct {
		base, change *results.Run
		diffs        []changeset.Diff
		sources      []string
		want         counts
	}{
		"a moved file": {
			base:    passing("tests.test_a.TestX › test_one[1]"),
			change:  passing("tests.unit.test_b.TestX › test_one[1]"),
			sources: []string{"tests/test_a.py"},
		},
		"a moved package": {
			base: passing("m/a › TestOne"), change: passing("m/b › TestOne"), sources: []string{"a/a_test.go"},
		},
		"a namesake elsewhere, with nothing moved": {
			base: passing("m/a › TestOne"), change: passing("m/b › TestOne"), sources: []string{"c/c_test.go"},
			want: counts{Lost: 1, New: 1},
		},
		"a test with subtests": {
			base:   passing("m › TestOld", "m › TestOld/a"),
			change: passing("m › TestNew", "m › TestNew/a"),
			diffs:  replacing("func TestOld(t *testing.T) {", "func TestNew(t *testing.T) {"),
			want:   counts{Renamed: 1},
		},
		"a subtest with spaces": {
			base: passing("m › TestA/no_sign"), change: passing("m › TestA/a_plus"),
			diffs: replacing(`"no sign": 1,`, `"a plus": 1,`), want: counts{Renamed: 1},
		},
		"a Rust test": {
			base: passing("calc › tests::adds"), change: passing("calc › tests::sums"),
			diffs: replacing("fn adds() {", "fn sums() {"), want: counts{Renamed: 1},
		},
		"another test in its place": {
			base: passing("m › TestOld"), change: passing("m › TestNew"),
			diffs: replacing("func TestOld(t *testing.T) { hard(t) }", "func TestNew(t *testing.T) {}"),
			want:  counts{Lost: 1, New: 1},
		},
	} {
		e := results.Evidence{Base: c.base, Change: c.change}
		e.FollowTests(c.diffs, c.sources)
		judged := e.Judge().Tests
		got := counts{Lost: judged.Lost.Count, New: judged.New.Count, Renamed: len(e.Renamed)}
		if diff := cmp.Diff(c.want, got); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}

func TestFollowingTestsDropsNoneAndLeavesTheBasesRunAlone(t *testing.T) {
	names := rapid.SliceOf(rapid.StringMatching(`(test_[ab] › )?[xy](/[xy])?`))
	rapid.Check(t, func(t *rapid.T) {
		base := passing(names.Draw(t, "base")...)
		before := maps.Clone(base.Tests)
		e := results.Evidence{Base: base, Change: passing(names.Draw(t, "change")...)}
		e.FollowTests(replacing("x", "y"), []string{"test_a.py"})
		if len(e.Base.Tests) != len(before) || !maps.Equal(base.Tests, before) {
			t.Fatalf("%v became %v", before, e.Base.Tests)
		}
	})
}
