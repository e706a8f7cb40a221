package engine

import (
	"context"

	"github.com/clawcrew/clawcrew/core/proof"
	"github.com/clawcrew/clawcrew/fleetmind/internal/project"
	"github.com/clawcrew/clawcrew/tools/verify/gitstore"
	"github.com/clawcrew/clawcrew/tools/verify/sandbox"
)

// readyCell opens a worker's cell, and starts the project's services in it. After an error, the worker is not woken.
// It returns a service that comes up on the branch and not in the task's folder, which only the worker can mend.
func (e *Engine) readyCell(
	ctx context.Context, p *project.Project, id string, tip gitstore.Commit,
) (notUp *proof.CommandRun, err error) {
	if len(p.Policy.Services) == 0 {
		if !p.Access.Unconfined {
			_, err = e.cell(ctx, p, id, p.Repo.Folder(id))
		}
		return nil, err
	}
	notUp, err = e.startServices(ctx, p, id)
	if err == nil && notUp == nil {
		return nil, nil
	}
	e.closeCell(id) // That frees the ports.
	if err != nil {
		return nil, err
	}
	return notUp, p.Judge().TryServices(ctx, id, p.Repo.Branch, tip)
}

// startServices gives a worker a new cell, since an old one may have some of the services already.
func (e *Engine) startServices(ctx context.Context, p *project.Project, id string) (*proof.CommandRun, error) {
	e.closeCell(id)
	var cell *sandbox.Cell
	var err error
	if p.Access.Unconfined {
		cell, err = p.Judge().OpenUnconfinedCell(id, p.Repo.Folder(id))
	} else {
		cell, err = e.cell(ctx, p, id, p.Repo.Folder(id))
	}
	if err != nil {
		return nil, err
	}
	return p.Judge().StartServices(ctx, cell)
}

// restartServices starts the services in a cell that has taken the place of another in the middle of a run.
func (e *Engine) restartServices(ctx context.Context, p *project.Project, cell *sandbox.Cell) {
	notUp, err := p.Judge().StartServices(context.WithoutCancel(ctx), cell)
	if err != nil || notUp != nil {
		e.log.Warn("could not start a worker's services again", "folder", cell.Folder, "error", err)
	}
}
