package gitstore

import (
	"cmp"
	"context"
	"path/filepath"
	"strings"
)

// LFS keeps the content of large files beside git's objects, and moves it from hooks.
// We run no hooks, so this file moves it.

// largeFiles returns the LFS ids of a commit's files or, given two commits, of those that the second changes.
func (s Store) largeFiles(ctx context.Context, commits ...Commit) ([]string, error) {
	args := []string{"lfs", "ls-files", "--long"}
	for _, commit := range commits {
		args = append(args, string(commit))
	}
	out, err := s.git().run(ctx, args...)
	if err != nil {
		return nil, err
	}
	var ids []string
	for line := range strings.Lines(out) {
		id, _, _ := strings.Cut(line, " ")
		if len(id) == sha256Length {
			ids = append(ids, id)
		}
	}
	return ids, nil
}

func (s Store) hasLargeFiles() bool { return exists(s.path("lfs", "objects")) }

// lfsStorage returns the folder in which a repository keeps large files, or "" if dir is no repository.
func lfsStorage(ctx context.Context, dir string) string {
	repo := Repository{Dir: dir}
	common, err := repo.commonDir(ctx)
	if err != nil {
		return ""
	}
	storage, _ := repo.git().run(ctx, "config", "lfs.storage") // It fails if the key is not set.
	if filepath.IsAbs(storage) {
		return storage
	}
	return filepath.Join(common, cmp.Or(storage, "lfs"))
}

func largeFilePath(storage, id string) string {
	return filepath.Join(storage, "objects", id[:2], id[2:4], id)
}

// copyLargeFiles copies the large files of some commits that one storage has and the other lacks.
func (s Store) copyLargeFiles(ctx context.Context, from, to string, commits ...Commit) error {
	if from == "" || to == "" || !exists(filepath.Join(from, "objects")) {
		return nil
	}
	ids, err := s.largeFiles(ctx, commits...)
	if err != nil {
		return err
	}
	for _, id := range ids {
		source := largeFilePath(from, id)
		target := largeFilePath(to, id)
		if !exists(source) || exists(target) {
			continue
		}
		if err := copyFile(source, target); err != nil {
			return err
		}
	}
	return nil
}

// takeLargeFiles gives the store the large files of a layout that the person has. A checkout downloads the rest.
func (s Store) takeLargeFiles(ctx context.Context, l layout) error {
	top := module{commit: l.commit, filled: true}
	for _, m := range append([]module{top}, l.modules...) {
		if !m.filled {
			continue
		}
		theirs := lfsStorage(ctx, filepath.Join(s.Repo.Dir, m.path))
		if err := s.copyLargeFiles(ctx, theirs, s.path("lfs"), m.commit); err != nil {
			return err
		}
	}
	return nil
}

// giveLargeFiles gives the person's repository the large files that a commit changes.
func (s Store) giveLargeFiles(ctx context.Context, commit Commit) error {
	if !s.hasLargeFiles() {
		return nil
	}
	return s.copyLargeFiles(ctx, s.path("lfs"), lfsStorage(ctx, s.Repo.Dir), commit.Parent(), commit)
}

// pushLargeFiles uploads the large files that a commit changes.
func (s Store) pushLargeFiles(ctx context.Context, online command, commit Commit) error {
	if !s.hasLargeFiles() {
		return nil
	}
	ids, err := s.largeFiles(ctx, commit.Parent(), commit)
	if err != nil || len(ids) == 0 {
		return err
	}
	return online.do(ctx, append([]string{"lfs", "push", "--object-id", s.Repo.Remote}, ids...)...)
}
