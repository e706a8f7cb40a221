package gitstore

import (
	"context"
	"maps"
	"os"
	"path/filepath"
	"strings"
)

// cloneRefs are the refs that a clone has besides the tags.
type cloneRefs struct {
	// head is the branch that is checked out. Without one, the head is detached.
	head Branch
	// line is the branch that the clone's commit is meant for, if any, and tip is where it stands in the clone.
	line Branch
	tip  Commit
}

// Copy makes a clean clone of a commit, in place of whatever is at the folder's path. In the clone, branch
// stands at tip, so that a tool can compare the two. None of the person's hooks or config reach it.
func (s Store) Copy(ctx context.Context, commit Commit, branch Branch, tip Commit, folder string) (err error) {
	defer explain(&err, "make a clean copy")
	if err := makeEmpty(folder); err != nil {
		return err
	}
	return s.checkOut(ctx, folder, "", commit, cloneRefs{line: branch, tip: tip})
}

// inFolder runs git on a folder's files, with the store as its git directory.
func (s Store) inFolder(ctx context.Context, folder string) (command, error) {
	git, err := s.online(ctx) // LFS may have to download.
	if err != nil {
		return command{}, err
	}
	git.dir = folder
	if s.Repo.Remote != "" {
		git = git.withConfig("remote.lfsDefault=" + s.Repo.Remote)
	}
	return git.withEnv("GIT_WORK_TREE=" + folder).withConfig("checkout.workers=0"), nil
}

// indexInFolder returns an index of a tree, whose command runs on a folder's files.
func (s Store) indexInFolder(ctx context.Context, folder string, tree Tree) (tempIndex, error) {
	git, err := s.inFolder(ctx, folder)
	if err != nil {
		return tempIndex{}, err
	}
	return s.newIndex(ctx, git, tree)
}

// checkOut writes the files in which two commits differ, or all files if from is "", and gives the
// folder a new .git. It leaves other files alone, and may be repeated.
func (s Store) checkOut(ctx context.Context, folder string, from, to Commit, refs cloneRefs) error {
	next, err := s.layoutOf(ctx, to)
	if err != nil {
		return err
	}
	var last layout
	args := []string{"read-tree", "--reset", "-u"}
	if from != "" {
		last, err = s.layoutOf(ctx, from)
		if err != nil {
			return err
		}
		if err := s.openFoldersFor(ctx, folder, last.files, next.files); err != nil {
			return err
		}
		args = append(args, string(last.files))
	}
	args = append(args, string(next.files))

	if err := s.takeLargeFiles(ctx, next); err != nil {
		return err
	}
	if err := s.takeExcludes(ctx); err != nil {
		return err
	}
	index, err := s.indexInFolder(ctx, folder, last.files)
	if err != nil {
		return err
	}
	defer index.remove()
	if err := index.git.writingFiles().do(ctx, args...); err != nil {
		return err
	}
	// Only after a whole checkout without submodules is our index the one that git would have made.
	var readyIndex string
	if from == "" && len(next.modules) == 0 {
		readyIndex = index.file
	}
	return s.makeClone(ctx, folder, next, refs, readyIndex)
}

// takeExcludes makes the store ignore what the person's repository ignores privately.
func (s Store) takeExcludes(ctx context.Context) error {
	common, err := s.Repo.commonDir(ctx)
	if err != nil {
		return err
	}
	theirs := readText(common, "info", "exclude")
	if theirs == readText(s.path("info", "exclude")) {
		return nil
	}
	return writeFile(s.path("info", "exclude"), theirs+"\n")
}

// makeClone turns a folder that has a layout's files into a clone, and each submodule in it too.
func (s Store) makeClone(ctx context.Context, folder string, l layout, refs cloneRefs, readyIndex string) error {
	if err := s.makeModuleClones(ctx, folder, l.modules); err != nil {
		return err
	}
	tags, err := s.tags(ctx)
	if err != nil {
		return err
	}
	top := gitDirSpec{commit: l.commit, branch: refs.head, refs: map[string]Commit{}, readyIndex: readyIndex}
	maps.Copy(top.refs, tags)
	if refs.line != "" {
		top.refs[refs.line.ref()] = refs.tip
		top.refs["refs/remotes/origin/"+string(refs.line)] = refs.tip
	}
	if refs.head != "" {
		top.refs[refs.head.ref()] = l.commit
	}
	return s.replaceGitDir(ctx, folder, top)
}

func (s Store) makeModuleClones(ctx context.Context, folder string, modules []module) error {
	root, err := os.OpenRoot(folder) // A worker may have put a link where a folder was.
	if err != nil {
		return err
	}
	defer root.Close()
	for _, m := range modules {
		if err := root.MkdirAll(m.path, 0o777); err != nil {
			return err
		}
		if !m.filled {
			continue
		}
		if err := s.replaceGitDir(ctx, filepath.Join(folder, m.path), gitDirSpec{commit: m.commit}); err != nil {
			return err
		}
	}
	return nil
}

// tags returns the remote's tags and the person's, by their refs in a clone. The person's win.
func (s Store) tags(ctx context.Context) (map[string]Commit, error) {
	const format = "--format=%(objectname) refs/tags/%(refname:lstrip=2)"
	out, err := s.git().run(ctx, "for-each-ref", format, "refs/remote-tags", "refs/tags")
	if err != nil {
		return nil, err
	}
	tags := map[string]Commit{}
	for line := range strings.Lines(out) {
		id, ref, _ := strings.Cut(strings.TrimSuffix(line, "\n"), " ")
		tags[ref] = Commit(id)
	}
	return tags, nil
}
