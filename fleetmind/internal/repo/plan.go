package repo

import (
	"cmp"
	"context"
)

// planRef is where the store has a plan's own branch.
func (r Repo) planRef() string { return "refs/plans/" + r.Branch }

// base returns the repository on the branch that a plan's starts from.
func (r Repo) base() Repo {
	r.Branch, r.Start = r.Start, ""
	return r
}

func (r Repo) planTip(ctx context.Context) (string, error) {
	start, err := r.base().Tip(ctx)
	if err != nil {
		return "", err
	}
	own, err := r.PlanHead(ctx)
	return cmp.Or(own, start), err
}

// PlanHead fetches a plan's own branch, and returns its commit, or "" if the remote has no such branch. Call Tip before it.
func (r Repo) PlanHead(ctx context.Context) (string, error) {
	defer r.lock("fetch")()
	if err := r.fetchRemote(
		ctx,
		"+"+r.branchRef()+"*:"+r.planRef()+"*",
	); err != nil { // With a pattern, a missing branch is no error, and is pruned.
		return "", r.whyNoTip(ctx, err)
	}
	return r.store().resolve(ctx, r.planRef())
}

// expected returns where the remote must have the branch for a landing from a commit: nowhere, for a plan's first.
func (r Repo) expected(ctx context.Context, from string) string {
	if own, _ := r.store().resolve(ctx, r.planRef()); r.Start != "" && own == "" {
		return ""
	}
	return from
}

// Fork says how a plan's branch stands to the one that it started from.
type Fork struct {
	// Base is that one's tip, and Point is the last commit that both have.
	Base, Point string
	Conflicts   bool
}

// Fork fetches both branches, and compares them.
func (r Repo) Fork(ctx context.Context) (f Fork, err error) {
	tip, err := r.Tip(ctx)
	if err != nil {
		return f, err
	}
	if f.Base, err = r.store().resolve(ctx, tipRef); err != nil {
		return f, err
	}
	if f.Point, err = r.store().run(ctx, "merge-base", tip, f.Base); err != nil {
		return f, err
	}
	_, conflicts, err := r.mergeCommits(ctx, tip, f.Base)
	f.Conflicts = len(conflicts) > 0
	return f, err
}

// RemoveBranch deletes a plan's branch from the remote, if it is still at the commit that was merged. It reports whether the branch is gone.
func (r Repo) RemoveBranch(ctx context.Context, merged string) (gone bool, err error) {
	if _, err := r.base().Tip(ctx); err != nil {
		return false, err
	}
	if head, err := r.PlanHead(ctx); head != merged || err != nil {
		return head == "" && err == nil, err
	}
	git, err := r.online(ctx)
	if err == nil {
		err = git.do(
			ctx,
			"push",
			"--quiet",
			"--force-with-lease="+r.branchRef()+":"+merged,
			"--",
			r.Remote,
			":"+r.branchRef(),
		)
	}
	return err == nil, err
}

// ForgetBranch lets the store drop a plan's branch.
func (r Repo) ForgetBranch(ctx context.Context) error {
	return r.setRefs(ctx, map[string]string{r.planRef(): ""})
}
