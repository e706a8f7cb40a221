package plan

import (
	"fmt"

	"github.com/clawcrew/clawcrew/core/proof"
	"github.com/clawcrew/clawcrew/core/task"
)

// Merge returns the draft of the task that merges a commit of the branch from into branch.
// It takes its project, worker and chat from like, and has the same id whichever task on that branch asks.
func Merge(like *task.Task, branch, from, commit string) task.Draft {
	const description = "%s has moved to %s. Your folder has its changes merged with those of %s."
	return task.Draft{
		ID:               shortDigest(like.Project, branch, commit),
		Project:          like.Project,
		Worker:           like.Worker,
		DelegatedBy:      task.ServiceName,
		Into:             onBranch(like),
		Context:          like.Context,
		Permalink:        like.Permalink,
		Git:              &task.GitWork{Merge: commit, From: from},
		Title:            fmt.Sprintf("Merge %s into %s", from, branch),
		Description:      fmt.Sprintf(description, from, proof.Short(commit), branch),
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
