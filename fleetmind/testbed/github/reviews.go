package github

import (
	"fmt"
	"net/http"
	"slices"
)

// reviewStates has the state that each event leaves a review in.
var reviewStates = map[string]string{
	"APPROVE":         "APPROVED",
	"REQUEST_CHANGES": "CHANGES_REQUESTED",
	"COMMENT":         "COMMENTED",
	"":                "PENDING",
}

// reviewsFor returns the reviews that a user can see. A pending one is shown only to its author.
func (p *pullRequest) reviewsFor(user string) []*comment {
	return slices.DeleteFunc(slices.Clone(p.reviews), func(review *comment) bool {
		return review.fields["state"] == "PENDING" && review.author != user
	})
}

func (s *Server) listReviews(c *call) (int, any) {
	return http.StatusOK, page(c, showAll(c.issue.pull.reviewsFor(c.user)))
}

func (s *Server) createReview(c *call) (int, any) {
	p := c.issue.pull
	in := input[struct {
		Event, Body string
		Comments    []struct {
			Path, Body string
			Line       int
		}
	}](c)
	state, ok := reviewStates[in.Event]
	isVerdict := state == "APPROVED" || state == "CHANGES_REQUESTED"
	judgesOwnWork := isVerdict && c.user == c.issue.author
	if !ok || judgesOwnWork {
		return invalid("event is not one that this user can send")
	}
	review := s.newComment(c.user, in.Body, object{"state": state, "commit_id": p.headCommit})
	if state != "PENDING" {
		review.fields["submitted_at"] = now()
	}
	p.reviews = append(p.reviews, review)
	for _, note := range in.Comments {
		p.lineComments = append(p.lineComments, s.newComment(c.user, note.Body, object{
			"pull_request_review_id": review.id, "original_commit_id": p.headCommit,
			"path": note.Path, "line": note.Line, "original_line": note.Line,
		}))
	}
	return http.StatusOK, review.show()
}

func (s *Server) dismissReview(c *call) (int, any) {
	for _, review := range c.issue.pull.reviews {
		if fmt.Sprint(review.id) == c.PathValue("id") {
			review.fields["state"] = "DISMISSED"
			return http.StatusOK, review.show()
		}
	}
	return notFound()
}

// listLineComments shows the notes of the reviews that the caller can see.
func (s *Server) listLineComments(c *call) (int, any) {
	p := c.issue.pull
	reviews := p.reviewsFor(c.user)
	notes := slices.DeleteFunc(slices.Clone(p.lineComments), func(note *comment) bool {
		return !slices.ContainsFunc(
			reviews,
			func(r *comment) bool { return r.id == note.fields["pull_request_review_id"] },
		)
	})
	return http.StatusOK, page(c, showAll(notes))
}
