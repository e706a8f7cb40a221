package forge

import (
	"maps"
	"slices"

	"github.com/clawcrew/clawcrew/core/pull"
)

// statusWords are both forges' words for the states that we set.
var statusWords = map[pull.State]string{pull.Pending: "pending", pull.Passed: "success", pull.Failed: "failure"}

// stateOf reads the state of a status, or the conclusion of a check run, which has none until it ends.
func stateOf(word string) pull.State {
	switch word {
	case "failure", "error", "timed_out", "startup_failure":
		return pull.Failed
	case "success", "neutral", "skipped", "stale", "warning":
		return pull.Passed
	case "cancelled":
		return pull.Cancelled
	case "action_required":
		return pull.ActionRequired
	}
	return pull.Pending
}

// severity puts a cancelled check last, since a job's run for one event often cancels its run for another.
var severity = map[pull.State]int{
	pull.Cancelled:      1,
	pull.Passed:         2,
	pull.Pending:        3,
	pull.ActionRequired: 4,
	pull.Failed:         5,
}

// onePerJob sorts checks by name and workflow. Of the checks that share both it keeps the worst,
// so that no failure is hidden.
func onePerJob(checks []pull.Check) (kept []pull.Check) {
	worst := map[string]pull.Check{}
	for _, check := range checks {
		job := check.Name + "\x00" + check.Workflow
		if severity[check.State] > severity[worst[job].State] {
			worst[job] = check
		}
	}
	for _, job := range slices.Sorted(maps.Keys(worst)) {
		kept = append(kept, worst[job])
	}
	return kept
}
