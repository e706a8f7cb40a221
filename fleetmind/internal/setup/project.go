package setup

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/clawcrew/clawcrew/fleetmind/internal/config"
	"github.com/clawcrew/clawcrew/fleetmind/internal/forge"
	"github.com/clawcrew/clawcrew/tools/verify/gitstore"
)

// projectName finds the project that has the repository already, or names a new one.
func (p *planner) projectName() (string, error) {
	folder, err := os.Stat(p.Repo)
	if err != nil || !folder.IsDir() {
		return "", fmt.Errorf("--repo %s is not a folder", p.Repo)
	}
	known := p.have.Repositories(p.dir)
	for _, name := range slices.Sorted(maps.Keys(known)) {
		if p.Project != "" && p.Project != name {
			continue
		}
		other, err := os.Stat(known[name].Repo.Dir)
		if err == nil && os.SameFile(folder, other) {
			return name, nil
		}
	}
	name := cmp.Or(p.Project, filepath.Base(p.Repo))
	if other := known[name]; other != nil {
		return "", fmt.Errorf("the project %s is the repository %s; name this one with --project", name, other.Repo.Dir)
	}
	return name, nil
}

// project returns the project as it should be. A forge or commands that are new to it are tried first.
func (p *planner) project(ctx context.Context) (config.Project, error) {
	have := p.have.Projects[p.name]
	want, err := p.withFlags(ctx, have)
	if err != nil {
		return config.Project{}, err
	}
	if hasNewForge(have, want) {
		if err := want.Open(p.name, p.dir).TryForge(ctx); err != nil {
			return config.Project{}, err
		}
		const advice = "The gateway must have it in its environment too."
		fmt.Fprintln(p.out, "The forge's token can do all that is needed.", advice)
	}
	if err := p.offerOpenNetwork(ctx, &want); err != nil {
		return config.Project{}, err
	}
	mendsPath := have.Path != p.gateway.TerminalPath && inHostsOrder(have.Path)
	if mendsPath {
		fmt.Fprintln(
			p.out,
			"The project's path has OpenClaw's order, with /usr/bin first. This terminal's will replace it.",
		)
	}
	if mendsPath || needsTrial(have, want) {
		return p.trial(ctx, have, want)
	}
	return want, nil
}

func isNewProject(have config.Project) bool { return have.Repo == "" }

func hasNewForge(have, want config.Project) bool {
	if want.PullRequests == nil {
		return false
	}
	return have.PullRequests == nil || *want.PullRequests != *have.PullRequests || want.Remote != have.Remote
}

// needsTrial reports whether a change could make the project's checks fail.
func needsTrial(have, want config.Project) bool {
	otherCode := want.Branch != have.Branch || want.Remote != have.Remote
	otherCommands := !slices.Equal(want.Setup, have.Setup) || !slices.Equal(want.Checks, have.Checks) ||
		!slices.Equal(want.Services, have.Services)
	newlyConfined := have.Unconfined && !want.Unconfined || have.OpenNetwork && !want.OpenNetwork
	return isNewProject(have) || otherCode || otherCommands || newlyConfined
}

// withFlags returns a project with what the flags ask for, and with the defaults if it is new.
func (p *planner) withFlags(ctx context.Context, have config.Project) (config.Project, error) {
	want := have
	checkedOut := string(gitstore.Repository{Dir: p.Repo}.CheckedOut(ctx))
	if isNewProject(have) {
		want.Repo = p.Repo
		want.Reviewer = cmp.Or(want.Reviewer, p.reviewer)
		want.Branch = cmp.Or(want.Branch, checkedOut, "main")
	}
	want.Remote = cmp.Or(p.Remote, want.Remote)
	if p.Branch != "" && p.Branch != want.Branch {
		want.Branch = p.Branch
		want.Follow = cmp.Or(want.Follow, checkedOut)
	}
	if want.Follow == want.Branch {
		want.Follow = ""
	}
	want.ApprovePlans = flagOr(p.ApprovePlans, want.ApprovePlans)
	want.AutoMerge = flagOr(p.AutoMerge, want.AutoMerge)
	want.Setup = CommandsOr(p.Setup, want.Setup)
	want.Checks = CommandsOr(p.Checks, want.Checks)
	if err := p.AddTo(&want); err != nil {
		return config.Project{}, err
	}
	p.setBudgets(&want, isNewProject(have))
	if err := p.setPulls(&want); err != nil {
		return config.Project{}, err
	}
	return want, want.Check()
}

// flagOr returns a flag's value if the flag was given, and else what the config has.
func flagOr(flag *bool, have bool) bool {
	if flag == nil {
		return have
	}
	return *flag
}

// CommandsOr returns the commands of a flag if the flag was given, and else have. An empty command stands for none.
func CommandsOr(flag, have []string) []string {
	if flag == nil {
		return have
	}
	return slices.DeleteFunc(slices.Clone(flag), func(line string) bool { return strings.TrimSpace(line) == "" })
}

// setPulls gives a project the settings for pull requests that the flags name.
func (p *planner) setPulls(want *config.Project) error {
	var pulls config.PullRequests
	if want.PullRequests != nil {
		pulls = *want.PullRequests
	}
	pulls.Forge = cmp.Or(strings.ToLower(p.PullRequests), pulls.Forge)
	pulls.URL = cmp.Or(p.ForgeURL, pulls.URL)
	pulls.IssueLabel = cmp.Or(p.IssueLabel, pulls.IssueLabel)
	if pulls == (config.PullRequests{}) {
		return nil
	}
	if pulls.Forge != forge.GitHub && pulls.Forge != forge.Gitea {
		return errors.New("say which forge the remote is on, with --pull-requests github or gitea")
	}
	if want.Follow != "" && p.Branch == "" { // Each plan gets a branch, so the team needs none of its own.
		want.Branch = want.Follow
	}
	want.Follow = ""
	want.Remote = cmp.Or(want.Remote, "origin")
	want.PullRequests = &pulls
	return nil
}
