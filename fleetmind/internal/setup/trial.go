package setup

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/clawcrew/clawcrew/core/proof"
	"github.com/clawcrew/clawcrew/core/propose"
	"github.com/clawcrew/clawcrew/core/text"
	"github.com/clawcrew/clawcrew/fleetmind/internal/config"
	"github.com/clawcrew/clawcrew/fleetmind/internal/project"
	"github.com/clawcrew/clawcrew/fleetmind/internal/taskgit"
	"github.com/clawcrew/clawcrew/tools/verify/gitstore"
	"github.com/clawcrew/clawcrew/tools/verify/sandbox"
)

// trial runs a project's commands on a clean copy of its branch, as the gateway will. It returns the project
// with what the copy's files suggest, and without any proposed check that the person has dropped.
func (p *planner) trial(ctx context.Context, have, want config.Project) (config.Project, error) {
	// The gateway may have a shorter PATH, and must see what the trial sees.
	want.Path = p.gateway.TerminalPath
	// A trial leaves nothing behind, not even a store.
	home, err := os.MkdirTemp("", "fleetmind-setup-")
	if err != nil {
		return want, fmt.Errorf("make a folder for the trial: %w", err)
	}
	defer func() { _ = sandbox.RemoveAll(home) }()
	opened := want.Open(p.name, p.dir)
	opened.Repo.Home = home
	if want.Follow != "" && want.Follow != have.Follow {
		p.findFollowed(ctx, opened, &want)
	}

	folder := filepath.Join(home, "copy")
	tip, err := copyBranch(ctx, opened.Repo, folder)
	if err != nil {
		return want, err
	}
	files := propose.Source{FS: os.DirFS(folder)}
	if isNewProject(have) {
		if err := FillFromFiles(&want, files); err != nil {
			return want, err
		}
	}
	branch := opened.Repo.Branch
	if len(want.Checks) == 0 {
		const problem = "found no tests of Go, npm, Python, Cargo or make in what is committed on"
		return want, fmt.Errorf("%s %s; name the command with --check", problem, branch)
	}
	scripts := files.ScriptsIn(slices.Concat(want.Setup, want.Checks)...)
	want.Protect = propose.Union(want.Protect, scripts...)

	fmt.Fprintf(p.out, "Trying the checks on a clean copy of %s at %s:\n", branch, proof.Short(string(tip)))
	run := trialRun{planner: p, opened: opened, want: &want, proposed: isNewProject(have) && p.Checks == nil}
	if err := run.repeatWhileAllowing(ctx, folder); err != nil {
		return want, err
	}
	nameHooks(opened.Repo.Repository().Hooks(ctx), opened.Repo.Dir, p.out)
	return want, nil
}

// findFollowed looks for the branch that the project is to follow. If that is missing, as a checked-out
// branch may be on a remote, the project follows none. If only the team's own branch is missing, the trial
// runs on the followed one, from which setup will make it.
func (p *planner) findFollowed(ctx context.Context, opened *project.Project, want *config.Project) {
	followed := opened.Repo
	followed.Branch = gitstore.Branch(want.Follow)
	if _, err := followed.Line().Peek(ctx); err != nil {
		want.Follow = ""
		return
	}
	_, err := opened.Repo.Line().Peek(ctx)
	if err != nil && want.Remote == "" {
		opened.Repo = followed
		p.branchFrom = &followed
	}
}

// copyBranch makes a clean copy of the branch in a folder, and returns its commit.
func copyBranch(ctx context.Context, r taskgit.Repo, folder string) (gitstore.Commit, error) {
	tip, err := r.Tip(ctx)
	if err != nil {
		return "", withFlagAdvice(r, err)
	}
	return tip, r.Store().Copy(ctx, tip, r.Branch, tip, folder)
}

// withFlagAdvice names the flag that mends an error in reading a branch, if there is one.
func withFlagAdvice(r taskgit.Repo, err error) error {
	trouble, ok := errors.AsType[*gitstore.Trouble](err)
	if !ok {
		return err
	}
	switch trouble.Kind {
	case gitstore.NoRepository:
		const format = "%s is not the top folder of a git repository; name that with --repo (%s)"
		return fmt.Errorf(format, r.Dir, trouble.Output)
	case gitstore.NoBranch:
		return fmt.Errorf("%s has no commit on a branch %s; make one, or name another with --branch", r.Dir, r.Branch)
	}
	return err
}

// FillFromFiles sets what a repository's files suggest, where neither a flag nor the config has set anything.
func FillFromFiles(want *config.Project, files propose.Source) error {
	proposed, err := files.Propose()
	if err != nil {
		return err
	}
	want.Setup = orElse(want.Setup, proposed.Setup)
	want.Checks = orElse(want.Checks, proposed.Checks)
	want.Tests = orElse(want.Tests, proposed.Tests)
	want.Protect = orElse(want.Protect, proposed.Protect)
	return nil
}

// orElse keeps a list that is empty and not nil, since the person has then asked for none.
func orElse(list, proposed []string) []string {
	if list == nil {
		return proposed
	}
	return list
}

// nameHooks tells the person of the git hooks that they may be counting on.
func nameHooks(hooks []string, dir string, out io.Writer) {
	if len(hooks) == 0 {
		return
	}
	fmt.Fprintln(out, "\nYour git hooks do not run on the team's commits:")
	for _, hook := range hooks {
		if inside, err := filepath.Rel(dir, hook); err == nil && filepath.IsLocal(inside) {
			hook = inside
		}
		fmt.Fprintln(out, " ", text.Line(hook, 300))
	}
	const advice = "To make one a check, run this again with a --check for each command above, " +
		"and one more for what the hook runs.\n" +
		"A check sees the change committed, so have it look at all files, as in --check 'pre-commit run --all-files'."
	fmt.Fprintln(out, advice)
}
