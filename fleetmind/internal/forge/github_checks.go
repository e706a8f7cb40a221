package forge

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/google/go-github/v93/github"

	"github.com/clawcrew/clawcrew/core/pull"
)

func (g *githubForge) Checks(ctx context.Context, commit string) ([]pull.Check, error) {
	options := &github.ListCheckRunsOptions{ListOptions: githubPage}
	runs, err := collect(g.rest.Checks.ListCheckRunsForRefIter(ctx, g.owner, g.name, commit, options))
	if err != nil {
		return nil, err
	}
	statuses, err := collect(g.rest.Repositories.ListCombinedStatusIter(ctx, g.owner, g.name, commit, &githubPage))
	if err != nil {
		return nil, err
	}
	// A workflow that starts again on the same commit leaves its earlier runs in the list.
	latest := map[string]*github.CheckRun{}
	for _, run := range runs {
		if run.GetID() > latest[run.GetName()].GetID() {
			latest[run.GetName()] = run
		}
	}
	var checks []pull.Check
	for _, run := range latest {
		checks = append(checks, checkOfRun(run))
	}
	for _, status := range statuses {
		checks = append(checks, checkOfStatus(status))
	}
	return onePerName(checks), nil
}

func checkOfStatus(status *github.RepoStatus) pull.Check {
	return pull.Check{
		Name:    status.GetContext(),
		State:   stateOf(status.GetState()),
		Summary: status.GetDescription(),
		URL:     status.GetTargetURL(),
	}
}

func checkOfRun(run *github.CheckRun) pull.Check {
	check := pull.Check{
		Name:    run.GetName(),
		State:   stateOf(run.GetConclusion()),
		URL:     cmp.Or(run.GetHTMLURL(), run.GetDetailsURL()),
		Summary: strings.TrimSpace(run.GetOutput().GetTitle() + "\n" + run.GetOutput().GetSummary()),
	}
	if run.GetApp().GetSlug() == "github-actions" {
		check.Job = run.GetID() // A job and its check run have one number.
	}
	return check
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
