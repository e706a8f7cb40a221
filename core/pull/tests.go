package pull

import (
	"fmt"
	"slices"
	"strings"

	"github.com/clawcrew/clawcrew/core/plan"
	"github.com/clawcrew/clawcrew/core/proof"
	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/core/text"
)

// testConcerns is what one landing has done to the tests, less what later landings have mended.
type testConcerns struct {
	task  *task.Task
	flags []proof.Flag
	// unlisted counts the flags that the proof had no room for, and unlistedLost those of them for lost tests.
	unlisted, unlistedLost int
}

// inLandingOrder returns a plan's landed tasks in the order of their commits.
func inLandingOrder(v *plan.View) (ordered []task.Task) {
	rest := v.Landed()
	slices.SortStableFunc(rest, func(a, b task.Task) int { return a.MergedAt.Time().Compare(b.MergedAt.Time()) })
	// Two may land within one second, and gateways' clocks differ, so a commit also waits for its parent.
	hasNoParentLeft := func(t task.Task) bool {
		return !slices.ContainsFunc(rest, func(other task.Task) bool { return other.Landed() == t.Landing.From })
	}
	for len(rest) > 0 {
		next := max(slices.IndexFunc(rest, hasNoParentLeft), 0)
		ordered = append(ordered, rest[next])
		rest = slices.Delete(rest, next, next+1)
	}
	return ordered
}

// concernsAfter returns the concerns that stand once some tasks have landed, in that order.
func concernsAfter(landed []task.Task) (standing []testConcerns) {
	undone := map[string]bool{}
	passesAgain := map[string]bool{}
	for _, t := range slices.Backward(landed) {
		if undone[t.ID] || t.Change == nil || t.Change.Proof == nil {
			continue
		}
		concerns := concernsOf(&t, passesAgain)
		if len(concerns.flags)+concerns.unlisted > 0 {
			standing = append(standing, concerns)
		}
		if t.Git != nil {
			for _, reverted := range t.Git.Undo {
				undone[reverted.Task] = true
			}
		}
		if tests := t.Change.Proof.Tests; tests != nil {
			for _, name := range slices.Concat(tests.New.First, tests.Revived.First) {
				passesAgain[name] = true
			}
		}
	}
	slices.Reverse(standing)
	return standing
}

func concernsOf(t *task.Task, passesAgain map[string]bool) testConcerns {
	concerns := testConcerns{task: t}
	listed := map[proof.FlagKind]int{}
	for _, flag := range t.Change.Proof.Flags {
		listed[flag.Kind]++
		mended := flag.Kind == proof.TestLost && passesAgain[flag.Path]
		if flag.Kind.AboutTests() && !mended {
			concerns.flags = append(concerns.flags, flag)
		}
	}
	for kind, count := range t.Change.Proof.FlagCounts {
		more := max(count-listed[kind], 0)
		if kind.AboutTests() {
			concerns.unlisted += more
		}
		if kind == proof.TestLost {
			concerns.unlistedLost = more
		}
	}
	return concerns
}

// lostAt returns the tests that a plan's branch has lost, and not got back, as of one task's commit.
func lostAt(v *plan.View, taskID string) (lost proof.Names) {
	landed := inLandingOrder(v)
	at := slices.IndexFunc(landed, func(t task.Task) bool { return t.ID == taskID })
	for _, concerns := range concernsAfter(landed[:at+1]) {
		lost.Count += concerns.unlistedLost
		for _, flag := range concerns.flags {
			if flag.Kind == proof.TestLost && !slices.Contains(lost.First, flag.Path) {
				lost.First = append(lost.First, flag.Path)
				lost.Count++
			}
		}
	}
	return lost
}

// testsSection returns the paragraphs that lead a description, if its work has touched tests in a way that no check
// can vouch for. It gives each task about limit bytes.
func testsSection(v *plan.View, limit int) []string {
	var lines []string
	for _, concerns := range concernsAfter(inLandingOrder(v)) {
		lines = append(lines, fmt.Sprintf("- In %s:", proof.Short(concerns.task.Landed())))
		room := limit
		more := concerns.unlisted
		// A lost test matters most, so it comes before the room runs out.
		isLost := func(f proof.Flag) bool { return f.Kind == proof.TestLost }
		lost := slices.DeleteFunc(slices.Clone(concerns.flags), func(f proof.Flag) bool { return !isLost(f) })
		for _, flag := range append(lost, slices.DeleteFunc(concerns.flags, isLost)...) {
			line := "  - " + Markdown(text.Line(flag.Path+" "+flag.Reason+".", 500))
			if len(line) > room {
				more++
				continue
			}
			room -= len(line)
			lines = append(lines, line)
		}
		if more > 0 {
			const format = "  - And %s, which the diff shows."
			lines = append(lines, fmt.Sprintf(format, text.Count(more, "more such change")))
		}
	}
	if len(lines) == 0 {
		return nil
	}
	return []string{testsHeading, strings.Join(lines, "\n")}
}
