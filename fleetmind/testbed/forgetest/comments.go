package forgetest

import (
	"fmt"
	"net/http"
	"slices"

	"github.com/clawcrew/clawcrew/core/pull"
)

// Comment comments on an issue or a pull request, and returns the comment's id.
func (r *Repo) Comment(user string, number int, body string) int64 {
	var made struct{ ID int64 }
	r.Call(user, http.MethodPost, issuePath(number)+"/comments", object{"body": body}, &made)
	return made.ID
}

func commentPath(id int64) string { return fmt.Sprint("/issues/comments/", id) }

// EditComment changes the text of a comment.
func (r *Repo) EditComment(user string, id int64, body string) {
	r.Call(user, http.MethodPatch, commentPath(id), object{"body": body}, nil)
}

// DeleteComment deletes a comment as Maintainer.
func (r *Repo) DeleteComment(id int64) {
	r.Call(Maintainer, http.MethodDelete, commentPath(id), nil, nil)
}

type listedComment struct {
	ID         int64
	User       struct{ Login string }
	Type, Body string
}

// Comments returns the authors and the texts of the comments on an issue or a pull request.
func (r *Repo) Comments(number int) (comments []pull.Comment) {
	var all []listedComment
	path := issuePath(number) + "/comments?"
	if r.GitHub != nil {
		all = list[listedComment](r, path)
	} else {
		r.Call(Maintainer, http.MethodGet, path, nil, &all) // Gitea does not page these.
	}
	for _, c := range all {
		comments = append(comments, pull.Comment{By: c.User.Login, Body: c.Body})
	}
	return comments
}

// Seen returns, sorted, the text of each comment, review and line note of an issue or a pull request, once for
// each 👀 on it.
func (r *Repo) Seen(number int) (texts []string) {
	if r.GitHub != nil {
		return slices.Sorted(slices.Values(r.GitHub.Seen(number)))
	}
	for _, c := range r.giteaComments(number) {
		var reactions []struct{ Content string }
		r.Call(Maintainer, http.MethodGet, commentPath(c.ID)+"/reactions", nil, &reactions)
		for _, reaction := range reactions {
			if reaction.Content == "eyes" {
				texts = append(texts, c.Body)
			}
		}
	}
	slices.Sort(texts)
	return texts
}

// giteaComments returns the comments of all three kinds. The timeline lacks the line notes.
func (r *Repo) giteaComments(number int) (all []listedComment) {
	var events []listedComment
	r.Call(Maintainer, http.MethodGet, issuePath(number)+"/timeline", nil, &events)
	for _, event := range events {
		if event.Type == "comment" || event.Type == "review" {
			all = append(all, event)
		}
	}
	if !slices.ContainsFunc(events, func(event listedComment) bool { return event.Type == "review" }) {
		return all // It may be an issue, which has no reviews to list.
	}
	for _, review := range list[listedComment](r, pullPath(number)+"/reviews?") {
		var notes []listedComment
		r.Call(
			Maintainer,
			http.MethodGet,
			fmt.Sprintf("%s/reviews/%d/comments", pullPath(number), review.ID),
			nil,
			&notes,
		)
		all = append(all, notes...)
	}
	return all
}
