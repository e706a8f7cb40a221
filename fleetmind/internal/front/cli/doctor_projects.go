package cli

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/clawcrew/clawcrew/core/proof"
	"github.com/clawcrew/clawcrew/core/text"
	"github.com/clawcrew/clawcrew/fleetmind/internal/config"
	"github.com/clawcrew/clawcrew/fleetmind/internal/config/local"
	"github.com/clawcrew/clawcrew/fleetmind/internal/project"
	"github.com/clawcrew/clawcrew/tools/bridge"
	"github.com/clawcrew/clawcrew/tools/bridge/doctor"
	"github.com/clawcrew/clawcrew/tools/verify/gitstore"
	"github.com/clawcrew/clawcrew/tools/verify/judge"
)

func checkProjects(ctx context.Context, setup *bridge.Setup, cfg *config.Config) (found findingList) {
	dir := local.In(setup.StateDir)
	for _, name := range slices.Sorted(maps.Keys(cfg.Projects)) {
		p := cfg.Projects[name]
		key := "projects." + name
		if p.Repo == "" {
			if len(p.Checks) > 0 || p.Reviewer != "" || p.AutoMerge {
				problem := key + " has no repo, so its checks, reviewer and autoMerge do nothing"
				found.warn("projects", problem, "set "+key+".repo")
			}
			continue
		}
		if cfg.Worker == nil {
			continue // Only a gateway that wakes workers uses the repository.
		}
		gatewaysPath, _ := dir.UserPath() // Before the gateway's first start, this terminal's is the best guess.
		p.Path = cmp.Or(p.Path, gatewaysPath)
		found.add(checkRepository(ctx, key, p.Open(name, dir))...)
		takesIssues := p.PullRequests != nil && p.PullRequests.IssueLabel != ""
		if takesIssues && len(cfg.PMAgentIDs) == 0 {
			found.warn("forge", key+" has an issueLabel, and this gateway has no PM to plan issues", "set pmAgentIds")
		}
		if p.Reviewer != "" {
			found.add(doctor.Agents(setup, key+".reviewer", p.Reviewer)...)
		}
	}
	return found
}

// checkRepository checks a project that has a repository. key is the project's key in the config.
func checkRepository(ctx context.Context, key string, p *project.Project) (found findingList) {
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	if err := p.Repo.Repository().Usable(ctx); err != nil {
		return findingList{projectFault("projects", key, err, key)}
	}
	tip, err := p.Repo.Line().Peek(ctx)
	if err != nil {
		return findingList{projectFault("projects", key, err, key)}
	}
	found = slices.Concat(
		checkForge(ctx, key, p),
		checkFollow(ctx, key, p),
		checkCommands(ctx, key, p),
		checkTests(key, p),
	)
	if len(found) == 0 {
		const format = "%s: %s is at %s, and its commands are on PATH"
		found.pass("projects", fmt.Sprintf(format, key, p.Repo.Branch, proof.Short(string(tip))))
	}
	return found
}

// projectFault reports an error in a project, and names the setting that may be to blame.
func projectFault(check, key string, err error, setting string) doctor.Finding {
	return doctor.Fail(check, key+": "+text.Line(err.Error(), 600), "mend that, or "+setting)
}

func checkForge(ctx context.Context, key string, p *project.Project) (found findingList) {
	if p.Pulls == nil {
		return nil
	}
	if err := p.TryForge(ctx); err != nil {
		return findingList{projectFault("forge", key, err, key+".pullRequests")}
	}
	found.pass("forge", fmt.Sprintf("%s: the token in %s can do all that is needed", key, p.Pulls.TokenEnv))
	return found
}

// checkFollow checks the branch that the project follows, or warns if it seems to need one.
func checkFollow(ctx context.Context, key string, p *project.Project) (found findingList) {
	if p.Follow != "" {
		followed := p.Repo.Line()
		followed.Branch = p.Follow
		if _, err := followed.Peek(ctx); err != nil {
			found.add(projectFault("projects", key, err, key+".follow"))
		}
		return found
	}
	isTrunk := func(branch gitstore.Branch) bool { return branch == "main" || branch == "master" }
	if p.Repo.Remote != "" || isTrunk(p.Repo.Branch) {
		return nil
	}
	if checkedOut := p.Repo.Repository().CheckedOut(ctx); isTrunk(checkedOut) {
		const format = "%s lands on %s, which takes in nothing of %s, so tasks may start from stale code"
		fix := "set " + key + ".follow to " + string(checkedOut)
		found.warn("projects", fmt.Sprintf(format, key, p.Repo.Branch, checkedOut), fix)
	}
	return found
}

func checkCommands(ctx context.Context, key string, p *project.Project) (found findingList) {
	for _, line := range p.Policy.Commands() {
		if program := p.Access.MissingProgram(ctx, line); program != "" {
			problem := fmt.Sprintf("%s runs %q, and %s is not on PATH", key, line, program)
			found.fail("projects", problem, "install it, or add its folder to "+key+".path")
		}
	}
	if len(p.Policy.Checks) == 0 {
		found.warn("projects", key+" has no checks, so nothing shows that its work is done", "set "+key+".checks")
	}
	return found
}

// checkTests reports what earlier runs of the checks have shown of the project's tests.
func checkTests(key string, p *project.Project) (found findingList) {
	j := p.Judge()
	if latest := j.LatestResults(); latest != nil && len(latest.Tests) == 0 {
		problem := key + " gives no result for each test, so any change to a test needs a person"
		found.warn("results", problem, judge.NoResultsAdvice)
	}
	if flakes := j.Flaky(); len(flakes) > 0 {
		mostOftenFirst := func(a, b string) int { return cmp.Or(cmp.Compare(flakes[b], flakes[a]), cmp.Compare(a, b)) }
		names := slices.SortedFunc(maps.Keys(flakes), mostOftenFirst)
		listed := text.Line(text.Some(names, len(names), 20), 3000)
		problem := key + " has tests that failed and then passed alone, the most often first: " + listed
		const fix = "mend them, or set %s.checkConcurrency to 1 if they cannot run twice at once; then delete %s"
		found.warn("flaky", problem, fmt.Sprintf(fix, key, j.FlakyFile()))
	}
	return found
}
