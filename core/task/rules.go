package task

import "slices"

// Rules are what a project asks of a change.
type Rules struct {
	// Digest identifies all of the project's config that bears on the verdict. A proof holds only under the same.
	Digest string `json:"digest,omitempty"`
	// Gates are those between the checks and the sign-off, in order.
	Gates []Step `json:"gates,omitempty"`
	// GateDigests identify the settings of each gate. A gate's result holds only under the same.
	GateDigests map[Step]string `json:"gateDigests,omitempty"`
	Reviewer    string          `json:"reviewer,omitempty"`
	AutoMerge   bool            `json:"autoMerge,omitempty"`
}

// resultsUnder returns those of the change's results that still hold under some rules.
func (c *Change) resultsUnder(rules Rules) []Result {
	var held []Result
	for _, result := range c.Results {
		if c.Rules != nil && result.holds(*c.Rules, rules) {
			held = append(held, result)
		}
	}
	return held
}

// holds reports whether a result that was given under some rules counts under the current ones.
func (r Result) holds(given, current Rules) bool {
	if !slices.Contains(current.Gates, r.Gate) {
		return false
	}
	digest, recorded := given.GateDigests[r.Gate]
	sameSettings := digest == current.GateDigests[r.Gate]
	if r.Gate != StepReview {
		return sameSettings
	}
	// Before format 4 no digest was recorded, and the reviewer's name was all of that gate's settings.
	return r.By == current.Reviewer && (sameSettings || !recorded)
}
