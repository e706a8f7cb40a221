package gitstore

import (
	"context"
	"path"
	"slices"
	"strings"
)

// This file reads and writes one file of a tree, through the symbolic links that stay inside that tree.

const (
	// maxLinks is how many links one path may pass, as on Linux. A circle of them ends here.
	maxLinks  = 40
	maxTarget = 4096
	modeTree  = "040000"
)

// Route is the way from a name in a tree to what it stands for.
type Route struct {
	// Links are the links on the way.
	Links []string
	// Path is where it ends, even if nothing is there. It is "" if the way leads out of the tree, or in a circle.
	Path string

	end entry
}

// Follow finds what a name stands for in a tree.
func (s Store) Follow(ctx context.Context, tree Tree, name string) (Route, error) {
	return s.git().follow(ctx, tree, name)
}

func (c command) follow(ctx context.Context, tree Tree, name string) (Route, error) {
	route := Route{end: entry{mode: modeAbsent}}
	here := "."
	ahead := strings.Split(name, "/")
	for len(ahead) > 0 {
		next := path.Join(here, ahead[0])
		ahead = ahead[1:]
		if next == ".." {
			return route, nil
		}
		found, err := c.entryAt(ctx, tree, next)
		if err != nil {
			return Route{}, err
		}
		switch {
		case found.mode == modeLink:
			route.Links = append(route.Links, next)
			target, _, err := c.read(ctx, maxTarget, "cat-file", "blob", found.id)
			if err != nil {
				return Route{}, err
			}
			if path.IsAbs(target) || len(route.Links) > maxLinks {
				return route, nil
			}
			ahead = slices.Concat(strings.Split(target, "/"), ahead)
		case len(ahead) == 0:
			route.Path = next
			route.end = found
		case found.mode == modeTree:
			here = next
		default:
			route.Path = path.Join(next, path.Join(ahead...))
			return route, nil
		}
	}
	return route, nil
}

// entryAt returns what a tree has at a clean path, which passes no link.
func (c command) entryAt(ctx context.Context, tree Tree, file string) (entry, error) {
	if file == "." {
		return entry{mode: modeTree}, nil
	}
	lines, err := c.list(ctx, "ls-tree", "-z", "--full-tree", string(tree), "--", "./"+file)
	if err != nil {
		return entry{}, err
	}
	for _, line := range lines { // MODE TYPE ID, a tab, and the path
		about, listed, _ := strings.Cut(line, "\t")
		words := strings.Fields(about)
		if listed == file && len(words) == 3 {
			return entry{mode: words[0], id: words[2]}, nil
		}
	}
	return entry{mode: modeAbsent}, nil
}

// TextFile is a plain file of a tree.
type TextFile struct {
	// Path passes no link. It is "" if there is no such file.
	Path string
	// Start is the first bytes of the file, as they are stored.
	Start string
}

// FirstFile reads the first of some names that stands for a plain file in a tree.
func (s Store) FirstFile(ctx context.Context, tree Tree, names []string, limit int) (TextFile, error) {
	return s.git().firstFile(ctx, tree, names, limit)
}

func (c command) firstFile(ctx context.Context, tree Tree, names []string, limit int) (TextFile, error) {
	for _, name := range names {
		route, err := c.follow(ctx, tree, name)
		if err != nil {
			return TextFile{}, err
		}
		if route.end.regular() {
			start, _, err := c.read(ctx, limit, "cat-file", "blob", route.end.id)
			return TextFile{Path: route.Path, Start: start}, err
		}
	}
	return TextFile{}, nil
}

// FirstKnownFile is FirstFile for the line's branch as this machine knows it now. It asks no remote.
func (l Line) FirstKnownFile(ctx context.Context, names []string, limit int) (TextFile, error) {
	git, ref := l.repo().git(), l.Branch.ref()
	if l.hasRemote() {
		ref = "refs/remotes/" + l.repo().Remote + "/" + string(l.Branch)
		if l.Store.git().has(ctx, tipRef) {
			git, ref = l.Store.git(), tipRef
		}
	}
	tip, err := git.resolve(ctx, ref)
	if err != nil || tip == "" {
		return TextFile{}, err
	}
	return git.firstFile(ctx, tip.Tree(), names, limit)
}

// IsFree reports whether a tree has nothing at a clean path, not even a link.
func (s Store) IsFree(ctx context.Context, tree Tree, file string) (bool, error) {
	found, err := s.git().entryAt(ctx, tree, file)
	return !found.exists(), err
}

// MakeEdit gives one plain file of a tip a new content, or makes it, and records that as the work's latest change.
func (w Work) MakeEdit(ctx context.Context, tip Commit, file, content string) (_ Change, err error) {
	defer explain(&err, "write %s", file)
	if err := w.store().openID(w.ID); err != nil { // So Compact cannot delete what is written before it is kept.
		return Change{}, err
	}
	git := w.store().git()
	edited, err := git.entryAt(ctx, tip.Tree(), file)
	if err != nil {
		return Change{}, err
	}
	if !edited.regular() {
		edited.mode = modeFile
	}
	edited.id, err = git.withInput(content).run(ctx, "hash-object", "-w", "--no-filters", "--stdin")
	if err != nil {
		return Change{}, err
	}
	tree, err := w.store().editTree(ctx, tip.Tree(), []string{edited.at(file)})
	if err != nil {
		return Change{}, err
	}
	return w.shipTree(ctx, tree, tip)
}
