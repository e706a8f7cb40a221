package proof_test

import (
	"flag"
	"fmt"
	"maps"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/clawcrew/clawcrew/core/proof"
)

func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

func TestTestsSayWhetherAnyNoticesTheChange(t *testing.T) {
	one, two := proof.Names{Count: 1}, proof.Names{Count: 2}
	for want, tests := range map[string]*proof.Tests{
		"Only the exit status was seen: the checks give no result for each test.": nil,
		"1 test passes. No test notices this change.":                             {Passed: 1},
		"1,200 tests pass, and 2 are new.":                                        {Passed: 1200, New: two, OnlyTests: true},
		"212 tests pass. 2 are new, and both fail without this change.":           {Passed: 212, New: two, Failing: two},
		"3 tests pass, 2 are new, and 1 fails without this change.":               {Passed: 3, New: two, Failing: one},
	} {
		if diff := cmp.Diff(want, tests.String()); diff != "" {
			t.Error(diff)
		}
	}
}

func TestComplaintHasTheOutputOfTheChangesOwnFailure(t *testing.T) {
	p := proof.Proof{Problem: "It failed.", Commands: []proof.CommandRun{
		{Command: "passes", Output: "fine"},
		{Command: "trial", Exit: 1, Output: "the branch's tests", BranchTests: true},
		{Command: "fails", Exit: 2, Output: "the cause"},
	}}
	if diff := cmp.Diff("It failed.\n\nThe end of its output:\nthe cause", p.Complaint()); diff != "" {
		t.Error(diff)
	}
}

func TestNoNameCanAddALineToTheAccount(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		name := rapid.StringMatching(`[a\n\r ]{0,6}`).Draw(t, "name")
		p := proof.Proof{
			Passed:    rapid.Bool().Draw(t, "passed"),
			Problem:   name,
			Commands:  []proof.CommandRun{{Command: name}},
			Files:     []proof.File{{Path: name}},
			FileCount: 1,
			Mutants:   &proof.Mutants{Run: 1, Survivors: []proof.Mutant{{Path: name, Was: name, Became: name}}},
			Flags:     []proof.Flag{{Path: name, Reason: "is protected"}},
		}
		for _, line := range p.Account(proof.FewPaths([]string{name})) {
			if strings.ContainsAny(line, "\r\n") {
				t.Fatalf("%q is more than one line", line)
			}
		}
	})
}

func TestNoNumberOfFlagsOfOneKindHidesAnother(t *testing.T) {
	kinds := rapid.SampledFrom([]proof.FlagKind{proof.TestLost, proof.ProtectedFile, proof.StrayFile})
	rapid.Check(t, func(t *rapid.T) {
		want := rapid.MapOfN(kinds, rapid.IntRange(1, 60), 1, 3).Draw(t, "counts")
		var flags []proof.Flag
		for kind, count := range want {
			for n := range count {
				flags = append(flags, proof.Flag{Kind: kind, Path: fmt.Sprint(kind, n)})
			}
		}
		var first proof.Proof
		first.AddFlags(flags)
		again := first
		again.AddFlags(flags)
		if !maps.Equal(again.FlagCounts, want) || len(again.Reasons()) > 2*len(want) || again.RaisesMoreThan(&first) {
			t.Fatalf("the same flags twice gave %v: %q", again.FlagCounts, again.Reasons())
		}
		again.AddFlags(append(flags, proof.Flag{Kind: kinds.Draw(t, "kind"), Path: "one more"}))
		if !again.RaisesMoreThan(&first) {
			t.Fatal("one more flag is not noticed")
		}
	})
}
