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

// Ours returns the checks that have failed on a head and not on its base.
// decided is false while the base is still running one of those checks.
func Ours(head, base []Check) (failed []Check, decided bool) {
	failedOnBase := Names(base, Failed)
	runningOnBase := Names(base, Pending)
	decided = true
	for _, c := range head {
		if c.State != Failed || c.Name == StatusName || slices.Contains(failedOnBase, c.Name) {
			continue
		}
		failed = append(failed, c)
		if slices.Contains(runningOnBase, c.Name) {
			decided = false
		}
	}
	return failed, decided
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

// CheckTask returns the draft of the task for some failed checks, whose Summary has the end of their logs.
func CheckTask(v *plan.View, head string, failed []Check) task.Draft {
	const opening = "CI has failed on commit %s of this plan's pull request, and not on its base. %s"
	lines := []string{fmt.Sprintf(opening, proof.Short(head), dataNote)}
	shown := min(len(failed), MaxJobs)
	for _, c := range failed[:shown] {
		job := text.Line(c.Name, 200) + "\n" + text.Tail(c.Summary, MaxLog)
		lines = append(lines, "", "The job, and the end of its log:", text.Quote(job, 2*MaxLog))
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
			"If the cause is not in this work, block the task and say so.",
	})
}
