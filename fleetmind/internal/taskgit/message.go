package taskgit

import (
	"fmt"
	"strings"

	"github.com/clawcrew/clawcrew/core/pull"
	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/tools/verify/gitstore"
)

const workerTrailer = "FleetMind-Worker: "

// WorkMessage returns the message of a commit that holds a task's work so far.
func WorkMessage(t *task.Task) string {
	subject := fmt.Sprintf("Work on task %s: %s", t.ID, pull.Defuse(t.ForForge().Headline(60)))
	return subject + "\n\n" + gitstore.WorkTrailer + t.ID + "\n" + workerTrailer + t.Worker
}

// LandingMessage returns the message of the commit that lands an approved task.
func LandingMessage(t *task.Task) string {
	subject, body := pull.CommitText(t)
	paragraphs := []string{subject}
	if body != "" {
		paragraphs = append(paragraphs, body)
	}
	if t.Git != nil {
		for _, undone := range t.Git.Undo {
			paragraphs = append(paragraphs, "This reverts commit "+undone.Commit+".")
		}
	}
	trailers := []string{
		gitstore.LandedTrailer + t.ID,
		workerTrailer + t.Worker,
		"FleetMind-Approved-By: " + t.Approver(),
	}
	if review := t.Change.Result(task.StepReview); review != nil && review.Verdict == task.Approve {
		trailers = append(trailers, "FleetMind-Reviewed-By: "+review.By)
	}
	paragraphs = append(paragraphs, strings.Join(trailers, "\n"))
	return strings.Join(paragraphs, "\n\n")
}
