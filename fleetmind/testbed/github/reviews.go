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

// listReviews shows a pending review only to its author.
func (s *Server) listReviews(c *call) (int, any) {
	hidden := func(review object) bool {
		return review["state"] == "PENDING" && review["user"].(object)["login"] != c.user
	}
	shown := slices.DeleteFunc(slices.Clone(c.issue.pull.reviews), hidden)
	return http.StatusOK, page(c, shown)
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
	review := object{
		"id":        s.nextID(),
		"user":      account(c.user),
		"state":     state,
		"body":      in.Body,
		"commit_id": p.headCommit,
	}
	p.reviews = append(p.reviews, review)
	for _, comment := range in.Comments {
		if state != "PENDING" {
			p.lineComments = append(p.lineComments, object{
				"id": s.nextID(), "pull_request_review_id": review["id"], "user": account(c.user),
				"path": comment.Path, "line": comment.Line, "original_line": comment.Line, "body": comment.Body,
			})
		}
	}
	return http.StatusOK, review
}

func (s *Server) dismissReview(c *call) (int, any) {
	for _, review := range c.issue.pull.reviews {
		if fmt.Sprint(review["id"]) == c.PathValue("id") {
			review["state"] = "DISMISSED"
			return http.StatusOK, review
		}
	}
	return notFound()
}

func (s *Server) listLineComments(c *call) (int, any) {
	return http.StatusOK, page(c, c.issue.pull.lineComments)
}
