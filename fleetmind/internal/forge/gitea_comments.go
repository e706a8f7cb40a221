package forge

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"slices"

	"code.gitea.io/sdk/gitea"

	"github.com/clawcrew/clawcrew/core/pull"
)

// giteaAuthor returns the login of a person. Gitea's own accounts, such as that of Actions, have ids below 1.
// What was migrated from another forge has an original author, and may be in the name of whoever migrated it.
func giteaAuthor(user *gitea.User, originalAuthor string) string {
	if user == nil || user.ID < 1 || originalAuthor != "" {
		return pull.Nobody
	}
	return user.UserName
}

func (g *giteaForge) Comments(ctx context.Context, number int) ([]pull.Comment, error) {
	allAtOnce := gitea.ListIssueCommentOptions{ListOptions: gitea.ListOptions{Page: -1}}
	all, _, err := g.sdk(ctx).ListIssueComments(g.owner, g.name, int64(number), allAtOnce)
	if err != nil {
		return nil, err
	}
	var comments []pull.Comment
	for _, c := range all {
		comments = append(comments, pull.Comment{
			Kind: pull.Plain, ID: c.ID, Handle: fmt.Sprint(c.ID), By: giteaAuthor(c.Poster, c.OriginalAuthor),
			Body: c.Body, At: c.Created, Changed: c.Updated,
		})
	}
	return comments, nil
}

func (g *giteaForge) Comment(ctx context.Context, number int, body string) error {
	comment := gitea.CreateIssueCommentOption{Body: body}
	_, _, err := g.sdk(ctx).CreateIssueComment(g.owner, g.name, int64(number), comment)
	return err
}

func (g *giteaForge) EditComment(ctx context.Context, id int64, body string) error {
	_, _, err := g.sdk(ctx).EditIssueComment(g.owner, g.name, id, gitea.EditIssueCommentOption{Body: body})
	return err
}

func (g *giteaForge) MarkSeen(ctx context.Context, comment pull.Comment) error {
	address := fmt.Sprintf("%s/issues/comments/%s/reactions", g.repo(), url.PathEscape(comment.Handle))
	_, err := g.call(ctx, http.MethodPost, address, map[string]string{"content": "eyes"}, nil)
	return err
}

// Editors goes by who is allowed to edit, since Gitea's API does not say who has.
func (g *giteaForge) Editors(ctx context.Context, comment pull.Comment) ([]string, error) {
	if !comment.Changed.After(comment.At) {
		return nil, nil
	}
	return g.possibleEditors(ctx)
}

// possibleEditors returns pull.Nobody if someone who cannot push may edit other people's words. Only a team can
// be set up like that.
func (g *giteaForge) possibleEditors(ctx context.Context) ([]string, error) {
	teams, _, err := g.sdk(ctx).GetRepoTeams(g.owner, g.name)
	switch {
	case statusOf(err) == http.StatusMethodNotAllowed: // A person owns it, so it has no teams.
		return nil, nil
	case isHidden(err):
		return []string{pull.Nobody}, nil
	case err != nil:
		return nil, err
	case slices.ContainsFunc(teams, editsWithoutPushing):
		return []string{pull.Nobody}, nil
	}
	return nil, nil
}

func editsWithoutPushing(team *gitea.Team) bool {
	writes := func(unit string) bool { return giteaWrites(gitea.AccessMode(team.UnitsMap[unit])) }
	return !writes("repo.code") && (writes("repo.issues") || writes("repo.pulls"))
}
