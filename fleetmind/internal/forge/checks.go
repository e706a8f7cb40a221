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
	case "success", "neutral", "skipped", "cancelled", "stale", "warning":
		return pull.Passed
	}
	return pull.Pending
}

var severity = map[pull.State]int{pull.Passed: 1, pull.Pending: 2, pull.Failed: 3}

// onePerName sorts checks by name. Of the checks that share a name it keeps the worst,
// so that no failure is hidden.
func onePerName(checks []pull.Check) (kept []pull.Check) {
	worst := map[string]pull.Check{}
	for _, check := range checks {
		if severity[check.State] > severity[worst[check.Name].State] {
			worst[check.Name] = check
		}
	}
	for _, name := range slices.Sorted(maps.Keys(worst)) {
		kept = append(kept, worst[name])
	}
	return kept
}
