package forge

import (
	"errors"
	"net/url"
	"regexp"
	"strings"
)

// address is where a repository is on a forge. It holds no credentials.
type address struct {
	// api is the root of the REST API, without a final slash.
	api         *url.URL
	owner, name string
}

const (
	giteaAPI      = "/api/v1"
	enterpriseAPI = "/api/v3"
)

var (
	// scpLike is git's short form of an ssh address. One letter before the colon is a drive on Windows.
	scpLike   = regexp.MustCompile(`^(?:[^/]*@)?(\[[[:xdigit:]:]+\]|[\w.-]{2,}):(.*)$`)
	validName = regexp.MustCompile(`^[\w.-]*[\w-][\w.-]*$`)
)

// These errors do not quote the address, since it may hold a password.
var (
	errRemote = errors.New(
		"the remote's address does not end in an owner and a repository, as https://example.com/owner/name.git does",
	)
	errNoHost = errors.New("the remote's address names no server; set pullRequests.url to the forge's address")
	errURL    = errors.New("pullRequests.url is not an http or https address")
)

// locate works out the address of the repository from its remote, and from the forge's URL if one is given.
func locate(options Options) (address, error) {
	server, path, err := splitRemote(strings.TrimSpace(options.Remote))
	if err != nil {
		return address{}, err
	}
	parts := strings.Split(strings.TrimSuffix(strings.Trim(path, "/"), ".git"), "/")
	if len(parts) < 2 {
		return address{}, errRemote
	}
	prefix := parts[:len(parts)-2]
	owner, name := parts[len(parts)-2], parts[len(parts)-1]
	if !validName.MatchString(owner) || !validName.MatchString(name) {
		return address{}, errRemote
	}
	switch {
	case options.URL != "":
		given, err := url.Parse(options.URL)
		if err != nil || !isWeb(given) || given.Host == "" {
			return address{}, errURL
		}
		server = url.URL{Scheme: given.Scheme, Host: given.Host, Path: strings.TrimRight(given.Path, "/")}
	case server.Host == "":
		return address{}, errNoHost
	case !isWeb(&server):
		server.Scheme = "https"
	case options.Kind == Gitea && len(prefix) > 0: // Gitea can be served below a path.
		server.Path = "/" + strings.Join(prefix, "/")
	}
	api, err := url.Parse(apiOf(options.Kind, server).String())
	if err != nil {
		return address{}, errNoHost
	}
	return address{api: api, owner: owner, name: name}, nil
}

// splitRemote returns the scheme and host of a remote, which a local one lacks, and its path.
func splitRemote(remote string) (server url.URL, path string, err error) {
	if !strings.Contains(remote, "://") {
		if m := scpLike.FindStringSubmatch(remote); m != nil {
			return url.URL{Host: m[1]}, m[2], nil
		}
		return url.URL{}, strings.ReplaceAll(remote, `\`, "/"), nil
	}
	parsed, err := url.Parse(remote)
	if err != nil {
		return url.URL{}, "", errRemote
	}

	// An @ in the path ends a password that has a slash in it, so what looks like the host is part of a secret.
	if parsed.Host != "" && strings.Contains(parsed.Path, "@") {
		return url.URL{}, "", errRemote
	}
	if !isWeb(parsed) {
		parsed.Host = strings.TrimSuffix(parsed.Host, ":"+parsed.Port()) // The port is ssh's.
	}
	return url.URL{Scheme: parsed.Scheme, Host: parsed.Host}, parsed.Path, nil
}

func isWeb(u *url.URL) bool { return u.Scheme == "https" || u.Scheme == "http" }

// apiOf returns the root of the API. server is either that root already, or the address of the forge's pages.
func apiOf(kind string, server url.URL) *url.URL {
	host := strings.ToLower(server.Hostname())
	switch {
	case kind == Gitea:
		server.Path = strings.TrimSuffix(server.Path, giteaAPI) + giteaAPI
	case host == "github.com" || strings.HasSuffix(host, ".github.com"):
		return &url.URL{Scheme: "https", Host: "api.github.com"}
	case strings.HasSuffix(host, ".ghe.com"): // Enterprise Cloud, on a domain of its own.
		return &url.URL{Scheme: "https", Host: "api." + strings.TrimPrefix(host, "api.")}
	case server.Path == "":
		server.Path = enterpriseAPI
	}
	return &server
}

// repo is the repository's address in the API.
func (a address) repo() string { return a.api.String() + "/repos/" + a.owner + "/" + a.name }

// owns reports whether a URL is on the forge's own server.
func (a address) owns(u *url.URL) bool {
	return u.Scheme == a.api.Scheme && strings.EqualFold(u.Host, a.api.Host)
}
