package repo

import (
	"cmp"
	"context"
	"path/filepath"
	"strings"
)

// LFS keeps the content of large files beside git's objects, and moves it from hooks, which we do not run.

// largeFiles returns the LFS ids of a commit's files or, given two commits, of those that the second changes.
func (r Repo) largeFiles(ctx context.Context, commits ...string) (ids []string, err error) {
	out, err := r.store().run(ctx, append([]string{"lfs", "ls-files", "--long"}, commits...)...)
	for line := range strings.Lines(out) {
		if id, _, _ := strings.Cut(line, " "); len(id) == 64 {
			ids = append(ids, id)
		}
	}
	return ids, err
}

// lfsStorage returns the folder in which a repository of the person's keeps large files, or "" if it is no repository.
func lfsStorage(ctx context.Context, git command) string {
	common, err := git.run(ctx, "rev-parse", "--path-format=absolute", "--git-common-dir")
	if err != nil {
		return ""
	}
	storage, _ := git.run(ctx, "config", "lfs.storage") // Mostly it is not set.
	if filepath.IsAbs(storage) {
		return storage
	}
	return filepath.Join(common, cmp.Or(storage, "lfs"))
}

func largeFilePath(storage, id string) string {
	return filepath.Join(storage, "objects", id[:2], id[2:4], id)
}

// copyLargeFiles copies what one storage has, and the other lacks, of the large files of some commits.
func (r Repo) copyLargeFiles(ctx context.Context, from, to string, commits ...string) error {
	if from == "" || to == "" || !exists(filepath.Join(from, "objects")) {
		return nil
	}
	ids, err := r.largeFiles(ctx, commits...)
	for _, id := range ids {
		if exists(largeFilePath(from, id)) && !exists(largeFilePath(to, id)) {
			err = cmp.Or(err, copyFile(largeFilePath(from, id), largeFilePath(to, id)))
		}
	}
	return err
}

// takeLargeFiles gives the store the large files of a layout that the person has. A checkout downloads the rest.
func (r Repo) takeLargeFiles(ctx context.Context, l layout) (err error) {
	for _, m := range append([]module{{commit: l.commit, filled: true}}, l.modules...) {
		if m.filled {
			err = cmp.Or(
				err,
				r.copyLargeFiles(
					ctx,
					lfsStorage(ctx, command{dir: filepath.Join(r.Dir, m.path)}),
					r.storePath("lfs"),
					m.commit,
				),
			)
		}
	}
	return err
}

// pushLargeFiles uploads the large files that a commit changes.
func (r Repo) pushLargeFiles(ctx context.Context, online command, commit string) error {
	if !exists(r.storePath("lfs", "objects")) {
		return nil
	}
	ids, err := r.largeFiles(ctx, commit+"^", commit)
	if err != nil || len(ids) == 0 {
		return err
	}
	return online.do(ctx, append([]string{"lfs", "push", "--object-id", r.Remote}, ids...)...)
}
