package gitstore

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
)

// Location is where a repository has its parts.
type Location struct {
	// Repository has the top folder of the checkout, or else the git directory.
	Repository
	// Common is the git directory that all of the repository's worktrees share.
	Common string
	// HasFiles is false where there is no working tree, as in a bare repository.
	HasFiles bool
}

// Locate finds the repository that a folder is in, as git would.
func Locate(ctx context.Context, dir string) (found Location, err error) {
	defer explain(&err, "find the repository of %s", dir)
	git := gitIn(dir).withEnv("GIT_CEILING_DIRECTORIES=" + os.Getenv("GIT_CEILING_DIRECTORIES"))
	inside, err := git.run(ctx, "rev-parse", "--is-inside-work-tree")
	if failed, ok := errors.AsType[*failure](err); ok {
		complaint, _, _ := strings.Cut(failed.output, "\n")
		return Location{}, Troubled(NoRepository, complaint, "%s is not in a git repository that you can use.", dir)
	}
	if err != nil {
		return Location{}, err
	}
	found.HasFiles = inside == "true"
	top := "--absolute-git-dir"
	if found.HasFiles {
		top = "--show-toplevel"
	}
	printed, err := git.run(ctx, "rev-parse", top)
	if err != nil {
		return Location{}, err
	}
	found.Dir = filepath.Clean(printed)
	if err := found.Usable(ctx); err != nil {
		return Location{}, err
	}
	found.Common, err = found.commonDir(ctx)
	return found, err
}

// MainCheckout returns the folder of the repository's first worktree, or its git directory if it is bare.
func (l Location) MainCheckout() string {
	if filepath.Base(l.Common) == ".git" {
		return filepath.Dir(l.Common)
	}
	return filepath.Clean(l.Common)
}

// reader runs git in the person's repository, and keeps a partial clone from downloading into it.
func (r Repository) reader() command { return r.git().withEnv("GIT_NO_LAZY_FETCH=1") }
