package ledger

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/clawcrew/clawcrew/core/plan"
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
	inRepo := task.FoundInRepo().If(func(t *task.Task) bool { return l.Team.Projects[t.Project].Repo != "" })
	if m.Action == task.Ship && l.Home != "" && len(l.Team.Projects) > 0 {
		// If the ship is in order, now is the moment at which its content counts. Reading a large folder may take longer than a write is given.
		t, err := l.Get(ctx, id)
		if err == nil {
			_, err = task.Next(t, actor.Request(m), "trial", l.Now())
		}
		if err != nil {
			return task.Task{}, err
		}
		if m.Content, err = l.Repository(t.Project).Capture(ctx, &t); err != nil {
			return task.Task{}, fmt.Errorf("task %s is not shipped, since its folder could not be read: %w", t.ID, err)
		}
	}
	if m.Action == task.Update {
		l.creating.Lock() // Two edits at once could each close half a circle.
		defer l.creating.Unlock()
		t, err := l.Get(ctx, id)
		if err == nil {
			m.Edit, err = plan.Resolve(l.Records(ctx, l.Store), t, m.Edit)
		}
		if err != nil {
			return task.Task{}, err
		}
	}
	return l.Update(ctx, id, task.All(inRepo, task.RecordSpend(m.Spent), actor.Request(m)))
}

// Reply says what came of a move, with any doubt about a new worker.
func (l *Ledger) Reply(t *task.Task, m task.Move) string {
	if m.To == "" {
		return t.Reply(m)
	}
	return strings.TrimSpace(t.Reply(m) + " " + l.Team.WorkerDoubt(m.To))
}

// Repository returns a project's repository, as far as a ship and a diff need it. Its Dir is "" if the project has none here.
func (l *Ledger) Repository(project string) repo.Repo {
	return repo.Repo{Dir: l.Team.Projects[project].Repo, Home: l.Home, Project: project}
}
