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

// MaxRounds is how often red CI becomes a task in one plan, before a person is told instead.
const MaxRounds = 3

// Names returns the names of the checks that are in a state. It leaves out our own status.
func Names(checks []Check, state State) (names []string) {
	for _, c := range checks {
		if c.State == state && c.Name != StatusName {
			names = append(names, c.Name)
		}
	}
	return names
}

// sameJob reports whether two checks are results of one job.
func (c Check) sameJob(other Check) bool { return c.Name == other.Name && c.Workflow == other.Workflow }

// Ours returns the checks that have failed on a head and not on its base.
// decided is false while the base is still running one of those checks, or may yet start it.
func Ours(head, base []Check) (failed []Check, decided bool) {
	decided = true
	for _, c := range head {
		if c.State != Failed || c.Name == StatusName {
			continue
		}
		onBase := stateAmong(base, c)
		if onBase == Failed {
			continue
		}
		failed = append(failed, c)
		if onBase == Pending {
			decided = false
		}
	}
	return failed, decided
}

// stateAmong returns the state that a check's job has on another commit, or "" if it does not run there.
// A job that needs others is not listed until they end, so it is pending while its workflow runs.
func stateAmong(others []Check, c Check) (state State) {
	for _, other := range others {
		if c.sameJob(other) {
			return other.State
		}
		if c.Workflow != "" && other.Workflow == c.Workflow && other.State == Pending {
			state = Pending
		}
	}
	return state
}

// Rounds counts a plan's tasks for red CI.
func Rounds(v *plan.View) (n int) {
	for i := range v.Tasks {
		if v.Tasks[i].From(task.FromCheck) {
			n++
		}
	}
	return n
}

// Mending reports whether a task is under way that will move the head for the sake of CI or a conflict.
func Mending(v *plan.View) bool {
	return slices.ContainsFunc(v.Tasks, func(t task.Task) bool {
		mends := t.From(task.FromCheck) || t.Merges() != ""
		return mends && !t.Ended()
	})
}

// CheckTaskID returns the id of the task for red CI on a head. Every gateway works out the same id, so
// only one such task is made.
func CheckTaskID(v *plan.View, head string) string { return task.IDForKey(v.ID + " checks " + head) }

// How much of the logs a task takes. The bars of a quote add to that.
const (
	// MaxLog bounds the log of each job, in bytes.
	MaxLog = 3000
	// MaxJobs is how many jobs' logs a task holds.
	MaxJobs = 4
)

// CheckTask returns the draft of the task for some failed checks, whose Summary has their logs up to the error.
// base has the checks of the pull request's base.
func CheckTask(v *plan.View, head string, failed, base []Check) task.Draft {
	const opening = "CI has failed on commit %s of this plan's pull request. %s"
	lines := []string{fmt.Sprintf(opening, proof.Short(head), dataNote)}
	shown := min(len(failed), MaxJobs)
	for _, c := range failed[:shown] {
		job := []string{text.Line(c.Name, 200)}
		if c.Workflow != "" {
			job = append(job, text.Line(c.Workflow, 200))
		}
		job = append(job, text.Tail(c.Summary, MaxLog))
		lines = append(lines, "", introduce(c, base), text.Quote(strings.Join(job, "\n"), 2*MaxLog))
	}
	if others := failed[shown:]; len(others) > 0 {
		names := strings.Join(Names(others, Failed), ", ")
		lines = append(lines, "", "These failed too:", text.Quote(names, MaxLog))
	}
	return inPlan(v, task.Draft{
		ID:          CheckTaskID(v, head),
		Source:      &task.Source{Kind: task.FromCheck},
		Title:       "Fix what CI found",
		Description: strings.Join(lines, "\n"),
		DefinitionOfDone: "The cause of each failure is mended, with no test or job weakened. " +
			"If the cause is not in this work, or no change of code can mend it, block the task and say so.",
	})
}

// introduce says what is known of a failed check, beside its log.
func introduce(c Check, base []Check) string {
	words := "This job has not run on the base, so it may judge the pull request itself, or have failed before."
	if stateAmong(base, c) == Passed {
		words = "This job passes on the base."
	}
	if c.TimedOut {
		words += " It was cancelled as it ran, most likely at its time limit, so look for what hangs or is slow."
	}
	return words + " Its name, and its log up to the error:"
}
