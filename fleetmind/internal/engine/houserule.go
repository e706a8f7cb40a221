package engine

import (
	"context"
	"errors"

	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/fleetmind/internal/engine/dispatch"
	"github.com/clawcrew/clawcrew/fleetmind/internal/project"
	"github.com/clawcrew/clawcrew/tools/verify/gitstore"
)

// addRule is the work of a house rule. Its words are fixed, so one that is sent back is dropped.
func (e *Engine) addRule(ctx context.Context, job *dispatch.Job, p *project.Project) (task.Outcome, error) {
	t := &job.Task
	if t.ReworkReason != "" {
		const advice = "it was sent back. To add it in other words, use /fleetmind remember.\n"
		return task.Done(task.DropRule(advice + t.ReworkReason)), nil
	}
	tip, err := p.Repo.Tip(ctx)
	if err != nil {
		return task.Outcome{}, err
	}
	content, err := p.Repo.MakeRule(ctx, t, tip)
	if err != nil {
		return dropIfRefused(err)
	}
	// It has no folder, but what git has made is in this gateway's store.
	return task.Done(task.All(task.SetFolder(e.folderOf(t, p)), task.MadeRule(content))), nil
}

// addRuleAgain makes a rule's change anew on a branch that has moved. A merge would conflict with any other new rule,
// and would not notice that the file has grown too long, or that another has taken its place.
func addRuleAgain(ctx context.Context, t *task.Task, p *project.Project, tip gitstore.Commit) (task.Outcome, error) {
	content, err := p.Repo.MakeRule(ctx, t, tip)
	if err != nil {
		return dropIfRefused(err)
	}
	return task.Continue(task.SetContent(content)), nil
}

func dropIfRefused(err error) (task.Outcome, error) {
	if refusal, refused := errors.AsType[*task.Refusal](err); refused {
		return task.Done(task.DropRule(refusal.Error())), nil
	}
	return task.Outcome{}, err
}
