package forge

import (
	"context"
	"net/http"
	"net/url"
	"slices"
	"strings"
)

// writeAccess is what the token's account needs, whatever the token allows.
const writeAccess = "write access to the repository"

// permission is one entry on a forge's page for tokens.
type permission struct {
	name string
	// routes are parts of the paths that need it. Of several permissions, the first that matches counts.
	routes []string
	// method and probe make a request that shows whether the token has it. {repo} is the
	// repository's path. A write is sent with nothing in it,
	// so the forge either denies it or finds it invalid.
	method, probe string
	onlyForIssues bool
}

// permissionFor names the permission that a request needs.
func (c *client) permissionFor(u *url.URL) string {
	route := strings.Replace(u.Path, "/repos/"+c.owner+"/"+c.name, "/repos", 1)
	route = strings.TrimPrefix(route, c.api.Path)
	for _, p := range c.permissions {
		if slices.ContainsFunc(p.routes, func(part string) bool { return strings.Contains(route, part) }) {
			return p.name
		}
	}
	return writeAccess
}

// repository holds the fields that both forges give for a repository.
type repository struct {
	Private       bool
	DefaultBranch string `json:"default_branch"`
	// Permissions says what the token's account may do.
	Permissions struct{ Admin, Push bool }
}

// repository reads the repository. It returns the zero value if the token cannot see it.
func (c *client) repository(ctx context.Context) (repository, error) {
	var repo repository
	err := c.get(ctx, c.repo(), &repo)
	if statusOf(err) == http.StatusNotFound {
		return repository{}, nil
	}
	return repo, err
}

// probe tries each permission, and names those that the token lacks.
func (c *client) probe(ctx context.Context, issues bool) (lacks []string, err error) {
	fill := strings.NewReplacer("{repo}", "/repos/"+c.owner+"/"+c.name)
	for _, p := range c.permissions {
		if p.onlyForIssues && !issues {
			continue
		}
		var body any
		if p.method == http.MethodPost {
			body = struct{}{}
		}
		_, err := c.call(ctx, p.method, c.api.String()+fill.Replace(p.probe), body, nil)
		switch {
		case isHidden(err):
			lacks = append(lacks, p.name)
		case err != nil && !isRejected(err):
			return nil, err
		}
	}
	return lacks, nil
}
