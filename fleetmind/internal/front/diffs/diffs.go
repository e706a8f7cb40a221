// Package diffs reads a task's change from git, for the board, the chat and the command line.
package diffs

import (
	"context"
	"io"
	"path/filepath"

	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/fleetmind/internal/ledger"
	"github.com/clawcrew/clawcrew/fleetmind/internal/taskgit"
)

// Reader reads the repositories of a ledger's projects.
type Reader struct {
	Ledger *ledger.Ledger
}

func (r Reader) repository(project string) taskgit.Repo {
	return taskgit.Repo{Dir: r.Ledger.Team.Projects[project].Repo, Home: r.Ledger.Home, Project: project}
}

// StoreDir returns the folder of the bare repository that holds what a project's tasks have shipped.
func (r Reader) StoreDir(project string) string {
	return filepath.Dir(r.repository(project).Store().Objects())
}

// PrintShipped prints the patch of the change that a task has shipped.
func (r Reader) PrintShipped(ctx context.Context, t *task.Task, w io.Writer) error {
	difference, err := r.repository(t.Project).Shipped(ctx, t)
	if err != nil {
		return err
	}
	return difference.Print(ctx, w)
}

// PrintSinceRework prints what has changed since the ship that was last sent back.
// It reports whether the earlier side has the markers of a merge conflict.
func (r Reader) PrintSinceRework(ctx context.Context, t *task.Task, w io.Writer) (conflicted bool, err error) {
	difference, err := r.repository(t.Project).SinceRework(ctx, t)
	if err != nil {
		return false, err
	}
	return difference.Conflicted, difference.Print(ctx, w)
}

// InProgress reports whether SoFar shows the worker's folder, which nothing has checked.
func (Reader) InProgress(t *task.Task) bool { return taskgit.InProgress(t) }

// SoFar returns up to limit bytes of a task's patch, shipped or not, and how many bytes it left out.
func (r Reader) SoFar(ctx context.Context, t *task.Task, limit int) (patch string, more int, err error) {
	return r.repository(t.Project).DiffSoFar(ctx, t, limit)
}
