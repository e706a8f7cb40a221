package engine

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/clawcrew/clawcrew/core/notice"
	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/fleetmind/internal/agent"
	"github.com/clawcrew/clawcrew/fleetmind/internal/engine/dispatch"
	"github.com/clawcrew/clawcrew/fleetmind/internal/project"
)

// This file tells of steps that are still running, but get nowhere. It stops none, since each may yet go on.

// noticeStall holds the task while its run waits for the model's limit to end, or gives no sign of life.
func (w *runWatch) noticeStall(s agent.State) {
	if s.Version != w.version {
		w.version = s.Version
		w.aliveAt = time.Now()
		if w.stall.Kind == task.Silent {
			w.liftStall()
		}
	}

	until, limited := s.LimitedUntil()
	switch {
	case limited:
		w.aliveAt = time.Now() // The silence is explained.
		reason := notice.AtLimit(w.agentID, until)
		if reason != w.stall.Reason {
			tell := w.engine.told.claim(w.agentID, string(task.RateLimit), &w.job.Task)
			w.holdForStall(task.Hold{Kind: task.RateLimit, Cause: notice.Moment(until), Reason: reason}, tell)
		}
	case w.stall.Kind != task.Silent && time.Since(w.aliveAt) >= w.engine.SilentFor:
		hold := task.Hold{Kind: task.Silent, Reason: notice.NoSignOfLife(w.agentID, w.job.Task.ID, w.engine.SilentFor)}
		if trail := w.job.Latest().Trail; len(trail) > 0 { // Unlike the run's own, it has its secrets masked.
			hold.Words = "Its last step: " + trail[len(trail)-1].What
		}
		w.holdForStall(hold, true)
	}
}

func (w *runWatch) holdForStall(hold task.Hold, tell bool) {
	w.stall = hold
	w.engine.holdRunning(w.job, hold, tell)
}

func (w *runWatch) liftStall() {
	if w.stall.Kind != "" {
		w.job.Report(task.LiftHoldOf(w.stall.Kind).If(w.job.Run.Holds))
		w.stall = task.Hold{}
	}
}

// holdRunning puts a hold on a task whose step goes on.
func (e *Engine) holdRunning(job *dispatch.Job, hold task.Hold, tell bool) {
	e.log.Warn("a task is held up", "task", job.Latest().ID, "step", job.Run.Step, "reason", hold.Reason)
	job.Report(task.Held(hold, tell).If(job.Run.Holds))
}

// tellIfSlow holds a job's task and tells its chat, unless done is called in time. done lifts that hold.
func (e *Engine) tellIfSlow(job *dispatch.Job, patience time.Duration, reason string) (done func()) {
	finished := make(chan struct{})
	var watching sync.WaitGroup
	watching.Go(func() {
		select {
		case <-finished:
		case <-job.Service.Done():
		case <-time.After(patience):
			e.holdRunning(job, task.Hold{Kind: task.Silent, Reason: reason}, true)
			select {
			case <-finished:
				job.Report(task.LiftHoldOf(task.Silent).If(job.Run.Holds))
			case <-job.Service.Done():
			}
		}
	})
	return func() {
		close(finished)
		watching.Wait()
	}
}

// slowStart says what may keep a task's worker from being woken.
func (e *Engine) slowStart(t *task.Task) string {
	const format = "Its worker has not started in %.0f minutes, since its folder is not ready. " +
		"The project's setup or its repository may be slow."
	return fmt.Sprintf(format, e.SilentFor.Minutes()) + portAdvice(e.Projects[t.Project])
}

// portAdvice says that a task may be waiting for a port, if its project has services.
func portAdvice(p *project.Project) string {
	if p == nil || len(p.Policy.Services) == 0 {
		return ""
	}
	var ports []string
	for _, service := range p.Policy.Services {
		ports = append(ports, fmt.Sprint(service.Port))
	}
	const format = " It may be waiting for its turn at the ports of the project's services (%s), " +
		"and then goes on when the run that has them ends. /fleetmind shows what is running."
	return fmt.Sprintf(format, strings.Join(ports, ", "))
}

// mindingPorts tells of a step that runs the checks for very long. Each command has a time limit, but the wait for a
// service's port has none.
func (e *Engine) mindingPorts(do projectStep) projectStep {
	return func(ctx context.Context, job *dispatch.Job, p *project.Project) (task.Outcome, error) {
		if len(p.Policy.Services) == 0 {
			return do(ctx, job, p)
		}
		patience := e.SilentFor + p.Policy.Timeout
		reason := fmt.Sprintf("Its checks have not ended in %.0f minutes.", patience.Minutes()) + portAdvice(p)
		done := e.tellIfSlow(job, patience, reason)
		defer done()
		return do(ctx, job, p)
	}
}
