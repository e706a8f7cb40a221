package forge

import (
	"context"
	"net/http"
	"slices"
	"strings"

	"github.com/google/go-github/v93/github"

	"github.com/clawcrew/clawcrew/core/pull"
)

func githubRequest(p *github.PullRequest) pull.Request {
	request := pull.Request{
		Number: p.GetNumber(), URL: p.GetHTMLURL(), Title: p.GetTitle(), Body: p.GetBody(), Head: p.GetHead().GetSHA(),
		Draft: p.GetDraft(), Closed: p.GetState() == "closed", Merged: p.MergedAt != nil,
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
		switch {
		case err != nil:
			return pull.Request{}, false, err
		case p.GetHead().GetRef() != branch || p.GetHead().GetRepo().GetID() != p.GetBase().GetRepo().GetID():
			// The filter lets through a fork that has the same owner.
		case p.GetState() == "open":
			return githubRequest(p), true, nil
		case !found:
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
	if isRejected(err) && strings.Contains(err.Error(), "Draft pull requests are not supported") {
		wanted.Draft = nil
		opened, _, err = g.rest.PullRequests.Create(ctx, g.owner, g.name, wanted)
	}
	if statusOf(err) == http.StatusUnprocessableEntity {
		if existing, found, err := g.FindPull(ctx, branch); err != nil || found && !existing.Closed {
			return existing, err
		}
	}
	if err != nil {
		return pull.Request{}, err
	}
	return githubRequest(opened), nil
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
	edited, _, err := g.rest.PullRequests.Edit(
		ctx,
		g.owner,
		g.name,
		number,
		&github.PullRequest{Title: new(clip(title, maxTitle)), Body: &body},
	)
	if err != nil || !ready || !edited.GetDraft() {
		return err
	}
	return g.graphQL(ctx, readyMutation, map[string]any{"id": edited.GetNodeID()}, nil)
}

func (g *githubForge) ClosePull(ctx context.Context, number int) error {
	if current, err := g.Pull(ctx, number); err != nil || current.Closed {
		return err
	}
	_, _, err := g.rest.PullRequests.Edit(ctx, g.owner, g.name, number, &github.PullRequest{State: new("closed")})
	return err
}

func (g *githubForge) Reviews(ctx context.Context, number int) (standing []pull.Review, err error) {
	reviews, err := collect(g.rest.PullRequests.ListReviewsIter(ctx, g.owner, g.name, number, &githubPage))
	for _, review := range reviews {
		switch by := review.GetUser().GetLogin(); review.GetState() {
		case "CHANGES_REQUESTED":
			standing = append(
				standing,
				pull.Review{ID: review.GetID(), By: by, Body: review.GetBody(), Commit: review.GetCommitID()},
			)
		case "APPROVED", "DISMISSED":
			// A reviewer's last verdict is the one that counts, but the earlier ones keep their state.
			standing = slices.DeleteFunc(standing, func(earlier pull.Review) bool { return earlier.By == by })
		}
	}
	return standing, err
}

func (g *githubForge) LineComments(
	ctx context.Context,
	number int,
	review int64,
) (comments []pull.LineComment, err error) {
	// The list of one review's comments has only positions in the diff, so read those of the whole pull request.
	all, err := collect(
		g.rest.PullRequests.ListCommentsIter(
			ctx,
			g.owner,
			g.name,
			number,
			&github.PullRequestListCommentsOptions{ListOptions: githubPage},
		),
	)
	for _, c := range all {
		if c.GetPullRequestReviewID() == review {
			comments = append(
				comments,
				pull.LineComment{
					Path: c.GetPath(),
					Line: c.GetOriginalLine(),
					Body: c.GetBody(),
					By:   c.GetUser().GetLogin(),
				},
			)
		}
	}
	return comments, err
}
