// Package repo is the only package that runs git. It reads the person's repository into a
// store of our own, gives each task a clone, and finds a change as the difference between
// that clone's files and a base that it has recorded.
//
// In the person's repository it writes only the branch, its checkout and the task's branch.
// It reads nothing from the .git of a task's folder, which is the worker's.
package repo

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/clawcrew/clawcrew/core/pull"
	"github.com/clawcrew/clawcrew/core/task"
)

// Repo is a project's repository, and the branch that its tasks land on.
type Repo struct {
	// Dir is the person's repository.
	Dir, Branch string
	// Remote, if set, has the branch that counts.
	Remote string
	// Start is set if Branch is a plan's own. Until the remote has that, it stands where this branch does.
	Start string
	// Protect are globs of the project's own protected files.
	Protect []string
	// Home is our own folder, in which Project has its store and each task its folder.
	Home, Project string
}

// Trouble is a failure that is not a worker's fault, and that a person can mend.
type Trouble struct{ task.Hold }

func (t *Trouble) Error() string { return strings.TrimSpace(t.Reason + " " + t.Words) }

// Troubled returns a Trouble of a kind, with the output that shows it.
func Troubled(kind task.HoldKind, output, format string, args ...any) error {
	return &Trouble{task.Hold{Kind: kind, Reason: pull.Scrub(fmt.Sprintf(format, args...)), Words: pull.Scrub(output)}}
}

// CheckedOut returns the branch that a repository's folder is on, or "".
func CheckedOut(ctx context.Context, dir string) string {
	branch, _ := command{dir: dir}.run(ctx, "branch", "--show-current") // Usable says what is wrong with the folder.
	return branch
}

// Usable finds a missing repository, and a git that is missing or too old.
func (r Repo) Usable(ctx context.Context) error {
	version, err := command{dir: os.TempDir()}.run(ctx, "version")
	if err != nil {
		return err
	}
	var major, minor int
	if _, err := fmt.Sscanf(version, "git version %d.%d", &major, &minor); err == nil && major*100+minor < 238 {
		return Troubled("no git", "", "The gateway has %s; install git 2.38 or later.", version)
	}
	if _, err := r.commonDir(ctx); err != nil {
		return Troubled(
			"no repository",
			err.Error(),
			"%s is not a git repository that the gateway can use; mend it, or the project's repo.",
			r.Dir,
		)
	}
	return nil
}

// theirs runs git in the person's repository.
func (r Repo) theirs() command { return command{dir: r.Dir} }

// RemoteAddress returns that of the remote, which may hold credentials.
func (r Repo) RemoteAddress(ctx context.Context) (string, error) {
	// As it is written, it names the forge, wherever insteadOf sends git. But it may be only a shorthand for that.
	if written, _ := r.theirs().
		run(ctx, "config", "--get", "remote."+r.Remote+".url"); strings.Contains(written, "://") ||
		strings.Contains(written, "@") {
		return written, nil
	}
	return r.theirs().run(ctx, "ls-remote", "--get-url", "--", r.Remote)
}

// commonDir returns the person's .git, which all their worktrees share.
func (r Repo) commonDir(ctx context.Context) (string, error) {
	return r.theirs().run(ctx, "rev-parse", "--path-format=absolute", "--git-common-dir")
}

// Hooks returns the files of the person's hooks. None of them runs on our commits.
func (r Repo) Hooks(ctx context.Context) (hooks []string) {
	dir, _ := command{
		dir:       r.Dir,
		keepHooks: true,
	}.run(
		ctx,
		"rev-parse",
		"--path-format=absolute",
		"--git-path",
		"hooks",
	) // Usable says what is wrong.

	husky := filepath.Base(
		dir,
	) == "_" // It fills that folder with stubs, which run the files of the same names above it.
	entries, _ := os.ReadDir(dir) // Many a repository has none.
	for _, entry := range entries {
		file := filepath.Join(dir, entry.Name())
		if husky {
			file = filepath.Join(dir, "..", entry.Name())
		}
		if info, err := os.Stat(
			file,
		); err == nil && !info.IsDir() && (husky || info.Mode()&0o111 != 0) &&
			!strings.Contains(entry.Name(), ".") {
			hooks = append(hooks, file)
		}
	}
	return hooks
}

var locks sync.Map // a store and a purpose → *sync.Mutex

// lock has this process do one thing of a kind at a time for the project, where git would fail the second.
func (r Repo) lock(purpose string) (unlock func()) {
	found, _ := locks.LoadOrStore([2]string{r.storePath(), purpose}, new(sync.Mutex))
	found.(*sync.Mutex).Lock()
	return found.(*sync.Mutex).Unlock
}
