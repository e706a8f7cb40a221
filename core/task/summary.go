package task

import (
	"strings"
	"unicode/utf8"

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

// ShipTitleHelp describes the title of a ship.
const ShipTitleHelp = "In a repository, the subject of its commit: one short line, in the style of the branch's commits."

// maxShipTitle is the longest title of a ship, in characters.
const maxShipTitle = 100

func checkShipTitle(title string) error {
	if err := checkText("title", title); err != nil {
		return err
	}
	title = strings.TrimSpace(title)
	if utf8.RuneCountInString(title) > maxShipTitle || strings.ContainsAny(title, "\r\n") {
		return refuse(
			BadInput,
			"the title must be one line of at most %d characters; put the rest in the summary",
			maxShipTitle,
		)
	}
	return nil
}

// entitle gives a ship its title. That of an earlier ship stays if there is no new one, or if the work came back only
// to be tidied, since "Resolve the conflict" does not name the change.
func (t *Task) entitle(title string) {
	earlierStands := t.ShipTitle != "" && t.Earlier != nil && t.Earlier.Stands
	if t.InRepo && !text.Blank(title) && !earlierStands {
		t.ShipTitle = text.Line(title, len(title))
	}
}

// HasStockTitle reports whether the task's title is ours, and says only where the task came from.
func (w *RepoWork) HasStockTitle() bool { return w.Source != nil && !w.From(FromIssue) }
