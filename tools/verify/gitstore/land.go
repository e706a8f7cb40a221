package gitstore

import (
	"context"
	"errors"
	"slices"
)

// Landing describes the commit that a work is to land as.
type Landing struct {
	// Tree is the tree that was checked, on the tip Onto.
	Tree Tree
	Onto Commit
	// Merges is the second parent, if the work is a merge.
	Merges Commit
	// Message must have a LandedTrailer.
	Message string
}

// LandingCommit makes the commit that the work is to land as, signed if the repository asks for that.
// For a merge that is a fast-forward, it returns the merged commit itself.
func (w Work) LandingCommit(ctx context.Context, landing Landing) (commit Commit, err error) {
	defer explain(&err, "make the commit to land")
	if !w.Line.hasRemote() { // A signature may cost the person a touch of their key, so see that it would be used.
		if _, err := w.repo().checkoutOf(ctx, w.Line.Branch); err != nil {
			return "", err
		}
	}
	commit, err = w.store().commitFor(ctx, landing)
	if err != nil {
		return "", err
	}
	return commit, w.setRefs(ctx, refUpdates{landingRef: commit})
}

func (s Store) commitFor(ctx context.Context, landing Landing) (Commit, error) {
	if landing.Merges == "" {
		return s.publicCommit(ctx, landing.Tree, landing.Message, landing.Onto)
	}
	onlyBehind, err := s.Contains(ctx, landing.Merges, landing.Onto)
	if err != nil {
		return "", err
	}
	mergedTree, err := s.TreeOf(ctx, landing.Merges)
	if err != nil {
		return "", err
	}
	if onlyBehind && mergedTree == landing.Tree {
		return landing.Merges, nil
	}
	return s.publicCommit(ctx, landing.Tree, landing.Message, landing.Onto, landing.Merges)
}

// Land moves the line to the work's landing commit, or returns ErrMoved. It cannot be cancelled. If the remote
// refuses, the change is shared for a person to merge. After any error, ask LandedAs what has happened.
func (w Work) Land(ctx context.Context, move Move, change Change) (err error) {
	defer explain(&err, "move the branch %s", w.Line.Branch)
	ctx = context.WithoutCancel(ctx)
	err = w.Line.advance(ctx, move)
	refusal, refused := errors.AsType[refusedPush](err)
	if !refused {
		return err
	}
	remote := w.repo().Remote
	if w.Line.Start != "" {
		reason := "The remote %s refused the push to the plan's branch %s; allow that."
		if refusal.byMergeQueue() {
			reason = "The remote %s refused the push to the plan's branch %s, since its pull request is in a merge queue. " +
				"Take it out of the queue to have this task in it. If it is merged first, the task is given up."
		}
		return Troubled(PushRefused, refusal.Error(), reason, remote, w.Line.Branch)
	}
	shared, err := w.Share(ctx, change, move.From)
	if err != nil {
		return err
	}
	reason := "The remote %s refused the push to %s. The work is on its branch %s: " +
		"allow the push, or merge that yourself and abandon the task."
	if refusal.byMergeQueue() {
		reason = "The remote %s refused the push to %s, which takes changes only through its merge queue. " +
			"The work is on its branch %s: open a pull request from that, and abandon the task once it is merged. " +
			"Give the project pullRequests to have later work go that way by itself."
	}
	return Troubled(PushRefused, refusal.Error(), reason, remote, w.Line.Branch, shared)
}

// LandedAs returns the commit that an intended move has become, or "" if the line never made it, and the
// line's tip. After a crash, the person may have rebased that commit, or taken it off again, before we look.
func (w Work) LandedAs(ctx context.Context, move Move) (landed, tip Commit, err error) {
	defer explain(&err, "find whether the work has landed")
	if err := w.store().Recover(ctx); err != nil {
		return "", "", err
	}
	tip, err = w.Line.Tip(ctx)
	if err != nil {
		return "", "", err
	}
	there, err := w.store().Contains(ctx, tip, move.To)
	if err != nil {
		return "", "", err
	}
	if there {
		return move.To, tip, nil
	}
	rebased, err := w.store().findByLine(ctx, LandedTrailer+w.ID, "--ignore-missing", string(tip), move.From.excluded())
	if err != nil || rebased != "" {
		return rebased, tip, err
	}
	if !w.Line.hasRemote() && slices.Contains(w.repo().reflog(ctx, w.Line.Branch.ref()), move.To) {
		return move.To, tip, nil
	}
	return "", tip, nil
}

// StillLanded reports whether a tip has what the work landed as a commit:
// as it was, rebased or squashed, and not reverted.
func (w Work) StillLanded(ctx context.Context, landed, tip Commit) (holds bool, err error) {
	defer explain(&err, "find whether the branch still has the work")
	if landed == "" {
		return false, nil
	}
	inHistory, err := w.findLanding(ctx, landed, tip)
	if err != nil {
		return false, err
	}
	if inHistory != "" {
		landed = inHistory
		revertLine := "This reverts commit " + string(landed) + ".*"
		revert, err := w.store().findByLine(ctx, revertLine, string(tip), landed.excluded())
		if err != nil {
			return false, err
		}
		if revert == "" {
			return true, nil
		}
	}
	if !w.store().Has(ctx, landed) {
		return false, nil
	}
	// History does not show it, so see whether making the change again would make any difference.
	return w.store().addsNothing(ctx, landed.Parent(), landed, tip)
}

// findLanding returns a landing if it is in a tip's history, or else what it was rewritten as there, or "".
func (w Work) findLanding(ctx context.Context, landed, tip Commit) (Commit, error) {
	there, err := w.store().Contains(ctx, tip, landed)
	if err != nil {
		return "", err
	}
	if there {
		return landed, nil
	}
	const indent = `[ *]*` // A squash may indent the messages that it joins.
	return w.store().findByLine(ctx, indent+LandedTrailer+w.ID, string(tip))
}

// MergedByHand reports whether a tip has all of a change that is not empty,
// as it does after a person has merged, picked or squashed the work's branch.
func (w Work) MergedByHand(ctx context.Context, change Change, tip Commit) (merged bool, err error) {
	defer explain(&err, "find whether the branch has the change already")
	if change.Base == tip || len(change.InSubmodules) > 0 {
		return false, nil
	}
	// Later commits may have changed the same lines, so that only history can show it.
	ours, err := w.store().findByLine(ctx, WorkTrailer+w.ID, string(tip), change.Base.excluded())
	if err != nil {
		return false, err
	}
	if ours != "" {
		same, err := w.store().sameFiles(ctx, ours.Tree(), change.Commit.Tree())
		if err != nil || same {
			return same, err
		}
	}
	return w.store().addsNothing(ctx, change.Base, change.Commit, tip)
}
