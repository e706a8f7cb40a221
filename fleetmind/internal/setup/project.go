package setup

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/clawcrew/clawcrew/core/budget"
	"github.com/clawcrew/clawcrew/core/proof"
	"github.com/clawcrew/clawcrew/core/propose"
	"github.com/clawcrew/clawcrew/core/text"
	"github.com/clawcrew/clawcrew/fleetmind/internal/config"
	"github.com/clawcrew/clawcrew/fleetmind/internal/forge"
	"github.com/clawcrew/clawcrew/fleetmind/internal/project"
	"github.com/clawcrew/clawcrew/fleetmind/internal/taskgit"
	"github.com/clawcrew/clawcrew/tools/verify/gitstore"
	"github.com/clawcrew/clawcrew/tools/verify/sandbox"
)

// projectName finds the project that has the repository already, or names a new one.
func (p *planner) projectName() (string, error) {
	folder, err := os.Stat(p.Repo)
	if err != nil || !folder.IsDir() {
		return "", fmt.Errorf("--repo %s is not a folder", p.Repo)
	}
	known := p.have.Repositories(p.dir)
	for _, name := range slices.Sorted(maps.Keys(known)) {
		if other, err := os.Stat(
			known[name].Repo.Dir,
		); err == nil && os.SameFile(folder, other) &&
			cmp.Or(p.Project, name) == name {
			return name, nil
		}
	}
	name := cmp.Or(p.Project, filepath.Base(p.Repo))
	if other := known[name]; other != nil {
		return "", fmt.Errorf("the project %s is the repository %s; name this one with --project", name, other.Repo.Dir)
	}
	return name, nil
}

// project returns the project as it should be. Commands that are new to its branch are tried first.
func (p *planner) project(ctx context.Context, out io.Writer) (config.Project, error) {
	have := p.have.Projects[p.name]
	want, isNew := have, have.Repo == ""
	if isNew {
		want.Repo, want.Reviewer = p.Repo, cmp.Or(want.Reviewer, p.reviewer)
		want.Branch = cmp.Or(want.Branch, string(gitstore.Repository{Dir: p.Repo}.CheckedOut(ctx)), "main")
	}
	want.Remote = cmp.Or(p.Remote, want.Remote)
	if p.Branch != "" && p.Branch != want.Branch {
		want.Branch, want.Follow = p.Branch, cmp.Or(
			want.Follow,
			string(gitstore.Repository{Dir: p.Repo}.CheckedOut(ctx)),
		)
	}
	if want.Follow == want.Branch {
		want.Follow = ""
	}
	if p.ApprovePlans != nil {
		want.ApprovePlans = *p.ApprovePlans
	}
	p.setBudgets(&want, isNew)
	if p.AutoMerge != nil {
		want.AutoMerge = *p.AutoMerge
	}
	want.Setup, want.Checks = commands(p.Setup, want.Setup), commands(p.Checks, want.Checks)
	want.ReadPaths, want.WritePaths = propose.Union(
		want.ReadPaths,
		p.ReadPaths...), propose.Union(
		want.WritePaths,
		p.WritePaths...)
	if want.PassEnv = propose.Union(want.PassEnv, p.PassEnv...); p.Unconfined != nil {
		want.Unconfined = *p.Unconfined
	}
	if err := p.setPulls(&want); err != nil {
		return want, err
	} else if err := want.Check(); err != nil {
		return want, err
	}
	if want.PullRequests != nil &&
		(want.Remote != have.Remote || have.PullRequests == nil || *want.PullRequests != *have.PullRequests) {
		if err := want.Open(p.name, p.dir).TryForge(ctx); err != nil {
			return want, err
		}
		fmt.Fprintln(
			out,
			"The forge's token can do all that is needed. The gateway must have it in its environment too.",
		)
	}
	if !isNew && want.Branch == have.Branch && want.Remote == have.Remote && slices.Equal(want.Setup, have.Setup) &&
		slices.Equal(want.Checks, have.Checks) &&
		(want.Unconfined || !have.Unconfined) {
		return want, nil
	}
	want.Path = os.Getenv(
		"PATH",
	) // The gateway may have a shorter one, and must see what the trial sees.
	home, err := os.MkdirTemp("", "fleetmind-setup-") // A trial leaves nothing behind, not even a store.
	if err != nil {
		return want, err
	}
	defer func() { _ = sandbox.RemoveAll(home) }()
	opened, folder := want.Open(p.name, p.dir), filepath.Join(home, "copy")
	opened.Repo.Home = home
	p.findBranch(ctx, opened, &want, want.Follow != have.Follow)
	tip, err := copyBranch(ctx, opened.Repo, folder)
	if err != nil {
		return want, err
	}
	files := propose.Source{FS: os.DirFS(folder)}
	if isNew {
		proposed, err := files.Propose()
		if err != nil {
			return want, err
		}
		want.Setup, want.Checks = orElse(want.Setup, proposed.Setup), orElse(want.Checks, proposed.Checks)
		want.Tests, want.Protect = orElse(want.Tests, proposed.Tests), orElse(want.Protect, proposed.Protect)
	}
	if len(want.Checks) == 0 {
		return want, fmt.Errorf(
			"found no tests of Go, npm, Python, Cargo or make in what is committed on %s; name the command with --check",
			opened.Repo.Branch,
		)
	}
	lines := slices.Concat(want.Setup, want.Checks)
	want.Protect = propose.Union(want.Protect, files.ScriptsIn(lines...)...)
	fmt.Fprintf(out, "Trying the checks on a clean copy of %s at %s:\n", opened.Repo.Branch, proof.Short(string(tip)))
	if want.Checks, err = p.try(ctx, opened, folder, want, isNew && p.Checks == nil, out); err != nil {
		return want, err
	}
	nameHooks(opened.Repo.Repository().Hooks(ctx), opened.Repo.Dir, out)
	return want, nil
}

