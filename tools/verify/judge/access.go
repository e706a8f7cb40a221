package judge

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/clawcrew/clawcrew/core/confinement"
	"github.com/clawcrew/clawcrew/core/network"
	"github.com/clawcrew/clawcrew/tools/verify/sandbox"
)

// Access is what a repository's commands may use, besides their folder.
type Access struct {
	// Unconfined runs them with all of the user's access.
	Unconfined                     bool
	ReadPaths, WritePaths, PassEnv []string
	// Path is their PATH. Without it, they get the user's.
	Path string
	// Private paths stay closed even if a wider path is open.
	Private []string
	// Network is what they may connect to.
	Network network.Policy
	// MaxMemoryMB bounds each cell. It is 0 for half the machine's.
	MaxMemoryMB int
}

// Cache names one of a repository's caches. Whoever writes a change has another than
// the checks, and so cannot prepare what the checks will find.
type Cache string

// The caches. The names are those of their folders.
const (
	AuthorsCache Cache = "workers"
	ChecksCache  Cache = "checks"
)

// DefaultMutants returns how many mutants a change gets if nobody has said. A mutant is broken code, and must
// meet nothing real, so there are none where the cell has been opened.
func (a Access) DefaultMutants() int {
	if a.Unconfined || len(a.WritePaths) > 0 || len(a.PassEnv) > 0 || a.Network.Widened() {
		return 0
	}
	return 6
}

func (a Access) path() string {
	if a.Path != "" {
		return a.Path
	}
	return sandbox.UserPath()
}

// PlainEnvironment returns the variables of a command that is not confined.
func (a Access) PlainEnvironment() []string {
	return confinement.Environment(os.Environ(), a.path(), a.PassEnv, nil)
}

// Advice says which settings open what a command may have lacked.
func (a Access) Advice() string {
	if a.Unconfined {
		return "Commands get none of the gateway's variables. To give them one, add its name to the project's passEnv."
	}
	return confinement.Advice
}

// firstWord matches the program that a line starts with, after any assignments, if the shell would not expand it.
var firstWord = regexp.MustCompile(`^(?:\w+=\S*\s+)*(/?[\w.+-]+(?:/[\w.+-]+)*)(?:\s|$)`)

// MissingProgram returns the program that a command starts with, if that is a plain name which is not on PATH.
func (a Access) MissingProgram(ctx context.Context, line string) string {
	found := firstWord.FindStringSubmatch(strings.TrimSpace(line))
	if found == nil {
		return ""
	}
	program := found[1]
	inRepository := strings.Contains(program, "/") && !strings.HasPrefix(program, "/")
	if inRepository { // The setup may make it.
		return ""
	}
	cmd := plainShell(ctx, lookUp+program)
	cmd.Env = a.PlainEnvironment()
	if err := cmd.Run(); err != nil {
		return program
	}
	return ""
}

// CellFile returns where the cell of a name is kept, under a judge's Home.
func CellFile(home, name string) string { return filepath.Join(home, "cells", name+".json") }

// OpenCell confines commands to a folder, in a cell that lasts until it is closed.
// If this machine cannot confine them, the error is a Trouble.
func (j *Judge) OpenCell(ctx context.Context, name string, cache Cache, folder string) (*sandbox.Cell, error) {
	return j.openCell(ctx, name, j.Store.Cache(string(cache)), folder)
}

func (j *Judge) openCell(ctx context.Context, name, cacheDir, folder string) (*sandbox.Cell, error) {
	cell, err := sandbox.Open(ctx, CellFile(j.Home, name), sandbox.Scope{
		Folder:   folder,
		Cache:    cacheDir,
		Read:     append([]string{j.Store.Objects()}, j.Access.ReadPaths...),
		Write:    j.Access.WritePaths,
		Private:  j.Access.Private,
		Checkout: j.Checkout,
		Path:     j.Access.path(),
		PassEnv:  j.Access.PassEnv,
		Network:  j.Access.Network,
		Bounds:   sandbox.Bounds{MemoryMB: j.Access.MaxMemoryMB},
	})
	if unavailable, ok := errors.AsType[*sandbox.Unavailable](err); ok {
		return nil, j.cannotConfine(unavailable)
	}
	return cell, err
}
