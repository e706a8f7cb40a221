package gitstore

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// gitDirSpec says what the .git of a clone is to hold.
type gitDirSpec struct {
	commit Commit
	// branch is checked out at commit. Without one, the head is detached.
	branch Branch
	refs   map[string]Commit
	// readyIndex, if set, is an index file that matches the folder. It is moved into the .git.
	readyIndex string
}

// cloneConfig lets a worker commit, with none of the person's keys.
const cloneConfig = `[user]
	name = ` + ownName + `
	email = ` + ownAddress + `
[commit]
	gpgSign = false
[tag]
	gpgSign = false
`

var lfsFilterKeys = regexp.MustCompile(`^filter\.lfs\.`)

// replaceGitDir gives a folder a new .git that borrows the store's objects, and has no remote.
// The one that it had, with the worker's commits and stash, becomes .git/previous.
func (s Store) replaceGitDir(ctx context.Context, folder string, spec gitDirSpec) error {
	scratch, remove, err := s.scratch()
	if err != nil {
		return err
	}
	defer remove()
	format := "sha1"
	if len(spec.commit) == sha256Length {
		format = "sha256"
	}
	if err := initRepository(ctx, scratch, format); err != nil {
		return err
	}
	gitDir := filepath.Join(scratch, ".git")
	if err := s.writeGitFiles(gitDir, spec); err != nil {
		return err
	}
	git := gitIn(folder).withEnv("GIT_DIR="+gitDir, "GIT_WORK_TREE="+folder).withConfig(exactConfig...)
	if err := s.copyLFSFilter(ctx, git); err != nil {
		return err
	}
	if err := writeIndex(ctx, git, gitDir, spec); err != nil {
		return err
	}
	place := filepath.Join(folder, ".git")
	if err := os.Rename(place, filepath.Join(gitDir, "previous")); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return os.Rename(gitDir, place)
}

// writeGitFiles writes the refs and the settings as files, which is much quicker than a git command for each.
func (s Store) writeGitFiles(gitDir string, spec gitDirSpec) error {
	head := string(spec.commit)
	if spec.branch != "" {
		head = "ref: " + spec.branch.ref()
	}
	var packedRefs strings.Builder
	for _, ref := range slices.Sorted(maps.Keys(spec.refs)) {
		fmt.Fprintf(&packedRefs, "%s %s\n", spec.refs[ref], ref)
	}
	files := map[string]string{
		"HEAD":                    head + "\n",
		"packed-refs":             packedRefs.String(),
		"config":                  readText(gitDir, "config") + "\n" + cloneConfig,
		"objects/info/alternates": s.Objects() + "\n",
		"info/exclude":            readText(s.path("info", "exclude")) + "\n",
	}
	if err := os.Mkdir(filepath.Join(gitDir, "info"), 0o700); err != nil {
		return err
	}
	for name, content := range files {
		if err := os.WriteFile(filepath.Join(gitDir, name), []byte(content), 0o600); err != nil {
			return err
		}
	}
	if !exists(s.path("shallow")) {
		return nil
	}
	return copyFile(s.path("shallow"), filepath.Join(gitDir, "shallow"))
}

// copyLFSFilter gives a clone the LFS filter of the person's repository, if that has its own.
func (s Store) copyLFSFilter(ctx context.Context, clone command) error {
	own, err := s.repoConfig(ctx)
	if err != nil {
		return err
	}
	for _, filter := range own.matching(lfsFilterKeys) {
		if err := clone.do(ctx, "config", filter.key, filter.value); err != nil {
			return err
		}
	}
	return nil
}

func writeIndex(ctx context.Context, clone command, gitDir string, spec gitDirSpec) error {
	if spec.readyIndex != "" {
		return os.Rename(spec.readyIndex, filepath.Join(gitDir, "index"))
	}
	if err := clone.do(ctx, "read-tree", string(spec.commit)); err != nil {
		return err
	}
	return clone.refreshIndex(ctx)
}

// refreshIndex brings the index's times up to date with the files. Git answers no if the index has conflicts.
func (c command) refreshIndex(ctx context.Context) error {
	return c.do(ctx, "update-index", "-q", "--ignore-submodules", "--refresh")
}
