package gitstore

import (
	"errors"
	"fmt"
	"strings"

	"github.com/clawcrew/clawcrew/core/text"
)

// TroubleKind tells one kind of Trouble from another. Callers store these strings, so they never change.
type TroubleKind string

// The kinds of Trouble.
const (
	NoGit         TroubleKind = "no git"
	NoRepository  TroubleKind = "no repository"
	NoBranch      TroubleKind = "no branch"
	NoRemote      TroubleKind = "no remote"
	NoSubmodule   TroubleKind = "no submodule"
	NoCommit      TroubleKind = "no commit"
	NoBase        TroubleKind = "no base"
	BadRange      TroubleKind = "bad range"
	NoWorkBranch  TroubleKind = "no task branch"
	PartialClone  TroubleKind = "partial clone"
	NewerStore    TroubleKind = "newer store"
	CannotSign    TroubleKind = "cannot sign"
	BranchInUse   TroubleKind = "branch in use"
	EditsInTheWay TroubleKind = "edits in the way"
	MarkedBare    TroubleKind = "marked bare"
	CannotWrite   TroubleKind = "cannot write"
	PushRefused   TroubleKind = "push refused"
)

// Trouble is a failure that is not the fault of a change, and that a person can mend.
type Trouble struct {
	Kind TroubleKind
	// Reason says what is wrong and what to do, in our words.
	Reason string
	// Cause, if set, says only what is wrong, for a caller who has advice of its own.
	Cause string
	// Output is what git or another program printed about it, if anything.
	Output string
	// Hosts are those that the network has refused, if that may be the cause.
	Hosts []string
}

func (t *Trouble) Error() string { return strings.TrimSpace(t.Reason + " " + t.Output) }

// Troubled returns a [*Trouble] with a formatted reason. It takes the credentials out of every address in it.
func Troubled(kind TroubleKind, output, format string, args ...any) error {
	return &Trouble{Kind: kind, Reason: text.Scrub(fmt.Sprintf(format, args...)), Output: text.Scrub(output)}
}

// TroubledBy is like Troubled, and keeps the cause apart from the advice. Each is a sentence or more.
func TroubledBy(kind TroubleKind, output, cause, advice string) error {
	cause = text.Scrub(cause)
	return &Trouble{Kind: kind, Reason: cause + " " + text.Scrub(advice), Cause: cause, Output: text.Scrub(output)}
}

func isTrouble(err error) bool {
	_, ok := errors.AsType[*Trouble](err)
	return ok
}

// explain adds to an error what was being done. Exported methods defer it.
// A Trouble stays as it is, because it is written for a person to read.
func explain(err *error, format string, args ...any) {
	if *err != nil && !isTrouble(*err) {
		*err = fmt.Errorf("%s: %w", fmt.Sprintf(format, args...), *err)
	}
}
