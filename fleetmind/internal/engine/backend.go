package engine

import (
	"context"
	"runtime"

	"github.com/clawcrew/clawcrew/core/session"
	"github.com/clawcrew/clawcrew/fleetmind/internal/project"
	"github.com/clawcrew/clawcrew/fleetmind/internal/taskgit"
	"github.com/clawcrew/clawcrew/tools/verify/judge"
	"github.com/clawcrew/clawcrew/tools/verify/sandbox"
)

// Backend holds the command lines through which our sandbox backend acts for a session.
type Backend struct {
	// Shell runs the line that follows it.
	Shell []string
	// FileTool does the file operation that follows it.
	FileTool []string
}

// Backend returns the command lines for a session which has our sandbox backend.
// The key is that of the task's session that it descends from.
// Outside a task in a repository, the session is kept to its workspace.
func (e *Engine) Backend(ctx context.Context, key session.Key, workspace string) (Backend, error) {
	p, err := e.workersProject(ctx, key)
	switch {
	case err != nil:
		return Backend{}, err
	case p == nil:
		return e.workspaceBackend(ctx, key.AgentID, workspace)
	case p.Access.Unconfined:
		return unconfinedBackend(p)
	}
	return e.cellBackend(ctx, p, key.TaskID, p.Repo.Folder(key.TaskID))
}

// UnconfinedPath returns the PATH that the commands of a worker in an unconfined project must be given, or "".
func (e *Engine) UnconfinedPath(ctx context.Context, key session.Key) (string, error) {
	if runtime.GOOS == "windows" { // Its shells set a variable in other ways.
		return "", nil
	}
	p, err := e.workersProject(ctx, key)
	if err != nil || p == nil || !p.Access.Unconfined {
		return "", err
	}
	return p.Access.Path, nil
}

// workersProject returns nil unless a session is that of a worker in a repository.
func (e *Engine) workersProject(ctx context.Context, key session.Key) (*project.Project, error) {
	isWorker := key.TaskID != "" && key.ShipID == ""
	if !isWorker {
		return nil, nil
	}
	return e.projectOfID(ctx, key.TaskID)
}

// workspaceBackend keeps an agent to its workspace, with caches of its own.
func (e *Engine) workspaceBackend(ctx context.Context, agentID, workspace string) (Backend, error) {
	own := &project.Project{
		Repo:   taskgit.Repo{Home: string(e.dir), Project: "agent " + agentID},
		Access: judge.Access{Private: e.dir.Private()},
	}
	return e.cellBackend(ctx, own, "agent-"+agentID, workspace)
}

func (e *Engine) cellBackend(ctx context.Context, p *project.Project, name, folder string) (Backend, error) {
	cell, err := e.cell(ctx, p, name, folder)
	if err != nil {
		return Backend{}, err
	}
	shell, err := cell.Command(workersShell(), "-c")
	if err != nil {
		return Backend{}, err
	}
	fileTool, err := cell.FileTool()
	return Backend{Shell: shell, FileTool: fileTool}, err
}

func unconfinedBackend(p *project.Project) (Backend, error) {
	shell := []string{workersShell(), "-c"}
	if p.Access.Path != "" {
		shell = append([]string{"/usr/bin/env", "PATH=" + p.Access.Path}, shell...)
	}
	fileTool, err := sandbox.UnconfinedFileTool()
	return Backend{Shell: shell, FileTool: fileTool}, err
}
