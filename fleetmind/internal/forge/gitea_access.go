package forge

import (
	"code.gitea.io/sdk/gitea"
	"context"
	"net/http"
	"slices"
	"strings"
)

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
		return g.probe(ctx, issues)
	case err != nil:
		return nil, err
	case !repo.Permissions.Push:
		return []string{writeAccess}, nil
	}
	lacks, err := g.probe(ctx, issues)
	if err != nil {
		return nil, err
	}
	if repo.Permissions.Admin {
		return lacks, nil
	}
	knowsWriters, err := g.onlyWritersAreAssignable(ctx)
	if err != nil {
		return lacks, err
	}
	if !knowsWriters {
		lacks = append(lacks, adminAccess)
	}
	return lacks, nil
}

func (g *giteaForge) CanWrite(ctx context.Context, login string) (bool, error) {
	if !validName.MatchString(login) {
		return false, nil
	}
	access, _, err := g.sdk(ctx).CollaboratorPermission(g.owner, g.name, login)
	switch {
	case statusOf(err) == http.StatusNotFound:
		return false, nil
	case statusOf(err) == http.StatusForbidden: // Only an administrator may ask about another account.
		return g.isAssignableWriter(ctx, login)
	case err != nil:
		return false, err
	}
	return access != nil && giteaWrites(access.Permission), nil
}

// isAssignableWriter goes by the accounts that an issue can be assigned to, which any writer may list.
func (g *giteaForge) isAssignableWriter(ctx context.Context, login string) (bool, error) {
	knowsWriters, err := g.onlyWritersAreAssignable(ctx)
	if err != nil || !knowsWriters {
		return false, err
	}
	assignable, _, err := g.sdk(ctx).GetAssignees(g.owner, g.name)
	if err != nil {
		return false, err
	}
	hasLogin := func(user *gitea.User) bool { return strings.EqualFold(giteaLogin(user), login) }
	return slices.ContainsFunc(assignable, hasLogin), nil
}

// onlyWritersAreAssignable is false if the repository has a team that cannot push, since Gitea lets
// the members of that team be assigned too.
func (g *giteaForge) onlyWritersAreAssignable(ctx context.Context) (bool, error) {
	teams, _, err := g.sdk(ctx).GetRepoTeams(g.owner, g.name)
	if statusOf(err) == http.StatusMethodNotAllowed {
		return true, nil // A person owns it, so it has no teams.
	}
	if err != nil {
		return false, err
	}
	cannotPush := func(team *gitea.Team) bool { return !giteaWrites(gitea.AccessMode(team.UnitsMap["repo.code"])) }
	return !slices.ContainsFunc(teams, cannotPush), nil
}

func giteaWrites(mode gitea.AccessMode) bool {
	return mode == gitea.AccessModeWrite || mode == gitea.AccessModeAdmin || mode == gitea.AccessModeOwner
}