func (p *planner) setPulls(project *config.Project) error {
	var pulls config.PullRequests
	if project.PullRequests != nil {
		pulls = *project.PullRequests
	}
	pulls.Forge, pulls.URL, pulls.IssueLabel = cmp.Or(
		strings.ToLower(p.PullRequests),
		pulls.Forge,
	), cmp.Or(
		p.ForgeURL,
		pulls.URL,
	), cmp.Or(
		p.IssueLabel,
		pulls.IssueLabel,
	)
	if pulls == (config.PullRequests{}) {
		return nil
	} else if pulls.Forge != forge.GitHub && pulls.Forge != forge.Gitea {
		return errors.New("say which forge the remote is on, with --pull-requests github or gitea")
	}
	if project.Follow != "" && p.Branch == "" { // The team no longer needs a branch of its own.
		project.Branch = project.Follow
	}
	project.PullRequests, project.Remote, project.Follow = &pulls, cmp.Or(project.Remote, "origin"), ""
	return nil
}

// findBranch has the trial run on the followed branch, if the team's own is yet to be made from that.
// It proposes to follow no branch that is not there, as a checked-out one need not be on a remote.
func (p *planner) findBranch(ctx context.Context, opened *project.Project, want *config.Project, proposed bool) {
	followed := opened.Repo
	if followed.Branch = gitstore.Branch(want.Follow); !proposed || want.Follow == "" {
		return
	}
	if _, err := followed.Line().Peek(ctx); err != nil {
		want.Follow = ""
	} else if _, err := opened.Repo.Line().Peek(ctx); err != nil && want.Remote == "" {
		opened.Repo, p.branchFrom = followed, &followed
	}
}

// setBudgets proposes budgets only for a new project.
func (p *planner) setBudgets(project *config.Project, isNew bool) {
	var usual, usualPlan budget.Budget
	if isNew {
		usual, usualPlan = taskBudget, planBudget
	}
	each := p.budget(
		budget.Budget{Tokens: p.MaxTokens, Cost: p.MaxCost},
		budget.Budget{Tokens: project.MaxTokens, Cost: project.MaxCost},
		usual,
	)
	project.MaxTokens, project.MaxCost = each.Tokens, each.Cost
	project.MaxPlanCost = p.budget(
		budget.Budget{Cost: p.MaxPlanCost},
		budget.Budget{Cost: project.MaxPlanCost},
		usualPlan,
	).Cost
}

// nameHooks tells the person of the hooks that they may be counting on.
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
	fmt.Fprintln(
		out,
		"To make one a check, run this again with a --check for each command above, and one more for what the hook runs.\n"+
			"A check sees the change committed, so have it look at all files, as in --check 'pre-commit run --all-files'.",
	)
}

// copyBranch makes a clean copy of the branch in a folder, and returns its commit.
func copyBranch(ctx context.Context, r taskgit.Repo, folder string) (gitstore.Commit, error) {
	tip, err := r.Tip(ctx)
	if trouble, ok := errors.AsType[*gitstore.Trouble](err); ok {
		switch trouble.Kind {
		case gitstore.NoRepository:
			err = fmt.Errorf(
				"%s is not the top folder of a git repository; name that with --repo (%s)",
				r.Dir,
				trouble.Output,
			)
		case gitstore.NoBranch:
			err = fmt.Errorf(
				"%s has no commit on a branch %s; make one, or name another with --branch",
				r.Dir,
				r.Branch,
			)
		}
	}
	if err != nil {
		return "", err
	}
	return tip, r.Store().Copy(ctx, tip, r.Branch, tip, folder)
}

// commands returns those of a flag, if it was given. An empty one stands for none.
func commands(flag, have []string) []string {
	if flag == nil {
		return have
	}
	return slices.DeleteFunc(slices.Clone(flag), func(line string) bool { return strings.TrimSpace(line) == "" })
}

func orElse(list, proposed []string) []string {
	if list == nil {
		return proposed
	}
	return list
}
