package gitstore

import (
	"context"
	"errors"
	"slices"
	"strings"
)

// ErrMoved means that the branch is no longer where it was expected.
var ErrMoved = errors.New("the branch has moved")

// Move takes a branch from one commit to a later one.
type Move struct{ From, To Commit }

// refusedPush is the failure of a push to a branch that has not moved.
type refusedPush struct{ error }

// byMergeQueue reports whether GitHub has refused for the sake of a merge queue. Its code for that is the one
// for any protected branch, so its words are all there is to go by. They choose only the advice.
func (r refusedPush) byMergeQueue() bool { return strings.Contains(r.Error(), "merge queue") }

// advance moves the branch, or returns ErrMoved. Once begun, it is not cancelled.
func (l Line) advance(ctx context.Context, move Move) error {
	if !l.Store.Has(ctx, move.To) { // The commit was made before there was this store.
		return ErrMoved
	}
	if !l.hasRemote() {
		return l.Store.moveLocalBranch(ctx, l.Branch, move)
	}
	if err := l.Store.push(ctx, l.Branch, l.expectedInRemote(ctx, move.From), move.To); err != nil {
		tip, _ := l.Tip(ctx) // If this fails too, the push's own error says more.
		if tip != "" && tip != move.From {
			return ErrMoved
		}
		return refusedPush{err}
	}
	if l.Start == "" { // A side line that the person has checked out is theirs to update.
		l.followRemote(ctx, move.To)
	}
	return nil
}

// expectedInRemote returns where the remote must have the branch before a move from a commit.
// Before the first landing on a side line, that is nowhere.
func (l Line) expectedInRemote(ctx context.Context, from Commit) Commit {
	if l.Start == "" {
		return from
	}
	own, _ := l.Store.git().resolve(ctx, l.sideRef())
	if own == "" {
		return ""
	}
	return from
}

// followRemote brings the person's branch up to the remote's, if it is only behind. One that has
// commits or edits in the way, or that they have moved back, is theirs to bring up to date.
func (l Line) followRemote(ctx context.Context, remoteTip Commit) {
	local, _ := l.repo().git().resolve(ctx, l.Branch.ref())
	if local == "" {
		return
	}
	behind, _ := l.Store.Contains(ctx, remoteTip, local)
	if !behind {
		return
	}
	out, err := l.Store.git().run(ctx, "rev-list", string(remoteTip), local.excluded())
	if err != nil {
		return
	}
	missing := commitsIn(out)
	for _, was := range l.repo().reflog(ctx, l.Branch.ref()) {
		if slices.Contains(missing, was) { // They have moved it back.
			return
		}
	}
	_ = l.Store.moveLocalBranch(ctx, l.Branch, Move{From: local, To: remoteTip})
}
