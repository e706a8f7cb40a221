// Package forge speaks to GitHub and to Gitea, behind one interface. All that it
// returns from them, the text of an error included, may be a stranger's words.
package forge

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"strings"

	"github.com/clawcrew/clawcrew/core/pull"
)

// The kinds of forge.
const (
	GitHub = "github"
	Gitea  = "gitea"
)

// Options say where a repository is, and who we are there.
type Options struct {
	// Kind is GitHub or Gitea.
	Kind string
	// Remote is the address of the git remote, in any of git's forms.
	Remote string
	// URL is the address of the API or of the server. It overrides the remote's host.
	URL   string
	Token string
}

// Forge is one repository on a forge. It is safe for concurrent use.
// Any method that makes a request may fail with *Unavailable or *Denied.
type Forge interface {
	// Self returns the account that the token belongs to. It asks only once.
	Self(ctx context.Context) (login string, err error)
	// Lacks names each permission that the token lacks, as the forge's page for tokens does. It changes nothing.
	// issues says whether the project takes requests from issues.
	Lacks(ctx context.Context, issues bool) (permissions []string, err error)
	// CanWrite reports whether an account can push to the repository. Doubt means no.
	CanWrite(ctx context.Context, login string) (bool, error)

	// FindPull returns the open pull request from a branch of this repository, or else the newest closed one.
	// It finds that even after the branch was deleted.
	FindPull(ctx context.Context, branch string) (pull.Request, bool, error)
	// OpenPull opens a pull request, as a draft where the repository has drafts.

	// If the branch has an open pull request already, it returns that one.
	OpenPull(ctx context.Context, branch, base, title, body string) (pull.Request, error)
	// Pull returns a pull request.
	Pull(ctx context.Context, number int) (pull.Request, error)
	// EditPull sets the text of a pull request. ready takes it out of draft, and nothing puts it back.
	EditPull(ctx context.Context, number int, title, body string, ready bool) error
	// ClosePull closes a pull request without merging it.
	ClosePull(ctx context.Context, number int) error

	// Checks returns the checks of a commit, in order of name.
	Checks(ctx context.Context, commit string) ([]pull.Check, error)
	// LogEnd returns at most limit bytes of a check's log, as plain text: up to its error, or else its end.
	// It returns "" if there is no log that we can read.
	LogEnd(ctx context.Context, check pull.Check, limit int) (string, error)
	// SetStatus sets a status of our own on a commit.
	SetStatus(ctx context.Context, commit, name string, state pull.State, description string) error

	// Reviews returns the reviews that have been submitted, oldest first.
	Reviews(ctx context.Context, number int) ([]pull.Review, error)
	// LineNotes returns the line notes of some reviews of a pull request.
	LineNotes(ctx context.Context, number int, reviews []pull.Review) ([]pull.Comment, error)
	// Comments returns the comments on an issue or a pull request, oldest first.
	Comments(ctx context.Context, number int) ([]pull.Comment, error)
	// Comment adds a comment. After an error, the comment may be there all the same.
	Comment(ctx context.Context, number int, body string) error
	// EditComment sets the text of a plain comment.
	EditComment(ctx context.Context, id int64, body string) error
	// Editors returns who has edited a comment. It has pull.Nobody if someone may have whom the forge cannot name.
	// It may leave out an editor who is known to have had write access.
	Editors(ctx context.Context, comment pull.Comment) ([]string, error)
	// MarkSeen reacts to a comment with 👀. To do so again changes nothing.
	MarkSeen(ctx context.Context, comment pull.Comment) error

	// Issues returns the open issues that have a label, oldest first.
	Issues(ctx context.Context, label string) ([]pull.Issue, error)
	// Labelled returns an issue as it stood when it was last given a label.
	// It returns false if the issue is closed, or has lost the label.
	Labelled(ctx context.Context, number int, label string) (pull.Labelled, bool, error)
}

// Open returns the forge that the options name. It makes no request.
func Open(options Options) (Forge, error) {
	if options.Kind != GitHub && options.Kind != Gitea {
		return nil, fmt.Errorf("%q is not a forge that we know; use %q or %q", options.Kind, GitHub, Gitea)
	}
	token := strings.TrimSpace(options.Token)
	if token == "" {
		return nil, errNoToken
	}
	at, err := locate(options)
	if err != nil {
		return nil, err
	}
	if options.Kind == Gitea {
		return &giteaForge{client: newClient(at, token, giteaPermissions)}, nil
	}
	return openGitHub(newClient(at, token, githubPermissions))
}

// The most characters that both forges take. A title leaves room for the mark of a draft.
const (
	maxTitle       = 250
	maxDescription = 140
)

// clip shortens a text to a number of characters.
func clip(text string, most int) string {
	if runes := []rune(text); len(runes) > most {
		return string(runes[:most-1]) + "…"
	}
	return text
}

// collect reads a list to its end.
func collect[T any](list iter.Seq2[T, error]) (items []T, err error) {
	for item, err := range list {
		if err != nil {
			return nil, err
		}
		items = append(items, item)
	}
	return items, nil
}

var errNoToken = errors.New(
	"there is no token for the forge; set the environment variable that pullRequests.tokenEnv names",
)
