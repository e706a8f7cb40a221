package repo

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"math"
	"os"
	"path"
	"path/filepath"
	"strings"
	"syscall"
)

// undo takes back what a move has written to the checkout and its index. The person may have been at work
// there since, so it touches only a file that is as we wrote it, or as far as we had come with it.
func (f *forward) undo(ctx context.Context, git command) error {
	deltas, deltasErr := git.deltas(ctx, f.From, f.To)
	index, _, err := readIndex(ctx, git)
	if err = cmp.Or(deltasErr, err); err != nil {
		return err
	}
	var staged []string
	for _, d := range deltas {
		if index.holds(d.path, d.now) {
			staged = append(staged, d.path)
		}
	}
	if len(staged) > 0 {
		if err := git.withList(staged).
			do(ctx, "reset", "--quiet", "--no-refresh", "--pathspec-from-file=-", "--pathspec-file-nul"); err != nil {
			return err
		}
	}
	index, sparse, err := readIndex(ctx, git)
	if err != nil {
		return err
	}
	var restore []string
	for _, d := range deltas {
		if !index.holds(d.path, d.was) || sparse[d.path] {
			continue
		}
		if d.now.exists() && f.wrote(ctx, git, d) {
			if err := os.Remove(filepath.Join(f.Checkout, d.path)); err != nil {
				return err
			}
		}
		for dir := path.Dir(d.path); dir != "." && syscall.Rmdir(filepath.Join(f.Checkout, dir)) == nil; {
			dir = path.Dir(dir)
		}
		if d.was.exists() {
			restore = append(restore, d.path)
		}
	}
	var missing []string
	for _, file := range restore {
		if _, err := os.Lstat(filepath.Join(f.Checkout, file)); errors.Is(err, fs.ErrNotExist) {
			missing = append(missing, file)
		}
	}
	return git.withList(missing).writingFiles().do(ctx, "checkout-index", "--index", "-z", "--stdin")
}

// indexed is what an index has at each path.
type indexed map[string]entry

func (i indexed) holds(path string, e entry) bool {
	return i[path] == e || i[path].id == "" && !e.exists()
}

// readIndex also returns the paths that a sparse checkout leaves out.
func readIndex(ctx context.Context, git command) (index indexed, sparse map[string]bool, err error) {
	lines, err := git.list(ctx, "ls-files", "--stage", "-t", "-z")
	index, sparse = indexed{}, map[string]bool{}
	for _, line := range lines {
		about, path, _ := strings.Cut(line, "\t")
		if words := strings.Fields(about); len(words) == 4 {
			index[path], sparse[path] = entry{words[1], words[2]}, words[0] == "S"
		}
	}
	return index, sparse, err
}

// wrote reports whether a file of the checkout is the new version of a path, or the start of it.
func (f *forward) wrote(ctx context.Context, git command, d delta) bool {
	file := filepath.Join(f.Checkout, d.path)
	if target, err := os.Readlink(file); err == nil {
		wanted, _, err := git.read(ctx, math.MaxInt, "cat-file", "blob", d.now.id)
		return err == nil && d.now.mode == modeLink && target == wanted
	}
	if holdsBlob(file, d.now.id) {
		return true
	}
	text, err := os.ReadFile(file)
	if err != nil || holdsBlob(file, d.was.id) {
		return false
	}
	wanted, _, err := git.read(ctx, len(text), "cat-file", "--filters", "--path="+d.path, d.now.id)
	return err == nil && wanted == string(text)
}
