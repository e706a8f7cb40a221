// Package forgetest gives a test, the fault run or the demo a fresh repository on
// either forge, and does there what people do.
package forgetest

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/clawcrew/clawcrew/fleetmind/internal/forge"
	"github.com/clawcrew/clawcrew/fleetmind/testbed/gitea"
	"github.com/clawcrew/clawcrew/fleetmind/testbed/github"
)

// Kinds are the forges.
var Kinds = []string{forge.GitHub, forge.Gitea}

// The accounts.
const (
	// Maintainer owns the repository.
	Maintainer = "maintainer"
	// Bot is FleetMind's account, and a plain writer.
	Bot = "bot"
	// Reader is a collaborator who cannot write.
	Reader = "reader"
	// Stranger has nothing to do with the repository.
	Stranger = "stranger"
)

// Main is the default branch. It starts with one commit, which has a README.md.
const Main = "main"

// GiteaScopes lists the scopes of Bot's token on Gitea.
var GiteaScopes = []string{"read:user", "write:repository", "write:issue"}

// Repo is a public repository. Its methods do not pass through the proxy,
// and report an error to the function that Open was given.
type Repo struct {
	// Name is "owner/name".
	Name string
	// Options are Bot's. Their Remote is one that git can push to, and their URL is the proxy's.
	Options forge.Options
	Proxy   *Proxy
	// One of GitHub and Gitea is set.
	GitHub *github.Server
	Gitea  *gitea.Server

	ctx  context.Context
	fail func(error)
	call func(ctx context.Context, user, method, path string, in, out any) error
	// remote is Maintainer's address for git.
	remote string
}

// New returns a repository that lasts as long as a test, and fails that on any error.
// A package that uses Gitea calls Stop at the end of its TestMain.
func New(t testing.TB, kind string) *Repo {
	t.Helper()
	r, err := Open(context.WithoutCancel(t.Context()), kind, "", func(err error) { t.Fatal(err) })
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(r.Close)
	return r
}

// Open makes a repository, with a name of its own if name is empty. Close it afterwards.
// If fail returns, the method that called it returns zero values.
func Open(ctx context.Context, kind, name string, fail func(error)) (*Repo, error) {
	if name == "" {
		name = newName()
	}
	r := &Repo{Name: Maintainer + "/" + name, Options: forge.Options{Kind: kind}, ctx: ctx}
	var server string
	var err error
	switch kind {
	case forge.GitHub:
		server, err = r.openGitHub(name)
	case forge.Gitea:
		server, err = r.openGitea(name)
	default:
		return nil, fmt.Errorf("%q is not a forge", kind)
	}
	if err != nil {
		return nil, fmt.Errorf("make the repository %s on %s: %w", r.Name, kind, err)
	}
	r.Proxy = newProxy(server)
	r.Options.URL = r.Proxy.URL

	// Until Open returns, an error is for its caller and not for fail.
	r.fail = func(failure error) { err = errors.Join(err, failure) }
	r.Grant(Bot, Write)
	r.Grant(Reader, Read)
	if err != nil {
		r.Close()
		return nil, fmt.Errorf("add the collaborators of %s: %w", r.Name, err)
	}
	r.fail = fail
	return r, nil
}

// openGitHub starts the stand-in, and returns its address.
func (r *Repo) openGitHub(name string) (string, error) {
	server, err := github.Start(Maintainer, name)
	if err != nil {
		return "", err
	}
	r.GitHub = server
	r.call = server.Call
	r.remote = server.Remote
	r.Options.Remote = server.Remote
	r.Options.Token = server.Token(Bot)
	return server.URL, nil
}

// openGitea makes the repository on the process's Gitea, and returns the server's address.
func (r *Repo) openGitea(name string) (string, error) {
	server, err := sharedGitea(r.ctx)
	if err != nil {
		return "", err
	}
	token, err := server.Token(r.ctx, Bot, GiteaScopes...)
	if err != nil {
		return "", err
	}
	remoteFor := func(user, password string) string {
		return strings.Replace(server.URL, "://", "://"+user+":"+password+"@", 1) + "/" + r.Name + ".git"
	}
	r.Gitea = server
	r.call = server.Call
	r.remote = remoteFor(Maintainer, gitea.Password)
	r.Options.Remote = remoteFor(Bot, token)
	r.Options.Token = token
	repository := object{"name": name, "auto_init": true, "readme": "Default"}
	return server.URL, server.Call(r.ctx, Maintainer, http.MethodPost, "/user/repos", repository, nil)
}

// Close stops the proxy, and GitHub's stand-in. Gitea runs on until Stop.
func (r *Repo) Close() {
	r.Proxy.server.CloseClientConnections() // A slow answer would hold it up.
	r.Proxy.server.Close()
	if r.GitHub != nil {
		r.GitHub.Close()
	}
}

// shared is what the repositories of one process have in common.
var shared struct {
	sync.Mutex
	gitea *gitea.Server
	names int
}

func newName() string {
	shared.Lock()
	defer shared.Unlock()
	shared.names++
	return fmt.Sprint("project-", shared.names)
}

func sharedGitea(ctx context.Context) (*gitea.Server, error) {
	shared.Lock()
	defer shared.Unlock()
	if shared.gitea != nil {
		return shared.gitea, nil
	}
	server, err := gitea.Start(ctx)
	if err != nil {
		return nil, err
	}
	for _, user := range []string{Maintainer, Bot, Reader, Stranger} {
		if err := server.AddUser(ctx, user); err != nil {
			server.Close()
			return nil, err
		}
	}
	shared.gitea = server
	return server, nil
}

// Stop ends the process's Gitea, if one was started, and removes its files.
func Stop() {
	shared.Lock()
	defer shared.Unlock()
	if shared.gitea != nil {
		shared.gitea.Close()
		shared.gitea = nil
	}
}
