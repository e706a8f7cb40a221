package ledger

import (
	"cmp"
	"context"
	"fmt"

	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/fleetmind/internal/repo"
)

// Do makes the move that an actor asks for, exactly once, or refuses it. Tools,
// chats, buttons, the command line and the board all come through here.
func (l *Ledger) Do(ctx context.Context, actor task.Actor, id string, m task.Move) (task.Task, error) {
	if m.Action != task.Review { // Only the task knows its reviewer.
		_, err := actor.Admit(m.Action, false)
		if err = cmp.Or(err, actor.CheckWorker(m.Worker)); err != nil {
			return task.Task{}, err
		}
	}
	op := l.NewID()
	apply := func(t task.Task) (task.Task, error) {
		if _, done := t.Did(op); done {
			return t, nil
		}
		if l.Team.Projects[t.Project].Repo != "" {
			t = t.Adopted()
		}
		return t.Do(actor, m, op, l.Now())
	}
	if m.Action != task.Ship {
		return l.Update(ctx, id, apply)
	}
	// If the ship is in order, now is the moment at which its content counts. Reading a large folder may take longer than a write is given.
	t, err := l.Get(ctx, id)
	if err != nil {
		return t, err
	}
	if _, err := apply(t); err != nil {
		return task.Task{}, err
	}
	if m.Change, err = l.Repository(t.Project).Capture(ctx, &t); err != nil {
		return task.Task{}, fmt.Errorf("task %s is not shipped, since its folder could not be read: %w", t.ID, err)
	}
	return l.Update(ctx, id, apply)
}

// Repository returns a project's repository, as far as a ship and a diff need it. Its Dir is "" if the project has none here.
func (l *Ledger) Repository(project string) repo.Repo {
	return repo.Repo{Dir: l.Team.Projects[project].Repo, Home: l.Home, Project: project}
}
