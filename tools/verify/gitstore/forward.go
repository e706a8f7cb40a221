package gitstore

import (
	"context"
	"errors"
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/clawcrew/clawcrew/core/text"
)

// forward is one move of the person's branch, and of its checkout if it has one. It is written to the
// journal before it begins, so that the next process can undo it. The files move first, then the index,
// and last the ref.
//
// `git merge --ff-only` would not do: it obeys the branch's mergeOptions, overwrites ORIG_HEAD, goes
// ahead from wherever the branch is by then, and leaves no trace of how far it had come.
type forward struct {
	Ref  string `json:"ref"`
	From Commit `json:"from"`
	To   Commit `json:"to"`
	// Checkout is "" if the branch is not checked out.
	Checkout string `json:"checkout,omitempty"`
	// GitDir is the checkout's own git directory, and Common is the one that all worktrees share.
	GitDir string `json:"gitDir"`
	Common string `json:"common"`
	// Writing says that files may have been written.
	Writing bool `json:"writing,omitempty"`
}

// moveLocalBranch moves a branch of the person's repository with its checkout, or returns ErrMoved.
func (s Store) moveLocalBranch(ctx context.Context, branch Branch, move Move) error {
	if err := s.Recover(ctx); err != nil {
		return err
	}
	unlock := s.lock(forwardLock)
	defer unlock()
	if err := s.deliver(ctx, move.To); err != nil {
		return err
	}
	f, err := s.Repo.planForward(ctx, branch, move)
	if err != nil {
		return err
	}
	if err := s.writeJournal(f); err != nil {
		return err
	}
	moveErr := s.runForward(ctx, branch, f)
	if err := s.finishOrRollBack(ctx, f); err != nil {
		return err
	}
	if moveErr == nil {
		return nil
	}
	tip, _ := s.Repo.git().resolve(ctx, f.Ref)
	if tip != move.From {
		return ErrMoved
	}
	return moveErr
}

func (r Repository) planForward(ctx context.Context, branch Branch, move Move) (*forward, error) {
	common, err := r.commonDir(ctx)
	if err != nil {
		return nil, err
	}
	found, err := r.checkoutOf(ctx, branch)
	if err != nil {
		return nil, err
	}
	f := forward{Ref: branch.ref(), From: move.From, To: move.To, Common: common}
	f.Checkout = found.folder
	f.GitDir = found.gitDir
	if f.Checkout == "" {
		f.GitDir, err = r.git().run(ctx, "rev-parse", "--absolute-git-dir")
	}
	return &f, err
}

// inCheckout runs git on the checkout's files. It names their folder, so core.bare cannot stop a move halfway.
func (f *forward) inCheckout() command {
	return gitIn(f.Checkout).withEnv("GIT_DIR="+f.GitDir, "GIT_WORK_TREE="+f.Checkout).withPersonsFilters()
}

// runForward moves the checkout and then the ref. It leaves the index locked.
func (s Store) runForward(ctx context.Context, branch Branch, f *forward) error {
	git := s.Repo.git()
	if f.Checkout != "" {
		if err := s.moveCheckout(ctx, branch, f); err != nil {
			return err
		}
		git = f.inCheckout()
	}
	return git.do(ctx, "update-ref", "-m", "fleetmind: land", f.Ref, string(f.To), string(f.From))
}

func (s Store) moveCheckout(ctx context.Context, branch Branch, f *forward) error {
	if err := s.lockIndex(f); err != nil {
		return err
	}
	// Only with the lock can the person no longer commit, switch or begin a rebase there. So look again.
	found, err := s.Repo.checkoutOf(ctx, branch)
	if err != nil {
		return err
	}
	tip, err := s.Repo.git().resolve(ctx, f.Ref)
	if err != nil {
		return err
	}
	if found.folder != f.Checkout || tip != f.From {
		return ErrMoved
	}
	return f.editIndex(func(git command) error {
		deltas, err := git.deltas(ctx, f.From.Tree(), f.To.Tree())
		if err != nil {
			return err
		}
		if err := f.checkFoldersAreWritable(deltas); err != nil {
			return err
		}
		if err := f.checkWayIsClear(ctx, git, deltas); err != nil {
			return err
		}
		f.Writing = true
		if err := s.writeJournal(f); err != nil {
			return err
		}
		return f.writeFiles(ctx, git, deltas)
	})
}

