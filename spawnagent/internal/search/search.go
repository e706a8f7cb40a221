// Package search finds files by name and lines by regular expression under one
// folder. It opens nothing outside that folder but the ignore files of its repository.
package search

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/bmatcuk/doublestar/v4"
)

// Query is the parameters of workspace_search.
type Query struct {
	Pattern    string `json:"pattern,omitempty" max:"2000" jsonschema:"A regular expression (RE2) to find within a line. Leave it out to list files."`
	Glob       string `json:"glob,omitempty" max:"200" jsonschema:"Only files that fit this pattern, such as *.go or src/**/*.{ts,tsx}. With no slash it fits a file's name at any depth."`
	Path       string `json:"path,omitempty" jsonschema:"A folder or a file to search in. By default the whole working folder."`
	IgnoreCase bool   `json:"ignoreCase,omitempty" jsonschema:"Match pattern in any letter case."`
	Limit      int    `json:"limit,omitempty" min:"1" max:"500" default:"100" jsonschema:"How many results to return."`
	Offset     int    `json:"offset,omitempty" min:"0" jsonschema:"How many results to skip."`
}

// maxDepth bounds the folders that are open at once.
const maxDepth = 100

// Run searches the folder. The query's Path must be clean, relative and with
// slashes. When ctx ends, the answer has what was found until then, and says so.
func Run(ctx context.Context, folder string, query Query) (string, error) {
	s := &searcher{ctx: ctx, glob: strings.TrimPrefix(query.Glob, "./"), report: report{query: query}}
	if !doublestar.ValidatePattern(s.glob) || strings.Count(s.glob, "{") > 4 {
		return "", fmt.Errorf("glob %q is not a file pattern; close each [ and {, and use at most four {", query.Glob)
	}
	var err error
	if query.Pattern != "" {
		if s.lines, err = newMatcher(query.Pattern, query.IgnoreCase); err != nil {
			return "", err
		}
	}
	root, err := os.OpenRoot(folder)
	if err != nil {
		return "", err
	}
	defer root.Close()
	s.start = cmp.Or(query.Path, ".")
	info, err := root.Stat(s.start)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return "", fmt.Errorf(
			"there is no %q in the working folder; to find files by a pattern, pass it as glob",
			s.start,
		)
	case err != nil:
		return "", err
	case info.IsDir():
		s.folder(root, s.start, s.start, rulesAbove(root, s.start))
	case info.Mode().IsRegular():
		s.file(root, s.start, s.start)
	default:
		return "", fmt.Errorf("%q is neither a file nor a folder", s.start)
	}
	return s.text(ctx.Err() != nil), nil
}

type searcher struct {
	report
	ctx         context.Context
	start, glob string
	// lines is nil when files are only listed.
	lines *matcher
}

// folder searches the folder that parent knows by name, and the reader as shown.
func (s *searcher) folder(parent *os.Root, name, shown string, ignored rules) {
	dir, err := parent.OpenRoot(name)
	if err != nil {
		s.unreadable++
		return
	}
	defer dir.Close()
	entries, err := list(dir)
	if err != nil || strings.Count(shown, "/") > maxDepth {
		s.unreadable++
		return
	}
	if slices.ContainsFunc(entries, func(entry fs.DirEntry) bool { return entry.Name() == ignoreFile }) {
		ignored = ignored.with(readRules(dir, ignoreFile), shown)
	}
	for _, entry := range entries {
		child := path.Join(shown, entry.Name())
		switch {
		case s.ctx.Err() != nil:
			return
		case entry.Name() == ".git":
		case ignored.match(child, entry.IsDir()):
			s.ignored++
		case entry.IsDir():
			s.folder(dir, entry.Name(), child, ignored)
		case entry.Type().IsRegular() && s.fits(child): // What a link leads to is found by its own name, or is outside.
			s.file(dir, entry.Name(), child)
		}
	}
}

// list gives a folder's entries in order. It opens the folder by its path, as an
// os.Root asks for each entry's type in a call of its own. The names are opened through dir.
func list(dir *os.Root) ([]fs.DirEntry, error) { return os.ReadDir(filepath.Clean(dir.Name())) }

// fits takes a glob with a slash to start at the working folder, or at the query's path.
func (s *searcher) fits(file string) bool {
	if !strings.Contains(s.glob, "/") {
		return s.glob == "" || doublestar.MatchUnvalidated(s.glob, path.Base(file))
	}
	return doublestar.MatchUnvalidated(s.glob, file) ||
		doublestar.MatchUnvalidated(s.glob, strings.TrimPrefix(file, s.start+"/"))
}

func (s *searcher) file(dir *os.Root, name, shown string) {
	s.searched++
	if s.lines == nil {
		s.add(shown, 0, nil, 0)
		return
	}
	file, err := open(dir, name)
	if err == nil {
		defer file.Close()
		err = s.lines.scan(s.ctx, file, func(number int, line []byte, at int) { s.add(shown, number, line, at) })
	}
	if errors.Is(err, errBinary) {
		s.binary++
	} else if err != nil {
		s.unreadable++
	}
}

// open does not block on a pipe that has just taken a file's place.
func open(dir *os.Root, name string) (*os.File, error) {
	return dir.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
}
