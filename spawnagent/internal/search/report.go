package search

import (
	"fmt"
	"strings"
	"unicode/utf8"
)

const (
	// maxBytes bounds the results of one answer, and maxLine each of them.
	maxBytes = 15_000
	maxLine  = 240
)

// report gathers one page of results, and counts the rest.
type report struct {
	query                                 Query
	page                                  strings.Builder
	found, shown                          int
	searched, ignored, binary, unreadable int
}

// add notes a file, or its line of that number, whose match starts at that byte.
func (r *report) add(file string, number int, line []byte, at int) {
	if r.found++; r.found <= r.query.Offset || r.shown == r.query.Limit || r.page.Len() > maxBytes {
		return
	}
	r.shown++
	if number == 0 {
		fmt.Fprintln(&r.page, file)
	} else {
		fmt.Fprintf(&r.page, "%s:%d: %s\n", file, number, excerpt(line, at))
	}
}

// excerpt keeps the part of a long line that has the match.
func excerpt(line []byte, at int) string {
	if len(line) <= maxLine {
		return strings.ToValidUTF8(string(line), string(utf8.RuneError))
	}
	from := min(max(at-maxLine/4, 0), len(line)-maxLine)
	text := strings.ToValidUTF8(string(line[from:from+maxLine]), "")
	if from > 0 {
		text = "…" + text
	}
	if from+maxLine < len(line) {
		text += "…"
	}
	return text
}

func (r *report) text(cutShort bool) string {
	note := func(format string, args ...any) { fmt.Fprintf(&r.page, "["+format+"]\n", args...) }
	switch next := r.query.Offset + r.shown; {
	case r.found == 0 && r.query.Pattern == "":
		note("No file fits.")
	case r.found == 0:
		note("No line matches. Files searched: %d.", r.searched-r.binary)
	case r.shown == 0:
		note("Nothing is left after offset %d. Results in all: %d.", r.query.Offset, r.found)
	case next < r.found:
		note(
			"Results %d to %d of %d. Narrow the search with path, glob or a closer pattern, or go on with offset %d.",
			r.query.Offset+1,
			next,
			r.found,
			next,
		)
	}
	if r.found == 0 && r.ignored > 0 {
		note("Files and folders left out by .gitignore: %d. Pass one as path to search it.", r.ignored)
	}
	if r.found == 0 && r.binary > 0 {
		note("Binary files left out: %d.", r.binary)
	}
	if r.unreadable > 0 {
		note("Files and folders that could not be read: %d.", r.unreadable)
	}
	if cutShort {
		note("The search ran out of time, so there may be more. Narrow it with path or glob.")
	}
	return strings.TrimSuffix(r.page.String(), "\n")
}
