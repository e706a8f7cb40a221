package task

import (
	"slices"

	"github.com/clawcrew/clawcrew/core/network"
	"github.com/clawcrew/clawcrew/core/text"
)

// Remark is something that a worker was told in the course of its task, and that a reviewer must know to judge the
// work.
type Remark struct {
	By string `json:"by"`
	// Person says that a person made it, and Review that it is the reviewer's own note.
	Person bool `json:"person,omitempty"`
	Review bool `json:"review,omitempty"`
	// Question is what the worker had asked, if anything.
	Question string `json:"question,omitempty"`
	Text     string `json:"text"`
}

// remark keeps the start of a remark for the reviewer. Only the last few are kept.
func (t *Task) remark(r Remark) {
	const maxRemarks = 8
	if !t.InRepo || text.Blank(r.Text) || t.contentSize() >= maxContent {
		return
	}
	conceal := network.Concealer(t.HostNames()) // Once a name is cut in two, it cannot be found again.
	r.Question = text.Head(conceal(r.Question), 500)
	r.Text = text.Head(r.Text, 2000)
	t.Remarks = lastFew(append(slices.Clone(t.Remarks), r), maxRemarks)
}
