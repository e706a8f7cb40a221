package task

import (
	"slices"

	"github.com/clawcrew/clawcrew/core/text"
)

// Remark is something that a worker was told in the course of its task, and that a reviewer must know to judge the work.
type Remark struct {
	By string `json:"by"`
	// Person says that a person made it, and Review that it is the reviewer's own note.
	Person bool `json:"person,omitempty"`
	Review bool `json:"review,omitempty"`
	// Question is what the worker had asked, if anything.
	Question string `json:"question,omitempty"`
	Text     string `json:"text"`
}

// remark keeps the start of the last few.
func (t *Task) remark(r Remark) {
	const few = 8
	if t.InRepo && !text.Blank(r.Text) && t.contentSize() < maxContent {
		r.Question, r.Text = text.Head(r.Question, 500), text.Head(r.Text, 2000)
		t.Remarks = append(slices.Clone(t.Remarks[max(len(t.Remarks)-few+1, 0):]), r)
	}
}
