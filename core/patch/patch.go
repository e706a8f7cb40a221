// Package patch reads what git prints of a difference, for a page to show.
package patch

import (
	"fmt"
	"strconv"
	"strings"
)

// File is one file's part of a patch.
type File struct {
	Path           string
	Added, Removed int
	Lines          []Line
}

// Line is a line of a patch. Its Kind is add, remove, same or note, and its
// Number is its place in the new file, or in the old one if it was removed.
type Line struct {
	Kind, Text string
	Number     int
}

// Parse reads a patch by git, which may be cut short after any line.
func Parse(patch string) (files []File) {
	var before, after int
	inHunk := false
	for line := range strings.Lines(patch) {
		line = strings.TrimSuffix(line, "\n")
		if names, ok := strings.CutPrefix(line, "diff --git "); ok {
			// The two names are alike, unless a "rename to" follows.
			files, inHunk = append(files, File{Path: strings.TrimPrefix(unquote(strings.TrimPrefix(names[len(names)/2:], " ")), "b/")}), false
			continue
		} else if files == nil {
			continue
		}
		f, shown := &files[len(files)-1], Line{Kind: "note", Text: line}
		starts := func(prefix string) bool { return strings.HasPrefix(line, prefix) }
		switch {
		case starts("@@ -"):
			before, after, inHunk = numberAfter(line, " -"), numberAfter(line, " +"), true
		case !inHunk && (starts("index ") || starts("--- ") || starts("+++ ")):
			continue
		case starts("rename to "):
			f.Path = unquote(strings.TrimPrefix(line, "rename to "))
		case starts("+"):
			shown.Kind, shown.Number = "add", after
			f.Added, after = f.Added+1, after+1
		case starts("-"):
			shown.Kind, shown.Number = "remove", before
			f.Removed, before = f.Removed+1, before+1
		case starts(" "), line == "":
			shown.Kind, shown.Number = "same", after
			before, after = before+1, after+1
		}
		f.Lines = append(f.Lines, shown)
	}
	return files
}

func numberAfter(line, mark string) (n int) {
	_, rest, _ := strings.Cut(line, mark)
	_, _ = fmt.Sscanf(rest, "%d", &n) // Without one, the lines go unnumbered.
	return n
}

func unquote(name string) string {
	if plain, err := strconv.Unquote(name); err == nil && name[0] == '"' {
		return plain
	}
	return name
}
