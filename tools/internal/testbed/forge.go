package testbed

import (
	"context"
	"errors"

	"github.com/clawcrew/clawcrew/core/pull"
)

// The people on the forge.
const (
	// Maintainer owns the repository.
	Maintainer = "maintainer"
	// Stranger has nothing to do with it.
	Stranger = "stranger"
)

// Forge is a repository on a throwaway Gitea. Its methods do there what people do.
type Forge struct {
	*program
	// Page is the repository's address for a browser.
	Page string
	// Remote and Token are those of FleetMind's account. Remote has the token in it.
	Remote, Token string
}

// Pull is a pull request.
type Pull struct {
	pull.Request
	Branch string
}

// act is the Act of the program.
type act struct {
	User               string
	Number             int
	Title, Body, Label string
	Comments           []pull.Comment
}

// StartForge starts Gitea, and makes a repository of that name. Close it afterwards.
func StartForge(ctx context.Context, name string) (*Forge, error) {
	running, err := start(ctx, "forge")
	if err != nil {
		return nil, err
	}
	forge := &Forge{program: running}
	if err := forge.call("Forge.Open", name, forge); err != nil {
		return nil, errors.Join(err, forge.Close())
	}
	return forge, nil
}

// OpenIssue returns the number of a new issue.
func (f *Forge) OpenIssue(user, title, body string) (number int, err error) {
	err = f.call("Forge.OpenIssue", act{User: user, Title: title, Body: body}, &number)
	return number, err
}

// Label puts a label on an issue.
func (f *Forge) Label(user string, issue int, label string) error {
	return f.call("Forge.Label", act{User: user, Number: issue, Label: label}, nil)
}

// Comment comments on an issue or a pull request.
func (f *Forge) Comment(user string, number int, body string) error {
	return f.call("Forge.Comment", act{User: user, Number: number, Body: body}, nil)
}

// RequestChanges reviews a pull request.
func (f *Forge) RequestChanges(user string, number int, body string, comments ...pull.Comment) error {
	return f.call("Forge.RequestChanges", act{User: user, Number: number, Body: body, Comments: comments}, nil)
}

// Squash has Maintainer merge a pull request as one commit.
func (f *Forge) Squash(number int) error { return f.call("Forge.Squash", number, nil) }

// Pulls returns every pull request, oldest first.
func (f *Forge) Pulls() (pulls []Pull, err error) {
	err = f.call("Forge.Pulls", none, &pulls)
	return pulls, err
}

// Comments returns the comments on an issue or a pull request.
func (f *Forge) Comments(number int) (comments []pull.Comment, err error) {
	err = f.call("Forge.Comments", number, &comments)
	return comments, err
}

// IsClosed reports whether an issue is closed.
func (f *Forge) IsClosed(issue int) (closed bool, err error) {
	err = f.call("Forge.IsClosed", issue, &closed)
	return closed, err
}

// HasBranch reports whether a branch is there.
func (f *Forge) HasBranch(branch string) (found bool, err error) {
	err = f.call("Forge.HasBranch", branch, &found)
	return found, err
}
