package forge

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/google/go-github/v93/github"
)

// githubForge is a repository on GitHub, or on GitHub Enterprise.
type githubForge struct {
	*client
	rest *github.Client
	// lacksChecks is set once GitHub has refused the token the Checks API.
	lacksChecks atomic.Bool
	ended       endedRuns
}

func openGitHub(c *client) (Forge, error) {
	root := c.api.String() + "/"
	rest, err := github.NewClient(
		github.WithHTTPClient(httpClient(c.fetch)),
		github.WithURLs(&root, &root),
		github.WithDisableRateLimitCheck(),
	)
	if err != nil {
		return nil, fmt.Errorf("make a client for GitHub: %w", err)
	}
	return &githubForge{client: c, rest: rest}, nil
}

// githubPage asks for the largest pages that GitHub gives.
var githubPage = github.ListOptions{PerPage: 100}

// githubContents is needed to take a pull request out of draft.
const githubContents = "Contents: Read and write"

// githubPermissions lists what a fine-grained token needs.
var githubPermissions = []permission{
	{
		name:   "Actions: Read-only",
		routes: []string{"/actions/"},
		method: http.MethodGet,
		probe:  "{repo}/actions/runs?per_page=1",
	},
	{
		name:   "Commit statuses: Read and write",
		routes: []string{"/status"},
		method: http.MethodPost,
		probe:  "{repo}/statuses/" + strings.Repeat("0", 40),
	},
	{name: githubContents, routes: []string{"/git/", "/graphql"}, method: http.MethodPost, probe: "{repo}/git/refs"},
	{
		name:          "Issues: Read and write",
		routes:        []string{"/issues"},
		method:        http.MethodPost,
		probe:         "{repo}/issues",
		onlyForIssues: true,
	},
	{name: "Pull requests: Read and write", routes: []string{"/pulls"}, method: http.MethodPost, probe: "{repo}/pulls"},
}

func (g *githubForge) Lacks(ctx context.Context, issues bool) ([]string, error) {
	_, user, err := g.rest.Users.Get(ctx, "")
	if err != nil {
		return nil, err
	}
	repo, err := g.repository(ctx)
	if err != nil {
		return nil, err
	}
	// Only a classic token has scopes, and one of them covers all that we do.
	_, classic := user.Header["X-Oauth-Scopes"]
	scopes := strings.Fields(strings.ReplaceAll(user.Header.Get("X-OAuth-Scopes"), ",", " "))
	isVisible := repo.DefaultBranch != ""
	coveredAsPublic := isVisible && !repo.Private && slices.Contains(scopes, "public_repo")
	covered := slices.Contains(scopes, "repo") || coveredAsPublic
	switch {
	case classic && !covered:
		return []string{"repo"}, nil
	case !repo.Permissions.Push:
		return []string{writeAccess}, nil
	}
	return g.probe(ctx, issues)
}

func (g *githubForge) CanWrite(ctx context.Context, login string) (bool, error) {
	if !validName.MatchString(login) {
		return false, nil // It is an app, or an account that was deleted.
	}
	level, _, err := g.rest.Repositories.GetPermissionLevel(ctx, g.owner, g.name, login)
	if statusOf(err) == http.StatusNotFound {
		return false, nil
	}
	if err != nil {
		return false, err
	}
	// The role "maintain" comes as write, and "triage" as read.
	return level.GetPermission() == "admin" || level.GetPermission() == "write", nil
}
