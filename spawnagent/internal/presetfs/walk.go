package presetfs

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/clawcrew/clawcrew/core/preset"
	"github.com/clawcrew/clawcrew/spawnagent/internal/presetfile"
)

// Each of these holds for one tier.
const (
	maxFiles   = 10_000
	maxDepth   = 8
	maxEntries = 100_000
)

// place is a file or folder, by the path that led to it and by its path without links.
type place struct {
	path, real string
	// holds is what the nearest folder with a telling name says is in it.
	holds content
}

type content int

const (
	anything content = iota
	agents
	// others are slash commands and skills. Their files have headers as agents' do.
	others
)

// within gives what a subfolder holds. Directly in a folder of agents, "commands" is only a topic.
func (c content) within(name string) content {
	switch name = strings.ToLower(name); {
	case name == "agents" || name == "agent" || name == "subagents":
		return agents
	case c == agents:
		return anything
	case name == "commands" || name == "command" || name == "skills" || name == "skill":
		return others
	}
	return c
}

// contentOf goes by a folder's name and its parent's.
func contentOf(dir string) content {
	if parent := anything.within(filepath.Base(filepath.Dir(dir))); parent == agents {
		return parent.within(filepath.Base(dir))
	}
	return anything.within(filepath.Base(dir))
}

// walk lists the files under root that may be agents, each once however many links lead to
// it, and tells of what it could not look into. A root that is a file is listed alone.
func walk(root string) (paths []string, unread []preset.Problem) {
	resolved, err := filepath.EvalSymlinks(root)
	if _, absent := os.Lstat(root); errors.Is(absent, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, []preset.Problem{failure(root, err)}
	}
	if info, err := os.Stat(root); err == nil && !info.IsDir() {
		// A file that someone names may have any ending, but a skill or a command is still none.
		if presetfile.FormatOf(root) == presetfile.NoPreset && strings.EqualFold(filepath.Ext(root), ".md") ||
			contentOf(filepath.Dir(root)) == others {
			return nil, nil
		}
		return []string{root}, nil
	}
	if resolved, err = filepath.Abs(resolved); err != nil {
		return nil, []preset.Problem{failure(root, err)}
	}
	w := walker{seen: map[string]bool{resolved: true}}
	// Going level by level meets each folder by its shortest path.
	for depth, level := 0, []place{{root, resolved, contentOf(root)}}; len(level) > 0; depth++ {
		var next []place
		for _, dir := range level {
			if depth > maxDepth {
				w.unread = append(
					w.unread,
					failure(dir.path, fmt.Errorf("the folder is more than %d deep, which is the limit", maxDepth)),
				)
				continue
			}
			next = append(next, w.list(dir)...)
			if w.files > maxFiles || w.entries > maxEntries {
				return nil, []preset.Problem{
					failure(
						root,
						errors.New(
							"the folder is over the limit of 10,000 Markdown and TOML files, or of 100,000 entries",
						),
					),
				}
			}
		}
		level = next
	}
	return w.paths, w.unread
}

type walker struct {
	seen map[string]bool
	// files counts those in a format that is read.
	files, entries int
	paths          []string
	unread         []preset.Problem
}

// list notes a folder's files, and returns its new subfolders.
func (w *walker) list(dir place) (folders []place) {
	entries, err := os.ReadDir(dir.path)
	if err != nil {
		w.unread = append(w.unread, failure(dir.path, err))
	}
	w.entries += len(entries)
	has := func(name string) bool {
		return slices.ContainsFunc(entries, func(entry fs.DirEntry) bool { return entry.Name() == name })
	}
	switch isRoot := w.entries == len(entries); {
	case dir.holds == agents && has("agents"): // A collection that is itself named "agents".
		dir.holds = anything
	case dir.holds == anything && has("SKILL.md") && !isRoot:
		dir.holds = others
	}
	for _, entry := range entries {
		name, isDir := entry.Name(), entry.IsDir()
		// Editors and archivers leave hidden files beside the real ones.
		if isSkipped(name) || !isDir && (strings.HasPrefix(name, ".#") || strings.HasPrefix(name, "._")) {
			continue
		}
		found := place{
			filepath.Join(dir.path, name),
			dir.real + string(filepath.Separator) + name,
			dir.holds.within(name),
		}
		if entry.Type()&fs.ModeSymlink != 0 {
			if target, err := filepath.EvalSymlinks(found.real); err == nil {
				info, err := os.Stat(target)
				found.real, isDir = target, err == nil && info.IsDir()
			}
		}
		format := presetfile.FormatOf(name)
		if !isDir && (format == presetfile.NoPreset || dir.holds == others) || w.seen[found.real] {
			continue
		}
		w.seen[found.real] = true
		if isDir {
			folders = append(folders, found)
			continue
		}
		if w.paths = append(w.paths, found.path); format != presetfile.Unsupported {
			w.files++
		}
	}
	return folders
}

func isSkipped(folder string) bool { return folder == ".git" || folder == "node_modules" }
