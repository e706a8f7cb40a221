package forge

import (
	"context"
	"errors"

	"github.com/google/go-github/v93/github"

	"github.com/clawcrew/clawcrew/core/pull"
)

// githubAuthor returns the login of a person. Not every bot's login shows that it is one.
func githubAuthor(user *github.User) string {
	if user.GetType() != "User" {
		return pull.Nobody
	}
	return user.GetLogin()
}

func (g *githubForge) Comments(ctx context.Context, number int) ([]pull.Comment, error) {
	options := &github.IssueListCommentsOptions{ListOptions: githubPage}
	all, err := collect(g.rest.Issues.ListCommentsIter(ctx, g.owner, g.name, number, options))
	if err != nil {
		return nil, err
	}
	var comments []pull.Comment
	for _, c := range all {
		comments = append(comments, pull.Comment{
			Kind: pull.Plain, ID: c.GetID(), Handle: c.GetNodeID(), By: githubAuthor(c.GetUser()), Body: c.GetBody(),
			At: c.GetCreatedAt().Time, Changed: c.GetUpdatedAt().Time,
		})
	}
	return comments, nil
}

func (g *githubForge) Comment(ctx context.Context, number int, body string) error {
	_, _, err := g.rest.Issues.CreateComment(ctx, g.owner, g.name, number, github.IssueCommentRequest{Body: body})
	return err
}

func (g *githubForge) EditComment(ctx context.Context, id int64, body string) error {
	_, _, err := g.rest.Issues.UpdateComment(ctx, g.owner, g.name, id, github.IssueCommentRequest{Body: body})
	return err
}

// The REST API has no reactions to a review.
const eyesMutation = `mutation($id: ID!) { addReaction(input: {subjectId: $id, content: EYES}) { clientMutationId } }`

func (g *githubForge) MarkSeen(ctx context.Context, comment pull.Comment) error {
	return g.graphQL(ctx, eyesMutation, map[string]any{"id": comment.Handle}, nil)
}

const editorsQuery = `query($id: ID!) { node(id: $id) { ... on Comment { userContentEdits(first: 100) { nodes { editor { __typename login } } } } } }`

// Editors always asks, since an app can edit a comment in the second in which it was written.
func (g *githubForge) Editors(ctx context.Context, comment pull.Comment) ([]string, error) {
	var data struct {
		Node struct {
			UserContentEdits *struct {
				Nodes []struct {
					Editor struct {
						Type  string `json:"__typename"`
						Login string
					}
				}
			}
		}
	}
	err := g.graphQL(ctx, editorsQuery, map[string]any{"id": comment.Handle}, &data)
	if isRejected(err) { // It has just been deleted.
		return []string{pull.Nobody}, nil
	}
	if err != nil {
		return nil, err
	}
	if data.Node.UserContentEdits == nil {
		return nil, errors.New("the forge did not say who has edited a comment")
	}
	edits := data.Node.UserContentEdits.Nodes
	if len(edits) >= githubMaxVersions {
		return []string{pull.Nobody}, nil
	}
	var editors []string
	for _, edit := range edits {
		user := &github.User{Type: &edit.Editor.Type, Login: &edit.Editor.Login}
		editors = append(editors, githubAuthor(user))
	}
	return editors, nil
}
