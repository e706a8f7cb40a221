package local

import (
	"crypto/sha256"
	"fmt"
	"time"

	"github.com/clawcrew/clawcrew/core/plan"
)

// Issue is what a gateway knows of an issue that has a project's label. It keeps the text, which a forge may forget.
type Issue struct {
	// Asked has no Plan if the label does not count.
	plan.Asked
	// Updated is when the issue had last changed, as of the last look.
	Updated time.Time `json:"updated"`
	// CommentCount is how many comments it had then.
	CommentCount int `json:"comment_count,omitempty"`
	// Tries counts the PM's runs for it. Done says that it has a plan, or that the person has been told why not.
	Tries int  `json:"tries,omitempty"`
	Done  bool `json:"done,omitempty"`
}

// IsAsOf reports whether the entry was read when its issue had this time and so many comments.
func (i Issue) IsAsOf(updated time.Time, comments int) bool {
	return i.Updated.Equal(updated) && i.CommentCount == comments
}

// LabelWatchedSince returns when this gateway first watched a project's label, which is now at the first call.
// It is in whole seconds, as a forge's times are.
func (d Dir) LabelWatchedSince(project, label string, now time.Time) (time.Time, error) {
	name := fmt.Sprintf("label-%.4x.json", sha256.Sum256([]byte(project+"\n"+label)))
	since, err := read[time.Time](d, name)
	if err != nil || !since.IsZero() {
		return since, err
	}
	since = now.Truncate(time.Second)
	if err := write(d, name, since); err != nil {
		return time.Time{}, err
	}
	return since, nil
}

func issuesFile(project string) string {
	return fmt.Sprintf("issues-%.4x.json", sha256.Sum256([]byte(project)))
}

// Issues returns a project's issues, by number.
func (d Dir) Issues(project string) (map[int]Issue, error) {
	return read[map[int]Issue](d, issuesFile(project))
}

// NoteIssues replaces what is known of a project's issues.
func (d Dir) NoteIssues(project string, all map[int]Issue) error {
	return write(d, issuesFile(project), all)
}
