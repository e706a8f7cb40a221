package forge

import (
	"context"
	"encoding/json"
	"fmt"
	"iter"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"code.gitea.io/sdk/gitea"
)

// giteaForge is a repository on Gitea.
type giteaForge struct {
	*client
	unmergeable sightings
}

// server is the address of Gitea's own pages.
func (g *giteaForge) server() string { return strings.TrimSuffix(g.api.String(), giteaAPI) }

// pages is the address of the repository's own pages. Gitea takes no token there, so only a public repository's can be read.
func (g *giteaForge) pages() string { return g.server() + "/" + g.owner + "/" + g.name }

// sdk returns the library's client, which holds one context.
func (g *giteaForge) sdk(ctx context.Context) *gitea.Client {
	// With no version to check, it makes no request and cannot fail.
	sdk, _ := gitea.NewClient(
		g.server(),
		gitea.SetHTTPClient(httpClient(g.fetch)),
		gitea.SetContext(ctx),
		gitea.SetGiteaVersion(""),
	)
	return sdk
}

// giteaList yields the items of every page. A server may give smaller pages than we ask for, and not all lists link to the next.
func giteaList[T any](get func(gitea.ListOptions) ([]T, *gitea.Response, error)) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		for page, seen := 1, 0; ; page++ {
			items, response, err := get(gitea.ListOptions{Page: page, PageSize: 50})
			if err != nil {
				yield(*new(T), err)
				return
			}
			for _, item := range items {
				if !yield(item, nil) {
					return
				}
			}
			seen += len(items)
			if total, err := strconv.Atoi(
				response.Header.Get("X-Total-Count"),
			); len(items) == 0 ||
				err == nil && seen >= total {
				return
			}
		}
	}
}

// giteaListAt reads, without the library, a list of the repository whose pages each have their items in one field.
func giteaListAt[T any](ctx context.Context, g *giteaForge, path, field string) iter.Seq2[T, error] {
	return giteaList(func(page gitea.ListOptions) (items []T, _ *gitea.Response, err error) {
		var answer map[string]json.RawMessage
		header, err := g.call(
			ctx,
			http.MethodGet,
			fmt.Sprintf("%s%s?page=%d&limit=%d", g.repo(), path, page.Page, page.PageSize),
			nil,
			&answer,
		)
		if err == nil {
			err = json.Unmarshal(answer[field], &items)
		}
		return items, &gitea.Response{Response: &http.Response{Header: header}}, err
	})
}

func giteaLogin(user *gitea.User) string {
	if user == nil {
		return ""
	}
	return user.UserName
}

// giteaPermissions are the scopes of a token. A comment on a pull request counts as one on an issue.
var giteaPermissions = []permission{
	{
		name:   "issue: Read and Write",
		routes: []string{"/repos/issues"},
		method: http.MethodPost,
		probe:  "{repo}/issues/0/comments",
	},
	{name: "repository: Read and Write", routes: []string{"/repos"}, method: http.MethodPost, probe: "{repo}/pulls"},
	{name: "user: Read", routes: []string{"/user"}, method: http.MethodGet, probe: "/user"},
}

// adminAccess is what the token's account needs where nothing else tells writers from readers.
const adminAccess = "administrator access to the repository"

func (g *giteaForge) Lacks(ctx context.Context, issues bool) ([]string, error) {
	repo, err := g.repository(ctx)
	switch {
	case isHidden(err):
		return g.probe(ctx, repo, issues)
	case err != nil:
		return nil, err
	case !repo.Permissions.Push:
		return []string{writeAccess}, nil
	}
	lacks, err := g.probe(ctx, repo, issues)
	if err != nil || repo.Permissions.Admin {
		return lacks, err
	}
	sure, err := g.onlyWritersAreAssignable(ctx)
	if err == nil && !sure {
		lacks = append(lacks, adminAccess)
	}
	return lacks, err
}

func (g *giteaForge) CanWrite(ctx context.Context, login string) (bool, error) {
	if !validName.MatchString(login) {
		return false, nil
	}
	access, _, err := g.sdk(ctx).CollaboratorPermission(g.owner, g.name, login)
	switch {
	case err == nil:
		return access != nil && giteaWrites(access.Permission), nil
	case statusOf(err) == http.StatusNotFound:
		return false, nil
	case statusOf(err) != http.StatusForbidden:
		return false, err
	}
	// Only an administrator may ask that, but any writer may see whom an issue can be assigned to.
	if sure, err := g.onlyWritersAreAssignable(ctx); !sure {
		return false, err
	}
	assignable, _, err := g.sdk(ctx).GetAssignees(g.owner, g.name)
	return slices.ContainsFunc(
		assignable,
		func(user *gitea.User) bool { return strings.EqualFold(giteaLogin(user), login) },
	), err
}

// onlyWritersAreAssignable is false if the repository has a team that cannot push, since Gitea lets its members be assigned too.
func (g *giteaForge) onlyWritersAreAssignable(ctx context.Context) (bool, error) {
	teams, _, err := g.sdk(ctx).GetRepoTeams(g.owner, g.name)
	if statusOf(err) == http.StatusMethodNotAllowed {
		return true, nil // A person owns it, so it has no teams.
	}
	cannotPush := func(team *gitea.Team) bool { return !giteaWrites(gitea.AccessMode(team.UnitsMap["repo.code"])) }
	return err == nil && !slices.ContainsFunc(teams, cannotPush), err
}

func giteaWrites(mode gitea.AccessMode) bool {
	return mode == gitea.AccessModeWrite || mode == gitea.AccessModeAdmin || mode == gitea.AccessModeOwner
}
