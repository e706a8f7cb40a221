package task

import (
	"strings"

	"github.com/clawcrew/clawcrew/core/text"
)

// EarlierSummary is what a worker said of a ship that came back.
type EarlierSummary struct {
	Text string `json:"text"`
	// Stands says that the work came back only to be tidied, so that this still describes the change.
	Stands bool `json:"stands,omitempty"`
}

// maxEarlier is how much of a summary outlives its ship. A commit takes less.
const maxEarlier = 8 << 10

// keepSummary is for a task in a repository that is about to lose its summary.
func (t *Task) keepSummary() {
	if s := t.Change; s != nil && t.Summary != "" {
		t.Earlier = &EarlierSummary{text.Head(t.Summary, maxEarlier), s.Proof != nil && s.Proof.Untidy}
	}
}

// summarize gives a ship its summary, which must describe the whole change. Words such as "Resolved the conflict" do so only after the earlier ones.
func (t *Task) summarize(words string) {
	t.Summary = words
	if e := t.Earlier; e != nil && (e.Stands || strings.TrimSpace(words) == "") && !strings.Contains(words, e.Text) {
		t.Summary = text.Head(strings.TrimSpace(e.Text+"\n\n"+words), maxText-len(text.Ellipsis))
	}
	t.Earlier = nil
}
