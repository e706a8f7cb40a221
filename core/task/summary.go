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

// keepSummary saves the summary of a change that is about to go back to its worker.
func (t *Task) keepSummary() {
	if t.Change == nil || t.Summary == "" {
		return
	}
	onlyUntidy := t.Change.Proof != nil && t.Change.Proof.Untidy
	t.Earlier = &EarlierSummary{Text: text.Head(t.Summary, maxEarlier), Stands: onlyUntidy}
}

// summarize gives a ship its summary, which must describe the whole change. "Resolved the conflict" does not, so it
// goes after the earlier summary, where that still stands.
func (t *Task) summarize(summary string) {
	earlier := t.Earlier
	t.Earlier = nil
	t.Summary = summary
	if earlier == nil || strings.Contains(summary, earlier.Text) {
		return
	}
	if earlier.Stands || strings.TrimSpace(summary) == "" {
		both := strings.TrimSpace(earlier.Text + "\n\n" + summary)
		t.Summary = text.Head(both, maxText-len(text.Ellipsis))
	}
}
