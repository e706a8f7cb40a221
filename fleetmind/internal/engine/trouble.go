package engine

import (
	"errors"
	"fmt"
	"time"

	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/fleetmind/internal/checks"
	"github.com/clawcrew/clawcrew/fleetmind/internal/engine/dispatch"
	"github.com/clawcrew/clawcrew/fleetmind/internal/repo"
)

// trouble puts a step off for a failure that is not its task's fault, and has the
// conversation told, unless it has been for the same cause in another task.
func (e *Engine) trouble(job *dispatch.Job, err error) task.Outcome {
	hold := task.Hold{
		Kind:   "git fails",
		Cause:  task.CauseOf(err.Error()),
		Reason: "Its repository could not be used.",
		Words:  err.Error(),
	}
	if known, ok := errors.AsType[*repo.Trouble](err); ok {
		hold = known.Hold
		hold.Cause = task.CauseOf(hold.Reason)
	} else if _, ok := errors.AsType[dispatch.Panic](err); ok {
		hold.Kind, hold.Reason = "bug", fmt.Sprintf(
			"Its step %q has met a fault in this plugin. Please report that, with the gateway's log, or abandon the task.",
			job.Run.Step,
		)
	} else if checks.DiskFull(err.Error()) {
		hold.Kind, hold.Cause, hold.Reason = "disk full", "", "The gateway's disk is full; make room."
	}
	hold.Reason += " The task has lost nothing, and goes on by itself once that is mended."
	scope, runs := projectScope(job), 0
	if hold.Kind == "push refused" || hold.Kind == "bug" ||
		hold.Kind == task.AwaitedGone { // The message is about this one task.
		scope = job.Task.ID
	}
	if c := job.Task.State.Claim; c != nil {
		runs = c.Runs
	}
	return e.heldUp(job, e.Retry.After(runs), hold, scope)
}

// projectScope is what has to work again before a project's trouble is told again.
func projectScope(job *dispatch.Job) string { return job.Task.Project + " " + string(job.Run.Step) }

func (e *Engine) heldUp(job *dispatch.Job, wait time.Duration, hold task.Hold, scope string) task.Outcome {
	t := job.Latest()
	if !hold.Same(t.State.Hold) {
		e.log.Warn("a task is held up", "task", t.ID, "step", job.Run.Step, "reason", hold.Reason, "detail", hold.Words)
	}
	return task.HeldUp(hold, e.notices.first(scope, string(hold.Kind)+hold.Cause, &t), wait)
}
