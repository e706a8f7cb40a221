package gitstore

import (
	"context"
	"errors"
	"slices"

	"github.com/clawcrew/clawcrew/core/text"
)

// branchFolder starts the name of each work's branch. A branch of just that name makes the usual names impossible.
const branchFolder Branch = "fleetmind"

// Branch returns the usual name of the branch that holds the work so far.
func (w Work) Branch() Branch { return branchFolder + "/" + Branch(w.ID) }

// branchNames are the names that the work's branch may have, in the order in which they are tried.
// A name is passed over if the person has that branch checked out, or has committed to it.
func (w Work) branchNames() []Branch {
	flat := branchFolder + "-" + Branch(w.ID)
	return []Branch{w.Branch(), flat, flat + "-2", flat + "-3", flat + "-4"}
}

// localBranches returns where the work's branches, and branchFolder, are in the person's repository.
func (w Work) localBranches(ctx context.Context) (map[Branch]Commit, error) {
	return w.repo().git().listBranches(ctx, w.repo().Dir, append(w.branchNames(), branchFolder)...)
}

// remoteBranches returns where the work's branches, and branchFolder, are in the remote.
func (w Work) remoteBranches(ctx context.Context) (map[Branch]Commit, error) {
	git, err := w.store().online(ctx)
	if err != nil {
		return nil, err
	}
	return git.listBranches(ctx, w.repo().Remote, append(w.branchNames(), branchFolder)...)
}

// newestAmong returns the commit of the work's branch that was made last, or "".
func (w Work) newestAmong(found map[Branch]Commit) Commit {
	for _, name := range slices.Backward(w.branchNames()) {
		if found[name] != "" {
			return found[name]
		}
	}
	return ""
}

// isOurs reports whether a branch at a commit holds nothing but what we have put there.
func (w Work) isOurs(ctx context.Context, commit Commit) bool {
	kept := workRef(w.ID, keptRefs)
	// The command fails for a commit that the store lacks, which is not ours either.
	ref, _ := w.store().git().run(ctx, "for-each-ref", "--count=1", "--contains", string(commit), kept)
	return ref != ""
}

// freeBranch returns the first of the work's branch names that we may write.
func (w Work) freeBranch(ctx context.Context, found map[Branch]Commit, inUse func(Branch) bool) (Branch, error) {
	for _, name := range w.branchNames() {
		if name == w.Branch() && found[branchFolder] != "" {
			continue
		}
		if found[name] == "" {
			return name, nil
		}
		if w.isOurs(ctx, found[name]) && !inUse(name) {
			return name, nil
		}
	}
	const reason = "Each branch that could take its work has commits of yours, or is checked out: %s. Rename one."
	return "", Troubled(NoWorkBranch, "", reason, text.Join(w.branchNames(), ", "))
}

// setLocalBranch puts a commit on the work's branch in the person's repository, and returns that branch.
func (w Work) setLocalBranch(ctx context.Context, commit Commit) (Branch, error) {
	found, err := w.localBranches(ctx)
	if err != nil {
		return "", err
	}
	for _, name := range w.branchNames() {
		if found[name] == commit {
			return name, nil
		}
	}
	name, err := w.freeBranch(ctx, found, func(name Branch) bool { return w.repo().inUse(ctx, name) })
	if err != nil {
		return "", err
	}
	if err := w.keep(ctx, commit); err != nil {
		return "", err
	}
	if err := w.store().deliver(ctx, commit); err != nil {
		return "", err
	}
	args := []string{"update-ref", "-m", "fleetmind: work so far", name.ref(), string(commit), string(found[name])}
	return name, w.repo().git().do(context.WithoutCancel(ctx), args...)
}

// deleteLocalBranches deletes the work's branches in the person's repository that are ours alone, except one.
func (w Work) deleteLocalBranches(ctx context.Context, except Branch) error {
	found, err := w.localBranches(ctx)
	if err != nil {
		return err
	}
	var failures []error
	for _, name := range w.branchNames() {
		commit := found[name]
		if name == except || commit == "" {
			continue
		}
		if w.isOurs(ctx, commit) && !w.repo().inUse(ctx, name) {
			err := w.repo().git().do(context.WithoutCancel(ctx), "update-ref", "-d", name.ref(), string(commit))
			failures = append(failures, err)
		}
	}
	return errors.Join(failures...)
}

// DeleteRemoteBranches deletes the work's branches in the remote that are ours alone, if the line has what
// the work landed as. Call it before RemoveFolder, which forgets what is ours. A refusal is a Trouble.
func (w Work) DeleteRemoteBranches(ctx context.Context, landed Commit) (err error) {
	if !w.Line.hasRemote() || landed == "" {
		return nil
	}
	defer explain(&err, "delete the work's branch in the remote")
	found, err := w.remoteBranches(ctx)
	if err != nil {
		return err
	}
	isNotOurs := func(name Branch) bool { return found[name] == "" || !w.isOurs(ctx, found[name]) }
	ours := slices.DeleteFunc(w.branchNames(), isNotOurs)
	if len(ours) == 0 {
		return nil
	}
	tip, err := w.Line.Tip(ctx)
	if err != nil {
		return err
	}
	isSpare, err := w.StillLanded(ctx, landed, tip)
	if err != nil || !isSpare {
		return err
	}
	for _, name := range ours {
		err := w.store().push(ctx, name, found[name], "")
		if err != nil && ctx.Err() != nil {
			return err
		}
		if err != nil {
			return Troubled(PushRefused, err.Error(), "The remote %s did not delete %s.", w.repo().Remote, name)
		}
	}
	return nil
}

// pushBranch puts a change on the work's branch in the remote, and returns that branch.
func (w Work) pushBranch(ctx context.Context, change Change) (Branch, error) {
	found, err := w.remoteBranches(ctx)
	if err != nil {
		return "", err
	}
	name, err := w.freeBranch(ctx, found, func(Branch) bool { return false })
	if err != nil {
		return "", err
	}
	if found[name] != "" && w.store().holdsChange(ctx, found[name], change) {
		return name, nil
	}
	public, err := w.store().publicCommit(ctx, change.Commit.Tree(), w.Message, change.Base)
	if err != nil {
		return "", err
	}
	if err := w.keep(ctx, public); err != nil {
		return "", err
	}
	return name, w.store().push(ctx, name, found[name], public)
}

// holdsChange reports whether a commit is known to have the same files as a change, on the same base.
func (s Store) holdsChange(ctx context.Context, commit Commit, change Change) bool {
	parent, _ := s.parentOf(ctx, commit)
	same, _ := s.sameFiles(ctx, commit.Tree(), change.Commit.Tree())
	return same && parent == change.Base
}
