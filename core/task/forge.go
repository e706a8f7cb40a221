package task

import "time"

// Source says what on a forge a task was made from. Its texts then hold a stranger's words, or may repeat them.
type Source struct {
	Kind SourceKind `json:"kind"`
	// Review is the id of the one review that a task of format 3 was made for.
	Review int64 `json:"review,omitempty"`
	// Asks has the keys of the reviews and comments that the task is for, and Read those of others that it quotes.
	Asks []string `json:"asks,omitempty"`
	Read []string `json:"read,omitempty"`
}

// SourceKind is the kind of a Source.
type SourceKind string

// The kinds.
const (
	FromIssue  SourceKind = "issue"
	FromCheck  SourceKind = "check"
	FromReview SourceKind = "review"
)

// From reports whether the task was made from a kind of thing on a forge.
func (w *RepoWork) From(kind SourceKind) bool { return w.Source != nil && w.Source.Kind == kind }

// Withheld stands for words from a forge, where an agent that has unconfined tools would read them.
const Withheld = "(Withheld, since it comes from a forge. A person can read it with /fleetmind show.)"

// Screened returns the task as an agent with unconfined tools may read it: without its texts, if it comes from a forge.
func (t Task) Screened() Task {
	if t.Source == nil {
		return t
	}
	texts := []*string{
		&t.Description, &t.DefinitionOfDone, &t.Summary, &t.BlockedReason, &t.UnblockedReason, &t.ReworkReason,
		&t.ShipTitle, &t.Unread,
	}
	for _, field := range texts {
		if *field != "" {
			*field = Withheld
		}
	}
	if t.From(FromIssue) { // The others have titles of ours.
		t.Title = "A task for an issue"
		t.Paths = nil
		t.Tracker = nil
	}
	if t.State.Hold != nil {
		t.State.Hold = &Hold{Kind: t.State.Hold.Kind, Reason: Withheld}
	}
	t.Change = nil
	t.Rejected = nil
	t.History = nil
	t.Trail = nil
	t.Remarks = nil
	t.Earlier = nil
	t.Warned = nil
	t.Hosts = Hosts{}
	return t
}

// OnBranch gives a task its plan's branch, if it was made without one in a project that has pull requests.
func OnBranch(planID, branch string) Event {
	return edit(func(t *Task, _ time.Time) bool {
		if t.Branch != "" || t.Landing != nil {
			return false
		}
		t.Plan = planID
		t.Branch = branch
		return true
	})
}

// Noted sends the task's chat news of its whole plan. The news must be in our words.
func Noted(news string) Event {
	return event(func(t Task, op string, now time.Time) (Task, error) {
		return t.log(Entry{Op: op, Action: News, By: ServiceName, Note: news, Told: true}, now)
	})
}
