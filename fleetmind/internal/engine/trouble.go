package engine

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/fleetmind/internal/engine/dispatch"
	"github.com/clawcrew/clawcrew/fleetmind/internal/taskgit"
	"github.com/clawcrew/clawcrew/tools/verify/gitstore"
	"github.com/clawcrew/clawcrew/tools/verify/judge"
)

// heldError is the error of a step that knows what holds its task up.
type heldError struct{ hold task.Hold }

func (h heldError) Error() string { return h.hold.Reason }

// holdFor returns an error that puts a task on hold.
func holdFor(kind task.HoldKind, format string, args ...any) error {
	return heldError{hold: task.Hold{Kind: kind, Reason: fmt.Sprintf(format, args...)}}
}

// trouble puts a step off for a failure that is not its task's fault, and has the
// conversation told, unless it has been for the same cause in another task.
func (e *Engine) trouble(job *dispatch.Job, err error) task.Outcome {
	hold := holdOf(err, job.Run.Step)
	hold.Reason += " The task has lost nothing, and goes on by itself once that is mended."
	scope := projectScope(job)
	hasOwnHosts := len(job.Task.Lent) > 0
	if concernsOneTask(hold.Kind) || hasOwnHosts {
		scope = job.Task.ID
	}
	runs := 0
	if claim := job.Task.State.Claim; claim != nil {
		runs = claim.Runs
	}
	return e.heldUp(job, e.Retry.After(runs), hold, scope)
}

// holdOf words the error of a step.
func holdOf(err error, step task.Step) task.Hold {
	if held, ok := errors.AsType[heldError](err); ok {
		held.hold.Cause = task.CauseOf(held.hold.Reason)
		return held.hold
	}
	if trouble, ok := errors.AsType[*gitstore.Trouble](err); ok {
		hold := taskgit.HoldOf(trouble)
		hold.Cause = task.CauseOf(hold.Reason)
		if len(hold.Hosts) > 0 { // Two hosts may differ only in a number.
			hold.Cause = strings.Join(slices.Sorted(slices.Values(hold.Hosts)), " ")
		}
		return hold
	}
	words := err.Error()
	if _, ok := errors.AsType[dispatch.Panic](err); ok {
		reason := fmt.Sprintf("Its step %q has met a fault in this plugin. ", step) +
			"Please report that, with the gateway's log, or abandon the task."
		return task.Hold{Kind: task.Bug, Cause: task.CauseOf(words), Reason: reason, Words: words}
	}
	if judge.SpeaksOfFullDisk(words) { // Git says so only in words.
		const reason = "The gateway's disk is full; make room."
		return task.Hold{Kind: task.HoldKind(judge.DiskFull), Reason: reason, Words: words}
	}
	const reason = "Its repository could not be used."
	return task.Hold{Kind: task.GitFails, Cause: task.CauseOf(words), Reason: reason, Words: words}
}

// concernsOneTask reports whether a kind of hold says nothing of the project's other tasks.
func concernsOneTask(kind task.HoldKind) bool {
	return kind == task.HoldKind(gitstore.PushRefused) || kind == task.Bug || kind == task.AwaitedGone
}

// projectScope is what has to work again before a project's trouble is told again.
func projectScope(job *dispatch.Job) string { return job.Task.Project + " " + string(job.Run.Step) }

// worksAgain notes that a job has got past whatever held up its kind of step in its project.
func (e *Engine) worksAgain(job *dispatch.Job) { e.told.forget(projectScope(job), job.Began) }

// heldUp returns the outcome of a step that must wait. The conversation is told once within a scope.
func (e *Engine) heldUp(job *dispatch.Job, wait time.Duration, hold task.Hold, scope string) task.Outcome {
	t := job.Latest()
	if !hold.Same(t.State.Hold) {
		e.log.Warn("a task is held up", "task", t.ID, "step", job.Run.Step, "reason", hold.Reason, "detail", hold.Words)
	}
	tell := e.told.claim(scope, string(hold.Kind)+hold.Cause, &t)
	return task.HeldUp(hold, tell, wait)
}
