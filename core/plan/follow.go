package plan

import (
	"fmt"

	"github.com/clawcrew/clawcrew/core/proof"
	"github.com/clawcrew/clawcrew/core/task"
)

// Merge returns the draft of the task that has a branch take in a commit of another. It is the same whichever task on that branch asks.
func Merge(like *task.Task, branch, from, commit string) task.Draft {
	return task.Draft{
		ID:          digest(like.Project, branch, commit)[:8],
		Project:     like.Project,
		Worker:      like.Worker,
		DelegatedBy: task.ServiceName,
		Into:        onBranch(like),
		Context:     like.Context,
		Permalink:   like.Permalink,
		Git:         &task.GitWork{Merge: commit, From: from},
		Title:       fmt.Sprintf("Merge %s into %s", from, branch),
		Description: fmt.Sprintf(
			"%s has moved to %s. Your folder has its changes merged with those of %s.",
			from,
			proof.Short(commit),
			branch,
		),
		DefinitionOfDone: "The work of both branches is kept, and the checks pass.",
	}
}

// onBranch returns the plan on whose branch a task lands, if it does.
func onBranch(t *task.Task) string {
	if t.Branch == "" {
		return ""
	}
	return t.Plan
}
