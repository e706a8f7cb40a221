package presetfs

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/clawcrew/clawcrew/spawnagent/internal/presetfile"
)

// Root is the folder of one tier.
type Root struct {
	Tier, Dir string
	// Err says why Dir, which is then a glob, could not be expanded.
	Err error
}

// Places are what decides the tiers.
type Places struct {
	// PresetDirs may be relative to the workspace, start with ~, or be globs.
	PresetDirs           []string
	StateDir, PackageDir string
}

// Roots lists the tiers, highest first. A relative folder is looked for in each workspace in turn.
func (p Places) Roots(workspaces ...string) []Root {
	var roots []Root
	taken := map[string]bool{}
	add := func(tier, base, dir string) {
		if rest, ok := strings.CutPrefix(dir, "~/"); ok {
			base, _ = os.UserHomeDir()
			dir = rest
		}
		if filepath.IsAbs(dir) {
			base = ""
		} else if base == "" {
			return
		}
		for _, root := range expand(base, dir) {
			if root.Tier = tier; !taken[root.Dir] {
				roots, taken[root.Dir] = append(roots, root), true
			}
		}
	}
	for _, workspace := range workspaces {
		add("workspace", workspace, ".openclaw/subagents")
	}
	for i, dir := range p.PresetDirs {
		for _, workspace := range workspaces {
			add(fmt.Sprintf("presetDirs[%d]", i), workspace, dir)
		}
	}
	add("state", p.StateDir, "subagents")
	add("bundled", p.PackageDir, "subagents")
	return roots
}

// expand gives what a glob matches, in order of name. A path that is there, or
// that matches nothing, stands for itself.
func expand(base, dir string) (roots []Root) {
	whole := Root{Dir: filepath.Join(base, dir)}
	if !strings.ContainsAny(dir, "*?[{") {
		return []Root{whole}
	}
	if _, err := os.Lstat(whole.Dir); err == nil {
		return []Root{whole}
	}
	fixed, glob := doublestar.SplitPattern(filepath.ToSlash(filepath.Clean(dir)))
	base = filepath.Join(base, fixed)
	options := []doublestar.GlobOption{doublestar.WithFailOnIOErrors()}
	if strings.Contains(glob, "**") {
		options = append(options, doublestar.WithNoFollow()) // A link may lead in a circle.
	}
	matches, err := doublestar.Glob(os.DirFS(base), glob, options...)
	if whole.Err = err; len(matches) == 0 {
		return []Root{whole}
	}
	slices.Sort(matches)
	kept := map[string]bool{}
	for _, match := range matches {
		path := filepath.Join(base, match)
		if info, err := os.Stat(
			path,
		); err == nil && !info.IsDir() && presetfile.FormatOf(path) == presetfile.NoPreset ||
			passedOver(match, kept) {
			continue
		}
		roots, kept[match] = append(roots, Root{Dir: path}), true
	}
	return roots
}

// passedOver tells whether a match lies in an earlier one, or in a folder that is never read.
func passedOver(match string, kept map[string]bool) bool {
	names := strings.Split(match, "/")
	for i, name := range names {
		if isSkipped(name) || kept["."] || kept[strings.Join(names[:i], "/")] {
			return true
		}
	}
	return false
}
