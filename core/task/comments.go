package task

import (
	"slices"
	"time"

	"github.com/clawcrew/clawcrew/core/text"
)

// TakesMoreComments reports whether the task is for a pull request's comments, and its worker has yet to begin.
func (t *Task) TakesMoreComments() bool {
	notBegun := t.AcceptedAt == "" && (t.Stage() == StageQueued || t.Unstarted())
	return t.From(FromReview) && notBegun
}

// AddComments adds the words of more comments to such a task, with their keys. It does nothing if the task has one
// of them already.
func AddComments(words string, asks, read []string) Event {
	return edit(func(t *Task, _ time.Time) bool {
		if !t.TakesMoreComments() {
			return false
		}
		source := *t.Source
		if slices.ContainsFunc(asks, func(key string) bool { return slices.Contains(source.Asks, key) }) {
			return false
		}
		source.Asks = slices.Concat(source.Asks, asks)
		source.Read = slices.Concat(source.Read, read)
		t.Source = &source
		t.Description += words
		return true
	})
}

// MayOnlyAnswer reports whether the task's ship can do without a change, since its summary answers a comment.
func (t *Task) MayOnlyAnswer() bool { return t.From(FromReview) && !text.Blank(t.Summary) }
