package forge

import (
	"context"
	"slices"

	"github.com/google/go-github/v93/github"

	"github.com/clawcrew/clawcrew/core/pull"
)

func (g *githubForge) Reviews(ctx context.Context, number int) ([]pull.Review, error) {
	reviews, err := collect(g.rest.PullRequests.ListReviewsIter(ctx, g.owner, g.name, number, &githubPage))
	if err != nil {
		return nil, err
	}
	var standing []pull.Review
	for _, review := range reviews {
		by := review.GetUser().GetLogin()
		switch review.GetState() {
		case "CHANGES_REQUESTED":
			request := pull.Review{ID: review.GetID(), By: by, Body: review.GetBody(), Commit: review.GetCommitID()}
			standing = append(standing, request)
		case "APPROVED", "DISMISSED":
			// A reviewer's last verdict is the one that counts, but the earlier ones keep their state.
			standing = slices.DeleteFunc(standing, func(earlier pull.Review) bool { return earlier.By == by })
		}
	}
	return standing, nil
}

func (g *githubForge) LineComments(ctx context.Context, number int, review int64) ([]pull.LineComment, error) {
	// The list of one review's comments has only positions in the diff, so read the whole pull request's.
	options := &github.PullRequestListCommentsOptions{ListOptions: githubPage}
	all, err := collect(g.rest.PullRequests.ListCommentsIter(ctx, g.owner, g.name, number, options))
	if err != nil {
		return nil, err
	}
	var comments []pull.LineComment
	for _, c := range all {
		if c.GetPullRequestReviewID() != review {
			continue
		}
		comments = append(comments, pull.LineComment{
			Path: c.GetPath(),
			Line: c.GetOriginalLine(),
			Body: c.GetBody(),
			By:   c.GetUser().GetLogin(),
		})
	}
	return comments, nil
}
