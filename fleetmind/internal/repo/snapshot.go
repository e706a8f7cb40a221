package repo

import (
	"context"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"

	"github.com/clawcrew/clawcrew/core/changeset"
)

// snapshot returns the tree of a folder's files: those that its layout has, those that git does
// not ignore, and those named in forced. It changes nothing in the folder.
func (r Repo) snapshot(ctx context.Context, folder string, l layout, forced []string) (string, error) {
	git, err := r.inFolder(ctx, folder)
	if err != nil {
		return "", err
	}
	git, _, done, err := r.withIndex(ctx, git, l.files)
	if err != nil {
		return "", err
	}
	defer done()
	fields, err := git.list(ctx, "diff-files", "--raw", "-z", "--ignore-submodules=none")
	if err != nil {
		return "", err
	}
	var gone, changed []string
	for _, d := range touched(folder, parseDeltas(fields)) {
		if !d.now.exists() || d.now.mode == modeModule {
			gone = append(gone, entry{modeAbsent, d.was.id}.at(d.path))
		} else {
			changed = append(changed, d.path)
		}
	}
	if err := git.setEntries(ctx, gone); err != nil {
		return "", err
	}
	added, err := git.untracked(ctx, len(l.commit))
	if err != nil {
		return "", err
	}
	added = slices.DeleteFunc(added, func(file string) bool {
		return changeset.IsLitter(file, func() string { return readLine(folder, file) })
	})
	forced = slices.DeleteFunc(forced, func(file string) bool { return !exists(filepath.Join(folder, file)) })
	if err := git.withList(slices.Concat(changed, added, forced)).
		do(ctx, "update-index", "--add", "--remove", "--replace", "-z", "--stdin"); err != nil {
		return "", err
	}
	return git.run(ctx, "write-tree")
}

// touched drops the files that are as they were. A new index trusts no file, so git has listed them all.
func touched(folder string, deltas []delta) []delta {
	var readers sync.WaitGroup
	for some := range slices.Chunk(deltas, len(deltas)/runtime.NumCPU()+1) {
		readers.Go(func() {
			for i, d := range some {
				if d.now.mode == d.was.mode && holdsBlob(filepath.Join(folder, d.path), d.was.id) {
					some[i] = delta{}
				}
			}
		})
	}
	readers.Wait()
	return slices.DeleteFunc(deltas, func(d delta) bool { return d.path == "" })
}

// holdsBlob reports whether a plain file has exactly a blob's bytes. Git would convert it first, and so
// find a change in an untouched file that was committed before its line ends or its filter were set.
func holdsBlob(path, id string) bool {
	info, err := os.Lstat(path)
	if err != nil || !info.Mode().IsRegular() {
		return false
	}
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	sum := sha1.New()
	if len(id) == 2*sha256.Size {
		sum = sha256.New()
	}
	fmt.Fprintf(sum, "blob %d\x00", info.Size())
	_, err = io.CopyN(sum, file, info.Size())
	return err == nil && hex.EncodeToString(sum.Sum(nil)) == id
}

// untracked lists the files that the index lacks, and git does not ignore. Git takes a folder with a .git for
// a repository, and lists none of its files, unless the index has a path in it. So each gets one for a moment.
func (c command) untracked(ctx context.Context, idLength int) ([]string, error) {
	var removals []string
	for id := strings.Repeat("1", idLength); ; {
		files, err := c.list(ctx, "ls-files", "--others", "--exclude-standard", "-z")
		if err != nil {
			return nil, err
		}
		var placeholders []string
		for _, file := range files {
			if removal := (entry{modeAbsent, id}).at(
				file + ".fleetmind",
			); strings.HasSuffix(file, "/") &&
				!slices.Contains(removals, removal) {
				placeholders, removals = append(
					placeholders,
					entry{"100644", id}.at(file+".fleetmind"),
				), append(
					removals,
					removal,
				)
			}
		}
		if len(placeholders) == 0 {
			return files, c.setEntries(ctx, removals)
		}
		if err := c.setEntries(ctx, placeholders); err != nil {
			return nil, err
		}
	}
}
