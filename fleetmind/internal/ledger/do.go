package ledger

import (
	"context"
	"fmt"
	"strings"

	"github.com/clawcrew/clawcrew/core/plan"
	"github.com/clawcrew/clawcrew/core/task"
)

// Do makes the move that an actor asks for, exactly once, or refuses it. Tools,
// chats, buttons, the command line and the board all come through here.
func (l *Ledger) Do(ctx context.Context, actor task.Actor, id string, m task.Move) (task.Task, error) {
	if err := admit(actor, m); err != nil {
		return task.Task{}, err
	}
	var err error
	switch m.Action {
	case task.Ship:
		if l.Capture != nil && len(l.Team.Projects) > 0 {
			m.Content, err = l.contentOfShip(ctx, actor, id, m)
		}
	case task.Update:
		l.creating.Lock() // Two edits at once could each close half a circle of dependencies.
		defer l.creating.Unlock()
		m.Edit, err = l.resolveEdit(ctx, id, m.Edit)
	}
	if err != nil {
		return task.Task{}, err
	}
	hasRepo := func(t *task.Task) bool { return l.Team.Projects[t.Project].Repo != "" }
	return l.Update(ctx, id, task.All(task.FoundInRepo().If(hasRepo), task.RecordSpend(m.Spent), actor.Request(m)))
}

// admit refuses an actor who could make this move on no task, before any task is read.
func admit(actor task.Actor, m task.Move) error {
	if m.Action == task.Review {
		return nil // Only the task knows its reviewer.
	}
	if _, err := actor.Admit(m.Action, false); err != nil {
		return err
	}
	return actor.CheckWorker(m.Worker)
}

// contentOfShip reads the task's folder, if the ship is in order. It runs before
// the write, since reading a large folder may take longer than a write is given.
func (l *Ledger) contentOfShip(ctx context.Context, actor task.Actor, id string, m task.Move) (task.Content, error) {
	t, err := l.Get(ctx, id)
	if err != nil {
		return task.Content{}, err
	}
	if _, err := task.Next(t, actor.Request(m), "trial", l.Now()); err != nil {
		return task.Content{}, err
	}
	content, err := l.Capture(ctx, &t)
	if err != nil {
		return task.Content{}, fmt.Errorf("task %s is not shipped, since its folder could not be read: %w", t.ID, err)
	}
	return content, nil
}

// resolveEdit checks an edit's dependencies against the other tasks.
func (l *Ledger) resolveEdit(ctx context.Context, id string, edit task.Edit) (task.Edit, error) {
	t, err := l.Get(ctx, id)
	if err != nil {
		return edit, err
	}
	return plan.Resolve(l.Records(ctx, l.Store), t, edit)
}

// Reply says what came of a move, with any doubt about a new worker.
func (l *Ledger) Reply(t *task.Task, m task.Move) string {
	if m.To == "" {
		return t.Reply(m)
	}
	return strings.TrimSpace(t.Reply(m) + " " + l.Team.WorkerDoubt(m.To))
}
