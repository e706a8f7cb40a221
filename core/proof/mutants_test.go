package proof_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/clawcrew/clawcrew/core/proof"
	"github.com/clawcrew/clawcrew/core/text"
)

func TestMutantsGiveTheirCountAndUpToThreeSurvivors(t *testing.T) {
	swapped := proof.Mutant{Path: "parse.go", Line: 88, Was: "if n > limit {", Became: "if n <= limit {"}
	dropped := proof.Mutant{Path: "a.go", Line: 1, Was: "save()"}
	const faults = " faults that we put into the changed lines."
	for _, c := range []struct {
		mutants *proof.Mutants
		want    string
	}{
		{nil, ""},
		{&proof.Mutants{Run: 2, Caught: 2, CutOff: true}, "The tests caught 2 of 2" + faults + " There was no time for more."},
		{
			&proof.Mutants{Run: 6, Caught: 5, Survivors: []proof.Mutant{swapped}},
			"The tests caught 5 of 6" + faults + " Not caught:\n  parse.go:88   if n > limit   became   if n <= limit",
		},
		{
			&proof.Mutants{Run: 4, Survivors: slices.Repeat([]proof.Mutant{dropped}, 4)},
			"The tests caught 0 of 4" + faults + " The first 3 that were not caught:" +
				strings.Repeat("\n  a.go:1   save()   was dropped", 3),
		},
	} {
		if diff := cmp.Diff(c.want, strings.Join(c.mutants.Lines(), "\n")); diff != "" {
			t.Error(diff)
		}
	}
}

func TestNoCodeLeavesItsSpanInAChat(t *testing.T) {
	survivor := proof.Mutant{Path: "__a__.js", Line: 1, Was: "f(`*`, a*b)"}
	got := text.Inert(survivor.Describe(text.Code), 100)
	if diff := cmp.Diff("`__a__.js:1`   `f(ˋ*ˋ, a*b)`   was dropped", got); diff != "" {
		t.Error(diff)
	}
}
