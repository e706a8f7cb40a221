package forge

import (
	"cmp"
	"context"
	"slices"

	"code.gitea.io/sdk/gitea"

	"github.com/clawcrew/clawcrew/core/pull"
)

func (g *giteaForge) Reviews(ctx context.Context, number int) ([]pull.Review, error) {
	reviews, err := collect(giteaList(func(page gitea.ListOptions) ([]*gitea.PullReview, *gitea.Response, error) {
		options := gitea.ListPullReviewsOptions{ListOptions: page}
		return g.sdk(ctx).ListPullReviews(g.owner, g.name, int64(number), options)
	}))
	if err != nil {
		return nil, err
	}
	var standing []pull.Review
	for _, review := range reviews {
		// A reviewer's next verdict dismisses their earlier ones.
		if review.State != gitea.ReviewStateRequestChanges || review.Dismissed {
			continue
		}
		by := giteaLogin(review.Reviewer)
		standing = append(standing, pull.Review{ID: review.ID, By: by, Body: review.Body, Commit: review.CommitID})
	}
	return standing, nil
}

func (g *giteaForge) LineComments(ctx context.Context, number int, review int64) ([]pull.LineComment, error) {
	all, _, err := g.sdk(ctx).ListPullReviewComments(g.owner, g.name, int64(number), review) // It has one page.
	if err != nil {
		return nil, err
	}
	slices.SortFunc(all, func(a, b *gitea.PullReviewComment) int { return cmp.Compare(a.ID, b.ID) })
	var comments []pull.LineComment
	for _, c := range all {
		line := int(cmp.Or(c.LineNum, c.OldLineNum)) // A line that was deleted has only an old number.
		by := giteaLogin(c.Reviewer)
		comments = append(comments, pull.LineComment{Path: c.Path, Line: line, Body: c.Body, By: by})
	}
	return comments, nil
}
