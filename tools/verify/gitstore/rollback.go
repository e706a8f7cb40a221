package gitstore

import (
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

// rollBack takes back what a move has written to the checkout and its index. The person may have been
// at work there since, so it touches only a file that is as we wrote it, or as far as we had come with it.
func (f *forward) rollBack(ctx context.Context, git command) error {
	deltas, err := git.deltas(ctx, f.From.Tree(), f.To.Tree())
	if err != nil {
		return err
	}
	if err := unstage(ctx, git, deltas); err != nil {
		return err
	}
	index, err := readIndex(ctx, git)
	if err != nil {
		return err
	}
	var oldFiles []string
	var failures []error // One file that cannot be taken back must not keep the others as they are.
	for _, d := range deltas {
		if !index.holds(d.path, d.was) || index.sparse[d.path] {
			continue
		}
		if d.now.exists() && f.wrote(ctx, git, d) {
			failures = append(failures, f.removeWritten(ctx, git, d))
		}
		f.removeEmptyFoldersAbove(d.path)
		if d.was.exists() {
			oldFiles = append(oldFiles, d.path)
		}
	}
	// An old file's place is known to be free only now, since a new folder may have stood there.
	var missing []string
	for _, file := range oldFiles {
		if _, err := os.Lstat(filepath.Join(f.Checkout, file)); errors.Is(err, fs.ErrNotExist) {
			missing = append(missing, file)
		}
	}
	err = git.withList(missing).writingFiles().do(ctx, "checkout-index", "--index", "-z", "--stdin")
	if err := errors.Join(append(failures, err)...); err != nil {
		return f.cannotWrite(err.Error())
	}
	return nil
}

// removeWritten removes a file that looks as if we wrote it. If it cannot be removed and is the old version,
// then the move could not replace it either, and all is well.
func (f *forward) removeWritten(ctx context.Context, git command, d delta) error {
	file := filepath.Join(f.Checkout, d.path)
	removeErr := os.Remove(file)
	if removeErr == nil || !d.was.exists() {
		return removeErr
	}
	id, _ := git.run(ctx, "hash-object", "--", d.path) // If this fails too, the removal's own error says more.
	if id == d.was.id || holdsBlob(file, d.was.id) {
		return nil
	}
	return removeErr
}

// unstage resets each path at which the index has the new side of a delta.
func unstage(ctx context.Context, git command, deltas []delta) error {
	index, err := readIndex(ctx, git)
	if err != nil {
		return err
	}
	var staged []string
	for _, d := range deltas {
		if index.holds(d.path, d.now) {
			staged = append(staged, d.path)
		}
	}
	if len(staged) == 0 {
		return nil
	}
	args := []string{"reset", "--quiet", "--no-refresh", "--pathspec-from-file=-", "--pathspec-file-nul"}
	return git.withList(staged).do(ctx, args...)
}

func (f *forward) removeEmptyFoldersAbove(file string) {
	for dir := path.Dir(file); dir != "."; dir = path.Dir(dir) {
		// Unlike os.Remove, this leaves a file of that name alone.
		if err := syscall.Rmdir(filepath.Join(f.Checkout, dir)); err != nil {
			return
		}
	}
}

// indexContent is what an index has at each path.
type indexContent struct {
	entries map[string]entry
	// sparse is true for the paths that a sparse checkout leaves out.
	sparse map[string]bool
}

func (i indexContent) holds(path string, e entry) bool {
	found, ok := i.entries[path]
	if !ok {
		return !e.exists()
	}
	return found == e
}

func readIndex(ctx context.Context, git command) (indexContent, error) {
	lines, err := git.list(ctx, "ls-files", "--stage", "-t", "-z")
	if err != nil {
		return indexContent{}, err
	}
	index := indexContent{entries: map[string]entry{}, sparse: map[string]bool{}}
	for _, line := range lines { // TAG MODE ID STAGE, a tab, and the path
		about, path, _ := strings.Cut(line, "\t")
		words := strings.Fields(about)
		if len(words) == 4 {
			index.entries[path] = entry{mode: words[1], id: words[2]}
			index.sparse[path] = words[0] == "S"
		}
	}
	return index, nil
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
	content, err := os.ReadFile(file)
	if err != nil || holdsBlob(file, d.was.id) {
		return false
	}
	wanted, _, err := git.read(ctx, len(content), "cat-file", "--filters", "--path="+d.path, d.now.id)
	return err == nil && wanted == string(content)
}
