package forge

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"strings"

	"github.com/google/go-github/v93/github"

	"github.com/clawcrew/clawcrew/core/pull"
)

func (g *githubForge) Checks(ctx context.Context, commit string) ([]pull.Check, error) {
	statuses, err := collect(g.rest.Repositories.ListCombinedStatusIter(ctx, g.owner, g.name, commit, &githubPage))
	if err != nil {
		return nil, err
	}
	checks, err := g.actionsChecks(ctx, commit)
	if err != nil {
		return nil, err
	}
	ofApps, err := g.appChecks(ctx, commit)
	if err != nil {
		return nil, err
	}
	checks = append(checks, ofApps...)
	for _, status := range statuses {
		checks = append(checks, checkOfStatus(status))
	}
	return onePerJob(checks), nil
}

// appChecks returns the check runs of apps other than GitHub Actions. In a private repository
// no fine-grained token can read those, so after one refusal it asks no more.
func (g *githubForge) appChecks(ctx context.Context, commit string) (checks []pull.Check, err error) {
	if g.lacksChecks.Load() {
		return nil, nil
	}
	options := &github.ListCheckRunsOptions{ListOptions: githubPage}
	runs, err := collect(g.rest.Checks.ListCheckRunsForRefIter(ctx, g.owner, g.name, commit, options))
	if statusOf(err) == http.StatusForbidden {
		g.lacksChecks.Store(true)
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	// A check that starts again on the same commit may leave its earlier runs in the list.
	type identity struct{ app, name string }
	latest := map[identity]*github.CheckRun{}
	for _, run := range runs {
		check := identity{app: run.GetApp().GetSlug(), name: run.GetName()}
		if check.app != "github-actions" && run.GetID() > latest[check].GetID() {
			latest[check] = run
		}
	}
	for _, run := range latest {
		checks = append(checks, checkOfApp(run))
	}
	return checks, nil
}

func checkOfStatus(status *github.RepoStatus) pull.Check {
	return pull.Check{
		Name:    status.GetContext(),
		State:   stateOf(status.GetState()),
		Summary: status.GetDescription(),
		URL:     status.GetTargetURL(),
	}
}

func checkOfApp(run *github.CheckRun) pull.Check {
	return pull.Check{
		Name:    run.GetName(),
		State:   stateOf(run.GetConclusion()),
		URL:     cmp.Or(run.GetHTMLURL(), run.GetDetailsURL()),
		Summary: strings.TrimSpace(run.GetOutput().GetTitle() + "\n" + run.GetOutput().GetSummary()),
	}
}

func (g *githubForge) LogEnd(ctx context.Context, check pull.Check, limit int) (string, error) {
	if check.Job == 0 {
		return "", nil
	}
	return g.logEnd(ctx, fmt.Sprintf("%s/actions/jobs/%d/logs", g.repo(), check.Job), limit)
}

func (g *githubForge) SetStatus(ctx context.Context, commit, name string, state pull.State, description string) error {
	status := github.RepoStatus{
		Context:     &name,
		State:       new(statusWords[state]),
		Description: new(clip(description, maxDescription)),
	}
	_, _, err := g.rest.Repositories.CreateStatus(ctx, g.owner, g.name, commit, status)
	return err
}
