package gitstore

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"
	"strings"
)

// The modes of a tree's entries.
const (
	modeAbsent = "000000"
	modeFile   = "100644"
	modeLink   = "120000"
	modeModule = "160000"
)

// The lengths of an object's id, in each of git's two formats.
const (
	sha1Length   = 40
	sha256Length = 64
)

// entry is what a tree has at a path.
type entry struct{ mode, id string }

func (e entry) exists() bool { return e.mode != modeAbsent }

// regular reports whether the entry is a plain file, executable or not.
func (e entry) regular() bool { return strings.HasPrefix(e.mode, "100") }

// at returns the line by which update-index puts the entry at a path. One that does not exist removes the path.
func (e entry) at(path string) string { return e.mode + " " + e.id + "\t" + path }

// removal returns the line by which update-index removes a path. Git wants an id in it, and any will do.
func removal(path, anyID string) string { return entry{mode: modeAbsent, id: anyID}.at(path) }

// tempIndex is an index of our own, with a command that uses it.
type tempIndex struct {
	git    command
	file   string
	remove func()
}

// newIndex gives a command an index that holds a tree, or nothing if the tree is "".
func (s Store) newIndex(ctx context.Context, git command, tree Tree) (tempIndex, error) {
	dir, remove, err := s.scratch()
	if err != nil {
		return tempIndex{}, err
	}
	file := filepath.Join(dir, "index")
	git = git.withEnv("GIT_INDEX_FILE=" + file)
	if err := git.do(ctx, "read-tree", cmp.Or(string(tree), "--empty")); err != nil {
		remove()
		return tempIndex{}, err
	}
	return tempIndex{git: git, file: file, remove: remove}, nil
}

// set takes lines that entry.at or removal have made.
func (i tempIndex) set(ctx context.Context, lines []string) error {
	if len(lines) == 0 {
		return nil
	}
	return i.git.withList(lines).do(ctx, "update-index", "--add", "--replace", "-z", "--index-info")
}

func (i tempIndex) writeTree(ctx context.Context) (Tree, error) {
	id, err := i.git.run(ctx, "write-tree")
	return Tree(id), err
}

// editTree returns a tree with some entries replaced. It takes lines that entry.at or removal have made.
func (s Store) editTree(ctx context.Context, tree Tree, lines []string) (Tree, error) {
	if len(lines) == 0 {
		return tree, nil
	}
	index, err := s.newIndex(ctx, s.git(), tree)
	if err != nil {
		return "", err
	}
	defer index.remove()
	if err := index.set(ctx, lines); err != nil {
		return "", err
	}
	return index.writeTree(ctx)
}

// filesOf returns a tree's files, links and submodules by their paths.
func (s Store) filesOf(ctx context.Context, tree Tree) (map[string]entry, error) {
	return s.listTree(ctx, "ls-tree", "-r", "-z", string(tree))
}

// foldersOf returns a tree's folders and submodules by their paths.
func (s Store) foldersOf(ctx context.Context, tree Tree) (map[string]entry, error) {
	return s.listTree(ctx, "ls-tree", "-r", "-z", "-d", string(tree))
}

func (s Store) listTree(ctx context.Context, args ...string) (map[string]entry, error) {
	lines, err := s.git().list(ctx, args...)
	if err != nil {
		return nil, err
	}
	entries := map[string]entry{}
	for _, line := range lines { // MODE TYPE ID, a tab, and the path
		about, path, _ := strings.Cut(line, "\t")
		words := strings.Fields(about)
		if len(words) == 3 {
			entries[path] = entry{mode: words[0], id: words[2]}
		}
	}
	return entries, nil
}

// Files returns the set of the paths of a tree's files.
func (s Store) Files(ctx context.Context, tree Tree) (map[string]bool, error) {
	entries, err := s.filesOf(ctx, tree)
	if err != nil {
		return nil, err
	}
	files := map[string]bool{}
	for path := range entries {
		files[path] = true
	}
	return files, nil
}

// Links returns the paths of a tree's symbolic links, sorted.
func (s Store) Links(ctx context.Context, tree Tree) ([]string, error) {
	entries, err := s.filesOf(ctx, tree)
	if err != nil {
		return nil, err
	}
	var paths []string
	for path, e := range entries {
		if e.mode == modeLink {
			paths = append(paths, path)
		}
	}
	slices.Sort(paths)
	return paths, nil
}

// File returns the first bytes of a file as valid UTF-8, or "" if the tree has no such file.
func (s Store) File(ctx context.Context, tree Tree, path string, limit int) string {
	start, _, _ := s.git().read(ctx, limit, "cat-file", "blob", tree.at(path))
	return strings.ToValidUTF8(start, "")
}
