package forge

import (
	"context"
	"slices"

	"github.com/google/go-github/v93/github"

	"github.com/clawcrew/clawcrew/core/pull"
)

// githubVerdicts has the states of a review that has been submitted.
var githubVerdicts = map[string]pull.Verdict{
	"CHANGES_REQUESTED": pull.RequestsChanges,
	"COMMENTED":         pull.OnlyComments,
	"APPROVED":          pull.Approves,
	"DISMISSED":         pull.Withdrawn,
}

func (g *githubForge) Reviews(ctx context.Context, number int) ([]pull.Review, error) {
	all, err := collect(g.rest.PullRequests.ListReviewsIter(ctx, g.owner, g.name, number, &githubPage))
	if err != nil {
		return nil, err
	}
	var reviews []pull.Review
	for _, r := range all {
		verdict, isSubmitted := githubVerdicts[r.GetState()]
		if !isSubmitted {
			continue
		}
		by := githubAuthor(r.GetUser())
		if verdict == pull.Approves || verdict == pull.Withdrawn {
			withdrawRequests(reviews, by)
		}
		at := r.GetSubmittedAt().Time
		text := pull.Comment{
			Kind: pull.ReviewText, ID: r.GetID(), Handle: r.GetNodeID(), By: by, Body: r.GetBody(),
			At: at, Changed: at, Review: r.GetID(), Commit: r.GetCommitID(),
		}
		reviews = append(reviews, pull.Review{Comment: text, Verdict: verdict})
	}
	return reviews, nil
}

// withdrawRequests withdraws one reviewer's requests for changes. Their last verdict is the one that counts, but
// GitHub leaves the earlier ones their state.
func withdrawRequests(reviews []pull.Review, by string) {
	for i := range reviews {
		if reviews[i].By == by && reviews[i].Verdict == pull.RequestsChanges {
			reviews[i].Verdict = pull.Withdrawn
		}
	}
}

func (g *githubForge) LineNotes(ctx context.Context, number int, reviews []pull.Review) ([]pull.Comment, error) {
	if len(reviews) == 0 {
		return nil, nil
	}
	// The list of one review's comments has only positions in the diff, so read the whole pull request's.
	options := &github.PullRequestListCommentsOptions{ListOptions: githubPage}
	all, err := collect(g.rest.PullRequests.ListCommentsIter(ctx, g.owner, g.name, number, options))
	if err != nil {
		return nil, err
	}
	var notes []pull.Comment
	for _, c := range all {
		review := c.GetPullRequestReviewID()
		if !slices.ContainsFunc(reviews, func(r pull.Review) bool { return r.ID == review }) {
			continue
		}
		notes = append(notes, pull.Comment{
			Kind: pull.LineNote, ID: c.GetID(), Handle: c.GetNodeID(), By: githubAuthor(c.GetUser()), Body: c.GetBody(),
			At: c.GetCreatedAt().Time, Changed: c.GetUpdatedAt().Time,
			Review: review, Commit: c.GetOriginalCommitID(), Path: c.GetPath(), Line: c.GetOriginalLine(),
		})
	}
	return notes, nil
}
