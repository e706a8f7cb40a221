// Command forge keeps a repository on a throwaway Gitea for the demo, and does there what people do.
package main

import (
	"context"
	"errors"
	"log"
	"os"
	"os/signal"
	"sync"
	"syscall"

	"github.com/clawcrew/clawcrew/core/pull"
	"github.com/clawcrew/clawcrew/fleetmind/testbed/cmd/internal/stdio"
	"github.com/clawcrew/clawcrew/fleetmind/testbed/forgetest"
)

func main() {
	// A signal only cuts calls short. The program stays to remove Gitea's files once its input ends.
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGPIPE)
	forge := &Forge{ctx: ctx}
	err := stdio.Serve(forge)
	forge.close()
	stop()
	if err != nil {
		log.Fatal(err)
	}
}

// Forge is the service. Call Open first.
type Forge struct {
	ctx context.Context

	mu   sync.Mutex
	repo *forgetest.Repo
	// failures are those that the repository has reported during the current call.
	failures []error
}

// Address says where the repository is, and how FleetMind reaches it.
type Address struct{ Page, Remote, Token string }

// Act is something that a user does. Each method reads the fields that it needs.
type Act struct {
	User string
	// Number is an issue's or a pull request's.
	Number             int
	Title, Body, Label string
	Comments           []pull.Comment
}

// Open starts Gitea, and makes a repository of that name.
func (f *Forge) Open(name string, address *Address) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	repo, err := forgetest.Open(f.ctx, "gitea", name, func(err error) { f.failures = append(f.failures, err) })
	if err != nil {
		return err
	}
	f.repo = repo
	*address = Address{Page: repo.Gitea.URL + "/" + repo.Name, Remote: repo.Options.Remote, Token: repo.Options.Token}
	return nil
}

func (f *Forge) close() {
	if f.repo != nil {
		f.repo.Close()
	}
	forgetest.Stop()
}

// do uses the repository, and returns the failures that it reports meanwhile.
func (f *Forge) do(use func()) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.repo == nil {
		return errors.New("no repository is open; call Open first")
	}
	f.failures = nil
	use()
	return errors.Join(f.failures...)
}

// OpenIssue opens an issue.
func (f *Forge) OpenIssue(act Act, number *int) error {
	return f.do(func() { *number = f.repo.OpenIssue(act.User, act.Title, act.Body) })
}

// Label puts a label on an issue.
func (f *Forge) Label(act Act, _ *stdio.None) error {
	return f.do(func() { f.repo.Label(act.User, act.Number, act.Label) })
}

// Comment comments on an issue or a pull request.
func (f *Forge) Comment(act Act, _ *stdio.None) error {
	return f.do(func() { f.repo.Comment(act.User, act.Number, act.Body) })
}

// RequestChanges reviews a pull request.
func (f *Forge) RequestChanges(act Act, _ *stdio.None) error {
	return f.do(func() { f.repo.Review(act.User, act.Number, forgetest.RequestChanges, act.Body, act.Comments...) })
}

// Squash merges a pull request as one commit.
func (f *Forge) Squash(number int, _ *stdio.None) error {
	return f.do(func() { f.repo.Merge(number, forgetest.Squash) })
}

// Pulls lists the pull requests.
func (f *Forge) Pulls(_ stdio.None, pulls *[]forgetest.Pull) error {
	// The client takes a result of null for an error, so the list is never nil.
	return f.do(func() { *pulls = append([]forgetest.Pull{}, f.repo.Pulls()...) })
}

// Comments lists the comments on an issue or a pull request.
func (f *Forge) Comments(number int, comments *[]pull.Comment) error {
	return f.do(func() { *comments = append([]pull.Comment{}, f.repo.Comments(number)...) })
}

// IsClosed says whether an issue is closed.
func (f *Forge) IsClosed(number int, closed *bool) error {
	return f.do(func() { *closed = f.repo.IsClosed(number) })
}

// HasBranch says whether a branch is there.
func (f *Forge) HasBranch(branch string, found *bool) error {
	return f.do(func() { *found = f.repo.Tip(branch) != "" })
}
