package forge

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"code.gitea.io/sdk/gitea"

	"github.com/clawcrew/clawcrew/core/pull"
)

// giteaReview adds to the library's review what that leaves out.
type giteaReview struct {
	gitea.PullReview
	// Updated is when it was submitted. Gitea's submitted_at is when it was begun.
	Updated time.Time `json:"updated_at"`
}

// giteaVerdicts has the states of a review that has been submitted.
var giteaVerdicts = map[gitea.ReviewStateType]pull.Verdict{
	gitea.ReviewStateRequestChanges: pull.RequestsChanges,
	gitea.ReviewStateComment:        pull.OnlyComments,
	gitea.ReviewStateApproved:       pull.Approves,
}

func (g *giteaForge) Reviews(ctx context.Context, number int) ([]pull.Review, error) {
	all, err := collect(giteaList(func(page gitea.ListOptions) (items []giteaReview, _ *gitea.Response, _ error) {
		address := fmt.Sprintf("%s/pulls/%d/reviews?page=%d&limit=%d", g.repo(), number, page.Page, page.PageSize)
		header, err := g.call(ctx, http.MethodGet, address, nil, &items)
		return items, &gitea.Response{Response: &http.Response{Header: header}}, err
	}))
	if err != nil {
		return nil, err
	}
	var reviews []pull.Review
	for _, r := range all {
		verdict, isSubmitted := giteaVerdicts[r.State]
		if !isSubmitted {
			continue
		}
		at := r.Updated
		if r.Dismissed {
			verdict = pull.Withdrawn
			at = r.Submitted // The dismissal has updated it.
		}
		// A review is shown as a comment, whose id is only in its address.
		_, commentID, _ := strings.Cut(r.HTMLURL, "#issuecomment-")
		text := pull.Comment{
			Kind: pull.ReviewText, ID: r.ID, Handle: commentID, By: giteaAuthor(r.Reviewer, ""), Body: r.Body,
			At: at, Changed: at, Review: r.ID, Commit: r.CommitID,
		}
		reviews = append(reviews, pull.Review{Comment: text, Verdict: verdict, Notes: r.CodeCommentsCount})
	}
	return g.restoreRequests(ctx, number, reviews, followedRequests(all))
}

// followedRequests returns the ids of the dismissed requests for changes whose author has requested more since, and
// has not approved.
func followedRequests(all []giteaReview) (ids []int64) {
	stillRequests := map[string]bool{}
	for _, r := range slices.Backward(all) {
		by := giteaLogin(r.Reviewer)
		switch {
		case r.State == gitea.ReviewStateApproved:
			stillRequests[by] = false
		case r.State != gitea.ReviewStateRequestChanges:
		case !r.Dismissed:
			stillRequests[by] = true
		case stillRequests[by]:
			ids = append(ids, r.ID)
		}
	}
	return ids
}

// restoreRequests lets some requests stand, unless a person has dismissed them. Gitea dismisses a request by itself
// when its author makes another, and only the timeline tells the two apart.
func (g *giteaForge) restoreRequests(
	ctx context.Context, number int, reviews []pull.Review, ids []int64,
) ([]pull.Review, error) {
	if len(ids) == 0 {
		return reviews, nil
	}
	events, err := g.timeline(ctx, number)
	if err != nil {
		return nil, err
	}
	for i, r := range reviews {
		dismisses := func(e giteaEvent) bool { return e.Type == "dismiss_review" && e.Review == r.ID }
		if slices.Contains(ids, r.ID) && !slices.ContainsFunc(events, dismisses) {
			reviews[i].Verdict = pull.RequestsChanges
		}
	}
	return reviews, nil
}

func (g *giteaForge) LineNotes(ctx context.Context, number int, reviews []pull.Review) ([]pull.Comment, error) {
	var notes []pull.Comment
	for _, review := range reviews {
		if review.Notes == 0 {
			continue
		}
		all, _, err := g.sdk(ctx).ListPullReviewComments(g.owner, g.name, int64(number), review.ID) // It has one page.
		if err != nil {
			return nil, err
		}
		for _, c := range all {
			notes = append(notes, pull.Comment{
				Kind: pull.LineNote, ID: c.ID, Handle: fmt.Sprint(c.ID), By: giteaAuthor(c.Reviewer, ""), Body: c.Body,
				At: c.Created, Changed: c.Updated, Review: review.ID, Commit: review.Commit, Path: c.Path,
				Line: int(cmp.Or(c.LineNum, c.OldLineNum)), // A line that was deleted has only an old number.
			})
		}
	}
	slices.SortFunc(notes, func(a, b pull.Comment) int { return cmp.Compare(a.ID, b.ID) })
	return notes, nil
}
