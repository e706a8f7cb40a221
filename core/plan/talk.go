package plan

import (
	"slices"

	"github.com/clawcrew/clawcrew/core/task"
)

// Talk is what a plan keeps of the comments on its issue and its pull request.
type Talk struct {
	Label
	// Answered has the ids of the tasks whose reviews and comments have had their reply.
	Answered []string `json:"answered,omitempty"`
	// Shown is a digest of our comment on the issue. ShownEnd is set once that tells of the plan's end.
	Shown    string `json:"shown,omitempty"`
	ShownEnd bool   `json:"shown_end,omitempty"`
}

// Label says what the label of an issue means for its plan.
type Label struct {
	// StartsFor is who put the label on, if that alone may start the plan. It may if every word
	// that the planner reads is by someone with write access.
	StartsFor string `json:"starts_for,omitempty"`
	// StartsFrom is the time from which a comment on the issue can start the plan.
	StartsFrom task.Stamp `json:"starts_from,omitempty"`
}

// WithTalk returns the plan with a change to its Talk.
func (p Plan) WithTalk(change func(*Talk)) Plan {
	p.Talk.Answered = slices.Clone(p.Talk.Answered)
	change(&p.Talk)
	p.Revision++
	return p
}
