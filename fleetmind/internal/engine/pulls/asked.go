package pulls

import (
	"context"
	"slices"
	"strings"

	"github.com/clawcrew/clawcrew/core/plan"
	"github.com/clawcrew/clawcrew/core/pull"
	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/core/text"
)

// How much of an issue's comments its planner reads, in bytes.
const (
	maxIssueComment  = 8 << 10
	maxIssueComments = 48 << 10
)

// readComments returns the comments that an issue's planner reads: those of writers, and those of others that
// were there when it was labelled. Where they do not all fit, writers' come first, and then the newest.
func (w *Watcher) readComments(
	ctx context.Context, number int, labelled pull.Labelled, writers writers,
) ([]plan.IssueComment, error) {
	self, err := w.forge.Self(ctx)
	if err != nil {
		return nil, err
	}
	all, err := w.forge.Comments(ctx, number)
	if err != nil {
		return nil, err
	}
	var comments []plan.IssueComment
	for _, c := range all {
		onlySaysStart := c.IsStart() && !strings.Contains(strings.TrimSpace(c.Body), "\n")
		if c.Mark(self) != "" || onlySaysStart {
			continue
		}
		byWriter, err := writers.wrote(ctx, c)
		if err != nil {
			return nil, err
		}
		if byWriter || labelled.Saw(c) {
			body := text.Head(strings.ToValidUTF8(c.Body, "\uFFFD"), maxIssueComment)
			comments = append(comments, plan.IssueComment{By: text.Name(c.By), Body: body, ByWriter: byWriter})
		}
	}
	return fitComments(comments), nil
}

// fitComments leaves comments out until the rest are within the limit.
func fitComments(comments []plan.IssueComment) []plan.IssueComment {
	size := 0
	for _, c := range comments {
		size += len(c.Body)
	}
	for size > maxIssueComments {
		oldest := max(slices.IndexFunc(comments, isStrangers), 0)
		size -= len(comments[oldest].Body)
		comments = slices.Delete(comments, oldest, oldest+1)
	}
	return comments
}

func isStrangers(c plan.IssueComment) bool { return !c.ByWriter }

// weighLabel says what may start the plan that is made from an issue and some of its comments.
func (w *Watcher) weighLabel(
	ctx context.Context, labelled pull.Labelled, comments []plan.IssueComment, writers writers,
) (plan.Label, error) {
	if labelled.At.Before(w.backlog.since) { // Back then, the label did not mean go.
		return plan.Label{StartsFrom: task.At(w.backlog.since)}, nil
	}
	label := plan.Label{StartsFrom: task.At(labelled.At)}
	byWriters, err := writers.include(ctx, labelled.Authors...)
	if err != nil {
		return plan.Label{}, err
	}
	if byWriters && !slices.ContainsFunc(comments, isStrangers) {
		label.StartsFor = labelled.By
	}
	return label, nil
}
