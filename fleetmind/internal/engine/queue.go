package engine

import (
	"context"
	"sync"

	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/fleetmind/internal/ledger/inbox"
	"github.com/clawcrew/clawcrew/fleetmind/internal/project"
	"github.com/clawcrew/clawcrew/tools/verify/gitstore"
)

// queue is the task that is landing in a project, with the tip that it lands on.
type queue struct {
	inbox.Inbox
	mu   sync.Mutex
	head task.Task
	tip  gitstore.Commit
}

// lookAhead has the checks of the tasks behind one start, while that one lands on a tip.
func (e *Engine) lookAhead(t *task.Task, tip gitstore.Commit) {
	q := e.queues[t.Project]
	if q == nil {
		return
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	q.head = *t
	q.tip = tip
	q.Sweep()
}

// noticeQueued has a project's queue looked at again, when a task has joined it.
func (e *Engine) noticeQueued(t *task.Task) {
	if q := e.queues[t.Project]; q != nil && t.Stage() == task.StageLanding {
		q.Sweep()
	}
}

// serveQueue keeps a project's checks ahead of its landings, until ctx ends.
func (e *Engine) serveQueue(ctx context.Context, p *project.Project, q *queue) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-q.Ready():
			q.Take()
		}
		q.mu.Lock()
		head, tip := q.head, q.tip
		q.mu.Unlock()
		if tip == "" {
			continue
		}
		err := p.ForPlanBranch(head.Branch).CheckAhead(ctx, tip, e.queueFrom(head), q.Sweep)
		if err != nil && ctx.Err() == nil {
			const warning = "could not check the queue ahead, so its tasks are checked in turn"
			e.log.Warn(warning, "project", head.Project, "error", err)
		}
	}
}

// queueFrom returns a task that is landing, and then those that wait to land on the same branch.
func (e *Engine) queueFrom(head task.Task) []task.Task {
	tasks := []task.Task{head}
	lane, _ := e.landLane(&head)
	for _, t := range e.Waiting(lane) {
		if sameBranch(&t, &head) && t.ID != head.ID {
			tasks = append(tasks, t)
		}
	}
	return tasks
}

func sameBranch(a, b *task.Task) bool { return a.Project == b.Project && a.Branch == b.Branch }
