package proof

import (
	"fmt"
	"slices"
	"strings"

	"github.com/clawcrew/clawcrew/core/text"
)

// Tests is what a project's tests say of a change.
type Tests struct {
	Passed int   `json:"passed"`
	New    Names `json:"new,omitzero"`
	// Revived were skipped or failing on the base, and now pass.
	Revived Names `json:"revived,omitzero"`
	// Lost passed on the base, and are now missing or skipped.
	Lost Names `json:"lost,omitzero"`
	// On the base's code, Failing fail, and Broken do not compile or load.
	Failing Names `json:"failWithout,omitzero"`
	Broken  Names `json:"brokenWithout,omitzero"`
	// OnlyTests says that the change has nothing else, and Inseparable that its new tests are in the same files as its code.
	OnlyTests   bool `json:"onlyTests,omitempty"`
	Inseparable bool `json:"inseparable,omitempty"`
	// OnlyCounted says that git made the change, so that no test need notice it.
	OnlyCounted bool `json:"onlyCounted,omitempty"`
}

// Names counts some tests, and names the first few, so that a record stays small whatever the suite.
type Names struct {
	Count int      `json:"count"`
	First []string `json:"first"`
}

// SomeOf returns the Names of some tests.
func SomeOf(names []string) Names {
	const few = 20
	return Names{Count: len(names), First: FewPaths(names[:min(len(names), few)])}
}

func (n Names) String() string { return text.Some(n.First, n.Count, len(n.First)) }

// agree gives a count the verb that goes with it.
func agree(n int, one, many string) string {
	if n == 1 {
		return "1 " + one
	}
	return number(n) + " " + many
}

// number writes a count with commas between its thousands.
func number(n int) string { return strings.Fields(text.Count(n, ""))[0] }

// String says how the tests came out, in a sentence or two.
func (t *Tests) String() string {
	if t == nil {
		return "Only the exit status was seen: the checks give no result for each test."
	}
	noticed := t.Failing.Count+t.Broken.Count > 0
	switch {
	case noticed, t.OnlyTests, t.OnlyCounted:
		return t.counts()
	case t.Inseparable:
		return t.counts() + " Its tests lie among its code, so they were not run without it."
	default:
		return t.counts() + " No test notices this change."
	}
}

// allNewOnesFail reports whether several tests are new, and they are just those that notice the change.
func (t *Tests) allNewOnesFail() bool {
	sameTests := t.New.Count == t.Failing.Count && slices.Equal(t.New.First, t.Failing.First)
	return t.New.Count > 1 && sameTests && t.Broken.Count == 0
}

func (t *Tests) counts() string {
	passed := agree(t.Passed, "test passes", "tests pass")
	if t.allNewOnesFail() {
		each := "all of them"
		if t.New.Count == 2 {
			each = "both"
		}
		return fmt.Sprintf("%s. %s are new, and %s fail without this change.", passed, number(t.New.Count), each)
	}
	parts := []string{passed}
	add := func(n Names, one, many string) {
		if n.Count > 0 {
			parts = append(parts, agree(n.Count, one, many))
		}
	}
	add(t.New, "is new", "are new")
	add(t.Failing, "fails without this change", "fail without this change")
	add(t.Broken, "does not compile without this change", "do not compile without this change")
	if last := len(parts) - 1; last > 0 {
		parts[last] = "and " + parts[last]
	}
	return strings.Join(parts, ", ") + "."
}
