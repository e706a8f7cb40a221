package engine

import (
	"context"
	"os"
	"os/exec"
	"strings"

	"github.com/clawcrew/clawcrew/core/confinement"
	"github.com/clawcrew/clawcrew/core/network"
	"github.com/clawcrew/clawcrew/core/session"
	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/fleetmind/internal/project"
	"github.com/clawcrew/clawcrew/tools/verify/judge"
	"github.com/clawcrew/clawcrew/tools/verify/sandbox"
)

// Guard returns what decides on the tool calls of a task's session and its descendants.
// It is nil if they are not confined.
func (e *Engine) Guard(ctx context.Context, key session.Key) (*confinement.Guard, error) {
	guard := &confinement.Guard{AgentID: key.AgentID, Real: sandbox.Real}
	p, err := e.projectOfID(ctx, key.TaskID)
	if err != nil {
		return nil, err
	}
	if key.ShipID != "" { // A reviewer only reads its copy.
		folder, err := sandbox.Real(e.reviewFolder(key.TaskID))
		guard.Policy = confinement.Policy{Folder: folder, Read: []string{folder}, Network: reviewersNetwork(p)}
		guard.Requested = func(target network.Target) error {
			if guard.Network.Decide(target) == network.Refused {
				e.record(ctx, key.TaskID, task.RefusedToReviewer(target.String()))
			}
			return nil
		}
		return guard, err
	}
	if p == nil || p.Access.Unconfined {
		return nil, nil
	}
	cell, err := e.cell(ctx, p, key.TaskID, p.Repo.Folder(key.TaskID))
	if err != nil {
		return nil, err
	}
	guard.Policy = cell.Policy
	guard.Requested = cell.NoteRequest
	guard.Shell, err = cell.Command(workersShell(), "-c")
	return guard, err
}

// reviewersNetwork returns what a reviewer may fetch from: the project's hosts, and none that the task has been lent.
func reviewersNetwork(p *project.Project) network.Policy {
	if p == nil {
		return network.Policy{}
	}
	own := p.Access.Network
	return network.Policy{Open: own.Open || p.Access.Unconfined, Hosts: own.Hosts, Mirrors: sandbox.UserMirrors()}
}

// Refused returns the hosts that a task's worker and its subagents have asked for in vain, in the run that is under way.
func (e *Engine) Refused(taskID string) []string {
	e.cells.Lock()
	defer e.cells.Unlock()
	cell, _ := sandbox.Find(judge.CellFile(string(e.dir), taskID)) // With no cell, nothing was refused.
	return cell.Refused()
}

// workersShell prefers the one that models write for.
func workersShell() string {
	if bash, err := exec.LookPath("/bin/bash"); err == nil {
		return bash
	}
	return "/bin/sh"
}

// projectOfID returns nil for a task that is in no repository.
func (e *Engine) projectOfID(ctx context.Context, id string) (*project.Project, error) {
	t, err := e.latest(ctx, id)
	if err != nil {
		return nil, err
	}
	if !t.InRepo && e.Projects[t.Project] == nil {
		return nil, nil
	}
	return e.projectOf(&t)
}

// latest returns a task. While one of its agents runs, that needs no ledger.
func (e *Engine) latest(ctx context.Context, id string) (task.Task, error) {
	for _, job := range e.turns.all {
		if t := job.Latest(); t.ID == id {
			return t, nil
		}
	}
	return e.ledger.Get(ctx, id)
}

// cell returns the one that a worker's commands run in.
// It lasts until the worker's run ends, through any restart of this process.
func (e *Engine) cell(ctx context.Context, p *project.Project, name, folder string) (*sandbox.Cell, error) {
	e.cells.Lock()
	defer e.cells.Unlock()
	cell, err := sandbox.Find(judge.CellFile(string(e.dir), name))
	if err != nil || cell.Folder != folder || !cell.Confines() {
		return p.Judge().OpenCell(ctx, name, judge.AuthorsCache, folder)
	}
	if len(cell.Network.Lent) >= len(p.Access.Network.Lent) {
		return cell, nil
	}
	cell, err = reopenCell(ctx, p, name, cell)
	if err != nil {
		return nil, err
	}
	go e.restartServices(ctx, p, cell) // The call that is waiting for the cell has only seconds.
	return cell, nil
}

// reopenCell replaces a cell whose task has since been lent a host. The new one knows what the old one was refused.
func reopenCell(ctx context.Context, p *project.Project, name string, old *sandbox.Cell) (*sandbox.Cell, error) {
	refused := old.Refused()
	if err := old.Close(); err != nil {
		return nil, err
	}
	cell, err := p.Judge().OpenCell(ctx, name, judge.AuthorsCache, old.Folder)
	if err != nil {
		return nil, err
	}
	for _, host := range refused {
		target, err := network.ParseTarget(host, 443)
		if err != nil {
			continue // Only a command that could write to the cell's own files leaves such a line.
		}
		if err := cell.NoteRequest(target); err != nil {
			return nil, err
		}
	}
	return cell, nil
}

// closeCell ends all that a worker has left running.
func (e *Engine) closeCell(name string) {
	e.cells.Lock()
	defer e.cells.Unlock()
	cell, _ := sandbox.Find(judge.CellFile(string(e.dir), name)) // One that cannot be read is closed all the same.
	if err := cell.Close(); err != nil {
		e.log.Warn("could not clear what a run has left", "run", name, "error", err)
	}
}

// closeCellsBut closes the cells that a crash has left.
func (e *Engine) closeCellsBut(atWork map[string]bool) {
	files, _ := os.ReadDir(e.dir.Path("cells")) // There is none before the first run.
	for _, file := range files {
		name, isCell := strings.CutSuffix(file.Name(), ".json")
		if isCell && !atWork[name] {
			e.closeCell(name)
		}
	}
}
