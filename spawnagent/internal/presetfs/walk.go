package presetfs

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/clawcrew/clawcrew/core/preset"
)

// Each of these holds for one tier.
const (
	maxFiles   = 10_000
	maxDepth   = 8
	maxEntries = 100_000
)

// place is a file or folder, by the path that led to it and by its path without links.
type place struct{ path, real string }

// walk lists the Markdown files under root, each once however many links lead to
// it, and tells of what it could not look into. A root that is a file is listed alone.
func walk(root string) (paths []string, unread []preset.Problem) {
	resolved, err := filepath.EvalSymlinks(root)
	if _, absent := os.Lstat(root); errors.Is(absent, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, []preset.Problem{failure(root, err)}
	}
	if info, err := os.Stat(root); err == nil && !info.IsDir() {
		return []string{root}, nil
	}
	if resolved, err = filepath.Abs(resolved); err != nil {
		return nil, []preset.Problem{failure(root, err)}
	}
	w := walker{seen: map[string]bool{resolved: true}}
	// Going level by level meets each folder by its shortest path.
	for depth, level := 0, []place{{root, resolved}}; len(level) > 0; depth++ {
		var next []place
		for _, dir := range level {
			if depth > maxDepth {
				w.unread = append(w.unread, failure(dir.path, fmt.Errorf("the folder is more than %d deep, which is the limit", maxDepth)))
				continue
			}
			next = append(next, w.list(dir)...)
			if len(w.paths) > maxFiles || w.entries > maxEntries {
				return nil, []preset.Problem{failure(root, errors.New("the folder is over the limit of 10,000 Markdown files, or of 100,000 entries"))}
			}
		}
		level = next
	}
	return w.paths, w.unread
}

type walker struct {
	seen    map[string]bool
	entries int
	paths   []string
	unread  []preset.Problem
}

// list notes a folder's files, and returns its new subfolders.
func (w *walker) list(dir place) (folders []place) {
	entries, err := os.ReadDir(dir.path)
	if err != nil {
		w.unread = append(w.unread, failure(dir.path, err))
	}
	w.entries += len(entries)
	for _, entry := range entries {
		name, isDir := entry.Name(), entry.IsDir()
		// Editors and archivers leave hidden files beside the real ones.
		if name == ".git" || name == "node_modules" || !isDir && (strings.HasPrefix(name, ".#") || strings.HasPrefix(name, "._")) {
			continue
		}
		found := place{filepath.Join(dir.path, name), dir.real + string(filepath.Separator) + name}
		if entry.Type()&fs.ModeSymlink != 0 {
			if target, err := filepath.EvalSymlinks(found.real); err == nil {
				info, err := os.Stat(target)
				found.real, isDir = target, err == nil && info.IsDir()
			}
		}
		if !isDir && !strings.EqualFold(filepath.Ext(name), ".md") || w.seen[found.real] {
			continue
		}
		w.seen[found.real] = true
		if isDir {
			folders = append(folders, found)
		} else {
			w.paths = append(w.paths, found.path)
		}
	}
	return folders
}
