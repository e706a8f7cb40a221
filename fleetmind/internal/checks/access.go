package checks

import (
	"context"
	"errors"
	"os"
	"path/filepath"

	"github.com/clawcrew/clawcrew/core/confinement"
	"github.com/clawcrew/clawcrew/fleetmind/internal/confine"
	"github.com/clawcrew/clawcrew/fleetmind/internal/repo"
)

// Access is what a project's commands and workers may use, besides their folder.
type Access struct {
	Unconfined                     bool
	ReadPaths, WritePaths, PassEnv []string
	// Path is their PATH. Without it, they get the user's.
	Path string
	// Private paths are the host's own, and stay closed even if a wider path is open.
	Private []string
}

// User is whom commands run for. Each has a cache of its own, so a worker cannot prepare what the checks will find.
type User string

// The users.
const (
	ForWorker User = "workers"
	ForChecks User = "checks"
)

func (a *Access) path() string {
	if a.Path != "" {
		return a.Path
	}
	return confine.UserPath()
}

// PlainEnvironment returns the variables of a command that is not confined.
func (a *Access) PlainEnvironment() []string {
	return confinement.Environment(os.Environ(), a.path(), a.PassEnv, nil)
}

// CellFile returns where a cell is kept, in the plugin's folder.
func CellFile(home, name string) string { return filepath.Join(home, "cells", name+".json") }

// OpenCell confines commands to a folder. If this machine cannot, the error is a *repo.Trouble.
func (p *Project) OpenCell(ctx context.Context, user User, folder, file string) (*confine.Cell, error) {
	cell, err := confine.Open(ctx, file, confine.Scope{
		Folder:   folder,
		Cache:    p.Cache(string(user)),
		Read:     append([]string{p.Objects()}, p.ReadPaths...),
		Write:    p.WritePaths,
		Private:  p.Private,
		Checkout: p.Dir,
		Path:     p.path(),
		PassEnv:  p.PassEnv,
	})
	if why, ok := errors.AsType[*confine.Unavailable](err); ok {
		return nil, repo.Troubled(
			"cannot confine",
			why.Error(),
			"This gateway cannot keep workers and checks to their folder. %s. "+
				"To run them with all of your access instead: `openclaw fleetmind setup --repo %s --unconfined`.",
			confine.Mend,
			confinement.Quote(p.Dir),
		)
	}
	return cell, err
}

// Advice says which keys open what a command may have lacked.
func (a *Access) Advice() string {
	if a.Unconfined {
		return "Commands get none of the gateway's variables. To give them one, add its name to the project's passEnv."
	}
	return confinement.Advice
}
