package forge

import (
	"context"
	"errors"
	"net/http"
	"strings"

	"github.com/google/go-github/v93/github"

	"github.com/clawcrew/clawcrew/core/pull"
)

func githubRequest(p *github.PullRequest) pull.Request {
	request := pull.Request{
		Number: p.GetNumber(), URL: p.GetHTMLURL(), Title: p.GetTitle(), Body: p.GetBody(), Head: p.GetHead().GetSHA(),
		Draft: p.GetDraft(), Closed: p.GetState() == "closed", Merged: p.MergedAt != nil,
		Base: p.GetBase().GetRef(),
	}
	if request.Merged {
		request.MergeCommit = p.GetMergeCommitSHA() // Before the merge, that is the commit of a trial.
	}
	request.Conflicts = !request.Closed && p.Mergeable != nil && !*p.Mergeable
	return request
}

func (g *githubForge) FindPull(ctx context.Context, branch string) (newest pull.Request, found bool, err error) {
	options := &github.PullRequestListOptions{
		State:       "all",
		Head:        g.owner + ":" + branch,
		Sort:        "created",
		Direction:   "desc",
		ListOptions: githubPage,
	}
	for p, err := range g.rest.PullRequests.ListIter(ctx, g.owner, g.name, options) {
		if err != nil {
			return pull.Request{}, false, err
		}

		// The filter lets through a fork that has the same owner.
		isFromFork := p.GetHead().GetRepo().GetID() != p.GetBase().GetRepo().GetID()
		if isFromFork || p.GetHead().GetRef() != branch {
			continue
		}
		if p.GetState() == "open" {
			return githubRequest(p), true, nil
		}
		if !found {
			newest, found = githubRequest(p), true
		}
	}
	return newest, found, nil
}

func (g *githubForge) OpenPull(ctx context.Context, branch, base, title, body string) (pull.Request, error) {
	wanted := github.CreatePullRequest{
		Head:  branch,
		Base:  base,
		Title: new(clip(title, maxTitle)),
		Body:  &body,
		Draft: new(true),
	}
	opened, _, err := g.rest.PullRequests.Create(ctx, g.owner, g.name, wanted)
	if lacksDrafts(err) {
		wanted.Draft = nil
		opened, _, err = g.rest.PullRequests.Create(ctx, g.owner, g.name, wanted)
	}
	if statusOf(err) == http.StatusUnprocessableEntity {

		// That is also the answer when the branch has an open pull request.
		existing, found, findErr := g.FindPull(ctx, branch)
		if findErr != nil {
			return pull.Request{}, findErr
		}
		if found && !existing.Closed {
			return existing, nil
		}
	}
	if err != nil {
		return pull.Request{}, err
	}
	return githubRequest(opened), nil
}

// lacksDrafts reports whether GitHub has refused a draft because the repository's plan has none.
// GitHub gives that no status or code of its own, so its words are all there is to go by.
func lacksDrafts(err error) bool {
	rejection, ok := errors.AsType[*rejected](err)
	return ok && strings.Contains(rejection.message, "Draft pull requests are not supported")
}

func (g *githubForge) Pull(ctx context.Context, number int) (pull.Request, error) {
	p, _, err := g.rest.PullRequests.Get(ctx, g.owner, g.name, number)
	if err != nil {
		return pull.Request{}, err
	}
	return githubRequest(p), nil
}

const readyMutation = `mutation($id: ID!) { markPullRequestReadyForReview(input: {pullRequestId: $id}) { clientMutationId } }`

func (g *githubForge) EditPull(ctx context.Context, number int, title, body string, ready bool) error {
	change := &github.PullRequest{Title: new(clip(title, maxTitle)), Body: &body}
	edited, _, err := g.rest.PullRequests.Edit(ctx, g.owner, g.name, number, change)
	if err != nil {
		return err
	}
	if ready && edited.GetDraft() {
		return g.graphQL(ctx, readyMutation, map[string]any{"id": edited.GetNodeID()}, nil)
	}
	return nil
}

func (g *githubForge) ClosePull(ctx context.Context, number int) error {
	current, err := g.Pull(ctx, number)
	if err != nil || current.Closed {
		return err
	}
	_, _, err = g.rest.PullRequests.Edit(ctx, g.owner, g.name, number, &github.PullRequest{State: new("closed")})
	return err
}
