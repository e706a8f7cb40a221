package repo

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/clawcrew/clawcrew/core/text"
)

// forward is one move of the person's branch, and of its checkout if it has one. It is written to the store
// before it begins, so that the next process can undo it. The files move first, then the index, and last the ref.
//
// `git merge --ff-only` would not do: it obeys the branch's mergeOptions, overwrites ORIG_HEAD, goes
// ahead from wherever the branch is by then, and leaves no trace of how far it had come.
type forward struct {
	Ref  string `json:"ref"`
	From string `json:"from"`
	To   string `json:"to"`
	// Checkout is "" if the branch is not checked out.
	Checkout string `json:"checkout,omitempty"`
	GitDir   string `json:"gitDir"`
	Common   string `json:"common"`
	// Writing says that files may have been written.
	Writing bool `json:"writing,omitempty"`
}

const forwardFile = "forward.json"

func (r Repo) record(f *forward) error {
	return writeFile(r.storePath(forwardFile), string(text.JSON(f, "")))
}

func (r Repo) advanceHere(ctx context.Context, from, to string) (err error) {
	if err := r.Recover(ctx); err != nil {
		return err
	}
	defer r.lock("forward")()
	f := &forward{Ref: r.branchRef(), From: from, To: to}
	if f.Common, err = r.commonDir(ctx); err != nil {
		return err
	}
	if err := r.deliver(ctx, to); err != nil {
		return err
	}
	if f.Checkout, err = r.checkoutOf(ctx, r.Branch); err != nil {
		return err
	}
	if f.GitDir, err = (command{dir: cmp.Or(f.Checkout, r.Dir)}).run(
		ctx,
		"rev-parse",
		"--absolute-git-dir",
	); err != nil {
		return err
	}
	if err := r.record(f); err != nil {
		return err
	}
	if f.Checkout != "" {
		err = r.moveCheckout(ctx, f)
	}
	if err == nil {
		err = command{dir: cmp.Or(f.Checkout, r.Dir)}.do(ctx, "update-ref", "-m", "fleetmind: land", f.Ref, to, from)
	}
	if unsettled := r.settle(ctx, f); unsettled != nil {
		return unsettled
	}
	if tip, _ := r.theirs().resolve(ctx, f.Ref); err != nil && tip != from {
		return ErrMoved
	}
	return err
}

// moveCheckout writes the files and the index, and leaves the index locked.
func (r Repo) moveCheckout(ctx context.Context, f *forward) error {
	if err := r.lockIndex(f); err != nil {
		return err
	}
	// Only now can the person no longer commit, switch or begin a rebase there.
	checkout, checkoutErr := r.checkoutOf(ctx, r.Branch)
	tip, err := r.theirs().resolve(ctx, f.Ref)
	if err = cmp.Or(checkoutErr, err); err != nil {
		return err
	} else if checkout != f.Checkout || tip != f.From {
		return ErrMoved
	}
	return f.editIndex(func(git command) error {
		if err := f.checkWay(ctx, git); err != nil {
			return err
		}
		f.Writing = true
		if err := r.record(f); err != nil {
			return err
		}
		return git.writingFiles().do(ctx, "read-tree", "-m", "-u", f.From, f.To)
	})
}

// lockText tells our lock on the person's index from one of git's.
func (r Repo) lockText() string { return "FleetMind is landing a task, from " + r.storePath() }

// lockIndex takes git's own lock on the checkout's index, unless we have it. An editor holds that for a moment now and then.
func (r Repo) lockIndex(f *forward) error {
	path := filepath.Join(f.GitDir, "index.lock")
	for try := 0; readLine(path) != r.lockText(); try++ {
		lock, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
		switch {
		case err == nil:
			if _, err = lock.WriteString(r.lockText() + "\n"); cmp.Or(err, lock.Close()) != nil {
				return errors.Join(err, os.Remove(path))
			}
		case !errors.Is(err, fs.ErrExist):
			return err
		case try == 40:
			return Troubled(
				"branch in use",
				"",
				"A git command is at work in %s. Let it finish; if none is running, remove %s.",
				f.Checkout,
				path,
			)
		default:
			time.Sleep(50 * time.Millisecond)
		}
	}
	return nil
}

// editIndex has git work on a copy of the checkout's index, which then replaces it. The caller has the lock.
func (f *forward) editIndex(edit func(git command) error) error {
	index, draft := filepath.Join(f.GitDir, "index"), filepath.Join(f.GitDir, "fleetmind-index")
	defer os.Remove(draft)
	_ = os.Remove(draft + ".lock") // A killed git leaves one.
	if err := copyFile(index, draft); err != nil {
		return err
	}
	if err := edit(command{dir: f.Checkout, env: []string{"GIT_INDEX_FILE=" + draft}}); err != nil {
		return err
	}
	return os.Rename(draft, index)
}

