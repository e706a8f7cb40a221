package task

import (
	"strings"

	"github.com/clawcrew/clawcrew/core/text"
)

// Account says in a few lines what we saw of the change, and what each gate made of it.
func (c *Change) Account() string {
	if c.Proof == nil {
		return "The checks have not run yet."
	}
	lines := c.Proof.AccountWith(c.LeftOut, text.Code)
	for _, result := range c.Results {
		lines = append(lines, result.account())
	}
	return strings.Join(lines, "\n")
}

var verdictWords = map[Verdict]string{
	Approve:   "approved it",
	Changes:   "asked for changes",
	NoVerdict: "gave no verdict",
}

func (r Result) account() string {
	line := r.judge() + " " + verdictWords[r.Verdict]
	if notes := text.Line(r.Notes, 400); notes != "" {
		line += ": " + notes
	}
	return line
}

// judge names whoever gave a result, at the start of a sentence.
func (r Result) judge() string {
	switch {
	case r.Gate != StepReview:
		return "The gate " + string(r.Gate)
	case r.By == "reviewer":
		return "The reviewer"
	}
	return "Reviewer " + r.By
}
