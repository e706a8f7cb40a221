// Package patch reads what git prints of a difference, for a page to show.
package patch

import (
	"bytes"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// File is one file's part of a patch.
type File struct {
	// From is the path that a renamed file had.
	Path, From     string
	Added, Removed int
	// Generated says that its name or its first lines show a tool to have written it.
	Generated bool
	// Lines are the first of them, and LeftOut counts the rest.
	Lines   []Line
	LeftOut int
}

// Line is a line of a patch. Its Kind is add, remove, same or note, and its
// Number is its place in the new file, or in the old one if it was removed.
// Its Text ends in a carriage return only where the file's lines do not all end alike.
type Line struct {
	Kind, Text string
	Number     int
}

// maxLine is the most bytes of one line that are ever held.
const maxLine = 1 << 20

// Parser reads a patch by git as it is written. It counts all of it, and keeps only so much of each file.
type Parser struct {
	// Limit gives the bytes of a file's lines to keep.
	Limit func(path string) int
	// Done is given each file, once that has been read.
	Done func(*File)

	partial []byte
	// The rest is about the file that is being read.
	file          *File
	header        string
	kept          int
	before, after int
	inHunk        bool
}

func (p *Parser) Write(text []byte) (int, error) {
	for piece := range bytes.Lines(text) {
		piece, whole := bytes.CutSuffix(piece, []byte("\n"))
		if p.partial = append(p.partial, piece[:min(len(piece), maxLine-len(p.partial))]...); whole {
			p.read(string(p.partial))
			p.partial = p.partial[:0]
		}
	}
	return len(text), nil
}

func (p *Parser) read(line string) {
	if names, ok := strings.CutPrefix(line, "diff --git "); ok {
		if p.inHunk = false; line != p.header { // A file that becomes a link has two parts.
			p.Flush()
			// The two names are alike, unless a "rename to" follows.
			p.file = &File{Path: strings.TrimPrefix(unquote(strings.TrimPrefix(names[len(names)/2:], " ")), "b/")}
			p.header, p.kept = line, 0
		}
		return
	} else if p.file == nil {
		return
	}
	f, shown := p.file, Line{Kind: "note", Text: line}
	starts := func(prefix string) bool { return strings.HasPrefix(line, prefix) }
	switch {
	case starts("@@ -"):
		p.before, p.after, p.inHunk = numberAfter(line, " -"), numberAfter(line, " +"), true
	case !p.inHunk && (starts("index ") || starts("--- ") || starts("+++ ") || starts("similarity index ")):
		return
	case starts("rename from "):
		f.From = unquote(strings.TrimPrefix(line, "rename from "))
		return
	case starts("rename to "):
		f.Path = unquote(strings.TrimPrefix(line, "rename to "))
		return
	case starts("+"):
		shown.Kind, shown.Number = "add", p.after
		f.Added, p.after = f.Added+1, p.after+1
	case starts("-"):
		shown.Kind, shown.Number = "remove", p.before
		f.Removed, p.before = f.Removed+1, p.before+1
	case starts(" "), line == "":
		shown.Kind, shown.Number = "same", p.after
		p.before, p.after = p.before+1, p.after+1
	}
	f.Generated = f.Generated || shown.saysGenerated()
	if p.kept += len(line) + 1; f.LeftOut > 0 || p.kept > p.Limit(f.Path) {
		f.LeftOut++
	} else {
		shown.Text = strings.ToValidUTF8(shown.Text, "\uFFFD")
		f.Lines = append(f.Lines, shown)
	}
}

// Flush ends the file that is being read. Call it when the whole patch has been written.
func (p *Parser) Flush() {
	f := p.file
	if f == nil {
		return
	}
	f.Generated = f.Generated || generatedName.MatchString(f.Path)
	endsInLF := func(l Line) bool { return l.Kind != "note" && !strings.HasSuffix(l.Text, "\r") }
	// The lines that are left out may end otherwise, so then no return is taken for granted.
	if f.LeftOut == 0 && !slices.ContainsFunc(f.Lines, endsInLF) {
		for i := range f.Lines {
			f.Lines[i].Text = strings.TrimSuffix(f.Lines[i].Text, "\r")
		}
	}
	p.file = nil
	p.Done(f)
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
