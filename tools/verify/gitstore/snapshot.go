package gitstore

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
// not ignore, and those named in forced. It changes nothing in the folder, and does not read its .git.
func (s Store) snapshot(ctx context.Context, folder string, l layout, forced []string) (Tree, error) {
	index, err := s.indexInFolder(ctx, folder, l.files)
	if err != nil {
		return "", err
	}
	defer index.remove()
	fields, err := index.git.list(ctx, "diff-files", "--raw", "-z", "--ignore-submodules=none")
	if err != nil {
		return "", err
	}
	var removals, toRead []string
	for _, d := range withoutUntouched(folder, parseDeltas(fields)) {
		if !d.now.exists() || d.now.mode == modeModule {
			removals = append(removals, removal(d.path, d.was.id))
		} else {
			toRead = append(toRead, d.path)
		}
	}
	if err := index.set(ctx, removals); err != nil {
		return "", err
	}

	untracked, err := index.untracked(ctx, string(l.commit))
	if err != nil {
		return "", err
	}
	for _, file := range untracked {
		if !changeset.IsLitter(file, func() string { return readText(folder, file) }) {
			toRead = append(toRead, file)
		}
	}
	for _, file := range forced {
		if exists(filepath.Join(folder, file)) {
			toRead = append(toRead, file)
		}
	}
	err = index.git.withList(toRead).do(ctx, "update-index", "--add", "--remove", "--replace", "-z", "--stdin")
	if err != nil {
		return "", err
	}
	return index.writeTree(ctx)
}

// withoutUntouched drops the files that are as they were. A new index trusts no file, so git has listed them all.
func withoutUntouched(folder string, deltas []delta) []delta {
	var readers sync.WaitGroup
	for share := range slices.Chunk(deltas, len(deltas)/runtime.NumCPU()+1) {
		readers.Go(func() {
			for i, d := range share {
				if d.now.mode == d.was.mode && holdsBlob(filepath.Join(folder, d.path), d.was.id) {
					share[i] = delta{}
				}
			}
		})
	}
	readers.Wait()
	return slices.DeleteFunc(deltas, func(d delta) bool { return d == delta{} })
}

// holdsBlob reports whether a plain file has exactly a blob's bytes. Git would convert the file first,
// and so find a change in an untouched file that was committed before its line ends or its filter were set.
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
	if len(id) == sha256Length {
		sum = sha256.New()
	}
	fmt.Fprintf(sum, "blob %d\x00", info.Size())
	if _, err := io.CopyN(sum, file, info.Size()); err != nil {
		return false
	}
	return hex.EncodeToString(sum.Sum(nil)) == id
}

// untracked lists the files that the index lacks, and that git does not ignore.
//
// Git takes a folder with a .git for a repository, and lists none of its files unless the index has a path
// in it. So each such folder gets a placeholder for a moment, whose made-up id is as long as anyID.
func (i tempIndex) untracked(ctx context.Context, anyID string) ([]string, error) {
	placeholder := entry{mode: modeFile, id: strings.Repeat("1", len(anyID))}
	entered := map[string]bool{}
	var removals []string
	for {
		files, err := i.git.list(ctx, "ls-files", "--others", "--exclude-standard", "-z")
		if err != nil {
			return nil, err
		}
		var additions []string
		for _, file := range files {
			isRepository := strings.HasSuffix(file, "/")
			if isRepository && !entered[file] {
				entered[file] = true
				additions = append(additions, placeholder.at(file+".fleetmind"))
				removals = append(removals, removal(file+".fleetmind", placeholder.id))
			}
		}
		if len(additions) == 0 {
			return files, i.set(ctx, removals)
		}
		if err := i.set(ctx, additions); err != nil {
			return nil, err
		}
	}
}
