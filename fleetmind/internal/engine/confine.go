package engine

import (
	"context"
	"os"
	"os/exec"
	"strings"

	"github.com/clawcrew/clawcrew/core/confinement"
	"github.com/clawcrew/clawcrew/core/session"
	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/fleetmind/internal/checks"
	"github.com/clawcrew/clawcrew/fleetmind/internal/confine"
	"github.com/clawcrew/clawcrew/fleetmind/internal/engine/dispatch"
	"github.com/clawcrew/clawcrew/fleetmind/internal/repo"
)

// Guard returns what decides on the tool calls of a task's session and its descendants. It is nil if they are not confined.
func (e *Engine) Guard(ctx context.Context, key session.Key) (*confinement.Guard, error) {
	guard := &confinement.Guard{AgentID: key.AgentID, Real: confine.Real}
	if key.ShipID != "" {
		folder, err := confine.Real(e.reviewFolder(key.TaskID))
		guard.Policy = confinement.Policy{Folder: folder, Read: []string{folder}}
		return guard, err
	}
	p, err := e.projectOf(ctx, key.TaskID)
	if err != nil || p == nil || p.Unconfined {
		return nil, err
	}
	cell, err := e.cell(ctx, p, key.TaskID, p.Folder(key.TaskID))
	if err != nil {
		return nil, err
	}
	guard.Policy = cell.Policy
	guard.Shell, err = cell.Command(workersShell(), "-c")
	return guard, err
}

// SandboxShell returns the command that runs a line for a session which has our sandbox backend. Key is that of the task's
// session that it descends from. Outside a task in a repository, it keeps the session to its workspace.
func (e *Engine) SandboxShell(ctx context.Context, key session.Key, workspace string) ([]string, error) {
	var p *checks.Project
	var err error
	name := key.TaskID
	if key.TaskID != "" && key.ShipID == "" {
		if p, err = e.projectOf(ctx, key.TaskID); err != nil {
			return nil, err
		}
	}
	switch {
	case p == nil:
		name = "agent-" + key.AgentID
		p = &checks.Project{
			Repo:   repo.Repo{Home: string(e.dir), Project: "agent " + key.AgentID},
			Access: checks.Access{Private: e.dir.Private()},
		}
	case p.Unconfined:
		return []string{workersShell(), "-c"}, nil
	default:
		workspace = p.Folder(key.TaskID)
	}
	cell, err := e.cell(ctx, p, name, workspace)
	if err != nil {
		return nil, err
	}
	return cell.Command(workersShell(), "-c")
}

// workersShell prefers the one that models write for.
func workersShell() string {
	if bash, err := exec.LookPath("/bin/bash"); err == nil {
		return bash
	}
	return "/bin/sh"
}

// projectOf returns nil for a task that is in no repository. While the task runs, that needs no ledger.
func (e *Engine) projectOf(ctx context.Context, id string) (*checks.Project, error) {
	var t task.Task
	for _, running := range e.running.Range {
		if running := running.(*dispatch.Job).Latest(); running.ID == id {
			t = running
		}
	}
	if t.ID == "" {
		var err error
		if t, err = e.ledger.Get(ctx, id); err != nil {
			return nil, err
		}
	}
	if !t.InRepo && e.Projects[t.Project] == nil {
		return nil, nil
	}
	return e.project(&t)
}

// cell returns the one that a worker's commands run in. It lasts until the run ends, through any restart of this process.
func (e *Engine) cell(ctx context.Context, p *checks.Project, name, folder string) (*confine.Cell, error) {
	e.cells.Lock()
	defer e.cells.Unlock()
	file := checks.CellFile(string(e.dir), name)
	if cell, err := confine.Find(file); err == nil && cell.Folder == folder {
		return cell, nil
	}
	return p.OpenCell(ctx, checks.ForWorker, folder, file)
}

// closeCell ends all that a worker has left running.
func (e *Engine) closeCell(name string) {
	e.cells.Lock()
	defer e.cells.Unlock()
	cell, _ := confine.Find(checks.CellFile(string(e.dir), name)) // One that cannot be read is closed all the same.
	if err := cell.Close(); err != nil {
		e.log.Warn("could not clear what a run has left", "run", name, "error", err)
	}
}

// closeCellsBut closes the cells that a crash has left.
func (e *Engine) closeCellsBut(atWork map[string]bool) {
	files, _ := os.ReadDir(e.dir.Path("cells")) // There is none before the first run.
	for _, file := range files {
		if name, isCell := strings.CutSuffix(file.Name(), ".json"); isCell && !atWork[name] {
			e.closeCell(name)
		}
	}
}
