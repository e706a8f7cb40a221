package forge

import (
	"errors"
	"net/url"
	"strings"
	"testing"
)

var addresses = []struct{ kind, remote, url, want string }{
	{GitHub, "https://github.com/owner/name.git", "", "https://api.github.com/repos/owner/name"},
	{GitHub, "https://bot:secret@GitHub.com/owner/name/", "", "https://api.github.com/repos/owner/name"},
	{GitHub, "git@github.com:owner/name.js.git", "", "https://api.github.com/repos/owner/name.js"},
	{GitHub, "ssh://git@ssh.github.com:443/owner/name", "", "https://api.github.com/repos/owner/name"},
	{GitHub, "git@group.ghe.com:owner/name", "", "https://api.group.ghe.com/repos/owner/name"},
	{GitHub, "https://example.com:8443/owner/name", "", "https://example.com:8443/api/v3/repos/owner/name"},
	{GitHub, "alias:owner/name", "https://api.github.com/", "https://api.github.com/repos/owner/name"},
	{GitHub, "/srv/owner/name.git", "http://127.0.0.1:1", "http://127.0.0.1:1/api/v3/repos/owner/name"},
	{
		GitHub,
		"file:///srv/owner/name.git",
		"https://bot:secret@example.com/api/v3/",
		"https://example.com/api/v3/repos/owner/name",
	},
	{GitHub, `C:\srv\owner\name.git`, "https://example.com", "https://example.com/api/v3/repos/owner/name"},
	{
		Gitea,
		"http://bot:se@cret@example.com:3000/git/owner/name.git",
		"",
		"http://example.com:3000/git/api/v1/repos/owner/name",
	},
	{Gitea, "ssh://git@example.com:2222/owner/name.git", "", "https://example.com/api/v1/repos/owner/name"},
	{Gitea, "ssh://git@[::1]:2222/owner/name.git", "", "https://[::1]/api/v1/repos/owner/name"},
	{Gitea, "example.com:/owner/name", "", "https://example.com/api/v1/repos/owner/name"},
	{
		Gitea,
		"git@example.com:owner/name",
		"https://example.org/git/",
		"https://example.org/git/api/v1/repos/owner/name",
	},
	{
		Gitea,
		"https://example.com/old/owner/name",
		"https://example.org/api/v1",
		"https://example.org/api/v1/repos/owner/name",
	},
}

func TestTheAPIIsFoundFromTheRemote(t *testing.T) {
	for _, a := range addresses {
		if at, err := locate(Options{Kind: a.kind, Remote: a.remote, URL: a.url}); err != nil || at.repo() != a.want {
			t.Errorf("%s with %q: got %+v and %v, want %s", a.remote, a.url, at, err, a.want)
		}
	}
}

func TestGraphQLIsBesideTheAPI(t *testing.T) {
	for remote, want := range map[string]string{"git@github.com:o/n": "https://api.github.com/graphql", "git@example.com:o/n": "https://example.com/api/graphql"} {
		if at, err := locate(Options{Kind: GitHub, Remote: remote}); err != nil || at.graphQLURL() != want {
			t.Errorf("%s: got %+v and %v, want %s", remote, at, err, want)
		}
	}
}

func TestABadAddressIsRefused(t *testing.T) {
	for _, c := range []struct {
		remote, url string
		want        error
	}{
		{"", "", errRemote},
		{"https://example.com/name.git", "", errRemote},
		{"https://example.com/owner/..", "", errRemote},
		{"https://bot:se cret@example.com/owner/name", "", errRemote},
		{"https://bot:12/secret@example.com/owner/name", "", errRemote},
		{"/srv/owner/name.git", "", errNoHost},
		{"git@example.com:owner/name", "example.com", errURL},
	} {
		_, err := Open(Options{Kind: Gitea, Remote: c.remote, URL: c.url, Token: "synthetic"})
		if !errors.Is(err, c.want) {
			t.Errorf("%s with %q: got %v, want %v", c.remote, c.url, err, c.want)
		}
	}
}

func TestOpenNeedsAKindAndAToken(t *testing.T) {
	for want, options := range map[string]Options{`use "github" or "gitea"`: {Kind: "other", Token: "synthetic"}, "tokenEnv": {Kind: Gitea, Token: " \n"}} {
		if _, err := Open(options); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q in it", err, want)
		}
	}
}

func FuzzLocate(f *testing.F) {
	for _, a := range addresses {
		f.Add(a.kind == Gitea, a.remote, a.url)
	}
	f.Fuzz(func(t *testing.T, isGitea bool, remote, given string) {
		kind := GitHub
		if isGitea {
			kind = Gitea
		}
		at, err := locate(Options{Kind: kind, Remote: remote, URL: given})
		if err != nil {
			return
		}
		u, err := url.Parse(at.repo())
		if err != nil || !isWeb(u) || u.User != nil || !at.owns(u) ||
			!strings.HasSuffix(u.Path, "/repos/"+at.owner+"/"+at.name) {
			t.Errorf("%q with %q gives %q (%v)", remote, given, at.repo(), err)
		}
	})
}
