package repo

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/clawcrew/clawcrew/core/task"
)

// ErrMoved means that the branch is no longer where it was expected.
var ErrMoved = errors.New("the branch has moved")

// LandingCommit makes the commit that a proven task is to land as, signed if the repository asks for that.
func (r Repo) LandingCommit(ctx context.Context, t *task.Task) (string, error) {
	proof := t.Change.Proof
	if r.Remote == "" { // A signature may cost the person a touch of their key, so first see that it would be used.
		if _, err := r.checkoutOf(ctx, r.Branch); err != nil {
			return "", err
		}
	}
	commit, err := r.fastForward(ctx, t)
	if commit == "" && err == nil {
		commit, err = r.commit(
			ctx,
			true,
			proof.Tree,
			landingMessage(t),
			append([]string{proof.Base}, strings.Fields(t.Merges())...)...)
	}
	if err != nil {
		return "", err
	}
	return commit, r.setTaskRefs(ctx, t.ID, map[string]string{landingRef: commit})
}

// fastForward returns the commit that a task merges, if the branch need only move on to that.
func (r Repo) fastForward(ctx context.Context, t *task.Task) (string, error) {
	if t.Merges() == "" {
		return "", nil
	}
	behind, behindErr := r.Contains(ctx, t.Merges(), t.Change.Proof.Base)
	tree, err := r.TreeOf(ctx, t.Merges())
	if err = cmp.Or(behindErr, err); err != nil || !behind || tree != t.Change.Proof.Tree {
		return "", err
	}
	return t.Merges(), nil
}

// Advance moves the branch as a task intends, or returns ErrMoved. After any error, ask LandedAs what has happened.
func (r Repo) Advance(ctx context.Context, t *task.Task) error {
	ctx, from, to := context.WithoutCancel(ctx), t.Landing.From, t.Landing.Commit
	if !r.Has(ctx, to) { // It was made before there was this store.
		return ErrMoved
	}
	if r.Remote == "" {
		return r.advanceHere(ctx, from, to)
	}
	if err := r.push(ctx, r.branchRef(), r.expected(ctx, from), to); err != nil {
		if tip, _ := r.Tip(ctx); tip != "" && tip != from {
			return ErrMoved
		}
		if r.Start != "" {
			return Troubled(
				"push refused",
				err.Error(),
				"The remote %s refused the push to the plan's branch %s; allow that.",
				r.Remote,
				r.Branch,
			)
		}
		branch, unshared := r.Share(ctx, t, t.Change.Content, from)
		return cmp.Or(unshared, Troubled(
			"push refused",
			err.Error(),
			"The remote %s refused the push to %s. The work is on its branch %s: allow the push, or merge that yourself and abandon the task.",
			r.Remote,
			r.Branch,
			branch,
		))
	}
	if r.Start == "" { // A plan's branch that the person has checked out is theirs to update.
		r.follow(ctx, to)
	}
	return nil
}

// push moves a ref of the remote only if it is still at from. A plain push would also go
// through after someone had moved it back, and so restore what they had removed.
func (r Repo) push(ctx context.Context, ref, from, to string) error {
	git, err := r.online(ctx)
	if err == nil {
		err = r.pushLargeFiles(ctx, git, to)
	}
	if err != nil {
		return err
	}
	return git.do(
		ctx,
		"push",
		"--quiet",
		"--no-follow-tags",
		"--recurse-submodules=no",
		"--force-with-lease="+ref+":"+from,
		"--",
		r.Remote,
		to+":"+ref,
	)
}

// follow brings the person's branch up to the remote's, if it is only behind. One that has
// commits or edits in the way, or that they have moved back, is theirs to bring up to date.
func (r Repo) follow(ctx context.Context, to string) {
	here, _ := r.theirs().resolve(ctx, r.branchRef())
	if behind, _ := r.store().contains(ctx, to, here); here == "" || !behind {
		return
	}
	ahead, err := r.store().run(ctx, "rev-list", to, "^"+here)
	if err == nil &&
		!slices.ContainsFunc(
			r.reflog(ctx, r.branchRef()),
			func(was string) bool { return strings.Contains(ahead, was) },
		) {
		_ = r.advanceHere(ctx, here, to)
	}
}

// reflog returns where a ref of the person's has lately been, newest first.
func (r Repo) reflog(ctx context.Context, ref string) []string {
	out, _ := r.theirs().run(ctx, "rev-list", "--walk-reflogs", "--max-count=1000", ref, "--") // It need not have one.
	return strings.Fields(out)
}

// deliver gives the person's repository the objects of a commit, and changes no ref there.
func (r Repo) deliver(ctx context.Context, commit string) error {
	git := r.theirs().
		withConfig(setting{"protocol.version", "2"}, setting{"protocol.file.allow", "always"}, setting{"fetch.prune", "false"})
	if err := git.do(
		ctx,
		append(slices.Clone(fetchOptions), "--", r.storePath(), commit)...); err != nil ||
		!exists(r.storePath("lfs", "objects")) {
		return err
	}
	return r.copyLargeFiles(ctx, r.storePath("lfs"), lfsStorage(ctx, r.theirs()), commit+"^", commit)
}

// LandedAs returns the commit that a task's intended landing has become, or "" if the branch never moved to it, and
// the branch's tip. After a crash, the person may have rebased that commit, or taken it off again, before we look.
func (r Repo) LandedAs(ctx context.Context, t *task.Task) (landed, tip string, err error) {
	if err := r.Recover(ctx); err != nil {
		return "", "", err
	}
	if tip, err = r.Tip(ctx); err != nil {
		return "", "", err
	}
	intended := t.Landing.Commit
	if there, err := r.store().contains(ctx, tip, intended); err != nil || there {
		return intended, tip, err
	}
	landed, err = r.withLine(ctx, landedTrailer+t.ID, "--ignore-missing", tip, "^"+t.Landing.From)
	if landed == "" && r.Remote == "" && slices.Contains(r.reflog(ctx, r.branchRef()), intended) {
		landed = intended
	}
	return landed, tip, err
}

// HoldsWorkOf reports whether the branch still has what a task has landed: as it was, rebased or squashed, and not reverted.
func (r Repo) HoldsWorkOf(ctx context.Context, tip string, t *task.Task) (bool, error) {
	commit := t.Landed()
	if commit == "" {
		return false, nil
	}
	there, err := r.store().contains(ctx, tip, commit)
	if !there && err == nil {
		var rewritten string
		rewritten, err = r.withLine(
			ctx,
			`[ *]*`+landedTrailer+t.ID,
			tip,
		) // A squash may indent the messages that it joins.
		commit, there = cmp.Or(rewritten, commit), rewritten != ""
	}
	if there && err == nil {
		var revert string
		if revert, err = r.withLine(ctx, "This reverts commit "+commit+".*", tip, "^"+commit); revert == "" {
			return err == nil, err
		}
	}
	if err != nil || !r.Has(ctx, commit) {
		return false, err
	}
	// History does not show it, so see whether making the change again would make any difference.
	return r.addsNothing(ctx, commit+"^", commit, tip)
}