// writeFiles moves the checkout's files, and returns a Trouble unless all of them have moved.
func (f *forward) writeFiles(ctx context.Context, git command, deltas []delta) error {
	err := git.writingFiles().do(ctx, "read-tree", "-m", "-u", string(f.From), string(f.To))
	if failed, ok := errors.AsType[*failure](err); ok {
		return f.cannotWrite(failed.output)
	}
	if err != nil {
		return err
	}
	return f.checkRemovals(ctx, git, deltas)
}

// checkWayIsClear returns a Trouble if the move would touch anything of the person's:
// an edit, a deletion, or a file that is untracked or ignored.
func (f *forward) checkWayIsClear(ctx context.Context, git command, deltas []delta) error {
	err := git.refreshIndex(ctx)
	if answeredNo(err) {
		return f.inTheWay("The index has conflicts that are not resolved.")
	}
	if err != nil {
		return err
	}
	edited, err := f.editedAmong(ctx, git, deltas)
	if err != nil {
		return err
	}
	untracked, err := f.untrackedAmong(ctx, git, deltas)
	if err != nil {
		return err
	}
	obstacles := slices.Concat(edited, untracked)
	if len(obstacles) > 0 {
		return f.inTheWay(text.Some(obstacles, len(obstacles), 20))
	}
	if err := git.do(ctx, "read-tree", "-m", "-u", "--dry-run", string(f.From), string(f.To)); err != nil {
		return f.inTheWay(err.Error())
	}
	return nil
}

func (f *forward) inTheWay(output string) error {
	const reason = "Uncommitted edits in %s are in the way of landing. Commit or stash them."
	return Troubled(EditsInTheWay, output, reason, f.Checkout)
}

// editedAmong returns the files that the move changes, and that the person has edited or deleted.
func (f *forward) editedAmong(ctx context.Context, git command, deltas []delta) ([]string, error) {
	edited, err := git.list(ctx, "diff-index", "--name-only", "--ignore-submodules=all", "-z", string(f.From))
	if err != nil {
		return nil, err
	}
	moving := map[string]bool{}
	for _, d := range deltas {
		moving[d.path] = true
	}
	return slices.DeleteFunc(edited, func(file string) bool { return !moving[file] }), nil
}

// untrackedAmong returns the untracked and ignored files that stand where the move adds a file, or needs a folder.
func (f *forward) untrackedAmong(ctx context.Context, git command, deltas []delta) ([]string, error) {
	var occupied []string
	for _, d := range deltas {
		if d.was.exists() {
			continue
		}
		if exists(filepath.Join(f.Checkout, d.path)) {
			occupied = append(occupied, d.path)
		}
		for dir := path.Dir(d.path); dir != "."; dir = path.Dir(dir) {
			info, err := os.Lstat(filepath.Join(f.Checkout, dir))
			if err == nil && !info.IsDir() {
				occupied = append(occupied, dir)
			}
		}
	}
	return git.untrackedAt(ctx, occupied)
}

// untrackedAt returns the untracked and ignored files at or below some paths.
func (c command) untrackedAt(ctx context.Context, paths []string) ([]string, error) {
	var untracked []string
	for some := range slices.Chunk(paths, 100) { // A command line has room for only so many.
		found, err := c.list(ctx, append([]string{"ls-files", "--others", "-z", "--"}, some...)...)
		if err != nil {
			return nil, err
		}
		untracked = append(untracked, found...)
	}
	return untracked, nil
}

// finishOrRollBack ends a move. It takes back what was written unless the ref has moved, and lets go of
// the index. The journal goes last, and only if all that has succeeded, so that Recover can try again.
func (s Store) finishOrRollBack(ctx context.Context, f *forward) error {
	rollBackErr := s.rollBackUnlessMoved(ctx, f)
	unlockErr := s.unlockIndex(f) // Even after a failure, the person must be able to use git.
	if err := errors.Join(rollBackErr, unlockErr); err != nil {
		return err
	}
	return s.removeJournal()
}

func (s Store) rollBackUnlessMoved(ctx context.Context, f *forward) error {
	if !f.Writing {
		return nil
	}
	moved, err := s.Repo.git().contains(ctx, f.Ref, f.To)
	if err != nil || moved {
		return err
	}
	if slices.Contains(s.Repo.reflog(ctx, f.Ref), f.To) { // It moved, and the person has since moved it elsewhere.
		return nil
	}
	if err := s.lockIndex(f); err != nil {
		return err
	}
	return f.editIndex(func(git command) error { return f.rollBack(ctx, git) })
}