// checkWay returns a Trouble if the move would touch anything of the person's: an edit, a deletion, or a file that is untracked or ignored.
func (f *forward) checkWay(ctx context.Context, git command) error {
	inTheWay := func(words string) error {
		return Troubled(
			"edits in the way",
			words,
			"Uncommitted edits in %s are in the way of landing. Commit or stash them.",
			f.Checkout,
		)
	}
	if err := git.do(ctx, "update-index", "-q", "--ignore-submodules", "--refresh"); answeredNo(err) {
		return inTheWay("The index has conflicts that are not resolved.")
	} else if err != nil {
		return err
	}
	deltas, deltasErr := git.deltas(ctx, f.From, f.To)
	edited, err := git.list(ctx, "diff-index", "--name-only", "--ignore-submodules=all", "-z", f.From)
	if err = cmp.Or(deltasErr, err); err != nil {
		return err
	}
	moving := map[string]bool{}
	var occupied []string
	for _, d := range deltas {
		moving[d.path] = true
		for at := d.path; !d.was.exists() && at != "."; at = path.Dir(at) {
			if info, err := os.Lstat(filepath.Join(f.Checkout, at)); err == nil && (at == d.path || !info.IsDir()) {
				occupied = append(occupied, at)
			}
		}
	}
	edited = slices.DeleteFunc(edited, func(file string) bool { return !moving[file] })
	for some := range slices.Chunk(occupied, 100) {
		untracked, err := git.list(ctx, append([]string{"ls-files", "--others", "-z", "--"}, some...)...)
		if edited = append(edited, untracked...); err != nil {
			return err
		}
	}
	if len(edited) > 0 {
		return inTheWay(text.Some(edited, len(edited), 20))
	}
	if err := git.do(ctx, "read-tree", "-m", "-u", "--dry-run", f.From, f.To); err != nil {
		return inTheWay(err.Error())
	}
	return nil
}

// Recover finishes or undoes a move of the person's branch that a crash has cut short.
func (r Repo) Recover(ctx context.Context) error {
	if !exists(r.storePath(forwardFile)) {
		return nil
	}
	defer r.lock("forward")()
	text := readLine(r.storePath(forwardFile))
	if text == "" { // The move was only in progress.
		return nil
	}
	var f forward
	if err := json.Unmarshal([]byte(text), &f); err != nil {
		return err
	}
	if !exists(cmp.Or(f.Checkout, f.GitDir)) || !exists(f.GitDir) {
		return cmp.Or(r.Usable(ctx), os.Remove(r.storePath(forwardFile)))
	}
	f.clearRefLocks()
	return r.settle(context.WithoutCancel(ctx), &f)
}

// clearRefLocks removes what an update-ref of ours has left if it was killed. A git that lives holds such a lock only for a moment.
func (f *forward) clearRefLocks() {
	for _, lock := range []string{filepath.Join(f.Common, f.Ref+".lock"), filepath.Join(f.GitDir, "HEAD.lock")} {
		if before, err := os.Stat(lock); err == nil {
			time.Sleep(time.Second)
			if after, err := os.Stat(
				lock,
			); err == nil && after.ModTime().Equal(before.ModTime()) &&
				strings.HasPrefix(f.To, readLine(lock)) {
				_ = os.Remove(lock) // If it stays, the next move names it.
			}
		}
	}
}

// settle ends a move: it undoes what was written unless the ref has moved, and lets go of the index.
func (r Repo) settle(ctx context.Context, f *forward) error {
	if f.Writing {
		moved, err := r.theirs().contains(ctx, f.Ref, f.To)
		if err == nil && !moved && !slices.Contains(r.reflog(ctx, f.Ref), f.To) {
			if err = r.lockIndex(f); err == nil {
				err = f.editIndex(func(git command) error { return f.undo(ctx, git) })
			}
		}
		if err != nil {
			return errors.Join(err, r.unlockIndex(f))
		}
	}
	return cmp.Or(r.unlockIndex(f), os.Remove(r.storePath(forwardFile)))
}

func (r Repo) unlockIndex(f *forward) error {
	if lock := filepath.Join(f.GitDir, "index.lock"); readLine(lock) == r.lockText() {
		return os.Remove(lock)
	}
	return nil
}
