package ledger

import (
	"context"

	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/fleetmind/internal/taskgit"
)

// capture records the files in a task's folder as the content of its ship.
// Without a repository on this gateway, the content is empty.
func (l *Ledger) capture(ctx context.Context, t *task.Task) (task.Content, error) {
	return taskgit.Repo{Dir: l.Team.Projects[t.Project].Repo, Home: l.Home, Project: t.Project}.Capture(ctx, t)
}
