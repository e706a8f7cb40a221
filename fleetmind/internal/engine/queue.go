package engine

import (
	"context"
	"maps"
	"slices"
	"sync"

	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/fleetmind/internal/checks"
	"github.com/clawcrew/clawcrew/fleetmind/internal/ledger/inbox"
)

// queue is the task that is landing in a project, with the tip that it lands on.
type queue struct {
	inbox.Inbox
	mu   sync.Mutex
	head task.Task
	tip  string
}

// lookAhead has the checks of the tasks behind one start, while that one lands on a tip.
func (e *Engine) lookAhead(t *task.Task, tip string) {
	if q := e.queues[t.Project]; q != nil {
		q.mu.Lock()
		defer q.mu.Unlock()
		q.head, q.tip = *t, tip
		q.Sweep()
	}
}

// serveQueue keeps a project's checks ahead of its landings, until ctx ends.
func (e *Engine) serveQueue(ctx context.Context, p *checks.Project, q *queue) {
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
		lane, _ := e.landLane(&head)
		behind := slices.DeleteFunc(
			e.Waiting(lane),
			func(t task.Task) bool { return t.Project != head.Project || t.Branch != head.Branch || t.ID == head.ID },
		)
		if err := p.On(head.Branch).
			CheckAhead(ctx, tip, append([]task.Task{head}, behind...), q.Sweep); err != nil &&
			ctx.Err() == nil {
			e.log.Warn(
				"could not check the queue ahead, so its tasks are checked in turn",
				"project",
				head.Project,
				"error",
				err,
			)
		}
	}
}

// turns lets one task at a time resolve the conflicts in a file, from its wake until it has landed. The others would only conflict again.
type turns struct {
	mu sync.Mutex
	// holders are the tasks whose turn it is, by id.
	holders map[string]task.Task
}

// take reports whether a task may be woken. One that has no conflict needs no turn.
func (s *turns) take(t *task.Task) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if _, holds := s.holders[t.ID]; holds || len(t.Conflicts()) == 0 {
		return true
	}
	for _, other := range s.holders {
		if other.Project == t.Project && other.Branch == t.Branch &&
			slices.ContainsFunc(
				other.Conflicts(),
				func(file string) bool { return slices.Contains(t.Conflicts(), file) },
			) {
			return false
		}
	}
	if s.holders == nil {
		s.holders = map[string]task.Task{}
	}
	s.holders[t.ID] = *t
	return true
}

// end ends the turn of a task that is no longer on its way to the branch, and reports whether it had one.
func (s *turns) end(t *task.Task) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	_, holds := s.holders[t.ID]
	if holds = holds &&
		(!t.Open() || t.Status == task.Blocked || t.Status == task.Delegated || t.State.Hold != nil); holds {
		delete(s.holders, t.ID)
	}
	return holds
}

// endTurns finds the holders that another process has moved.
func (e *Engine) endTurns(ctx context.Context) {
	e.turns.mu.Lock()
	ids := slices.Collect(maps.Keys(e.turns.holders))
	e.turns.mu.Unlock()
	for _, id := range ids {
		if t, err := e.ledger.Get(ctx, id); err == nil && e.turns.end(&t) {
			e.Sweep()
		}
	}
}
