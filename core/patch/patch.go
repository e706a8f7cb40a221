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
	// Generated is true if its name or its first lines show that a tool wrote it.
	Generated bool
	// Lines are the first of the patch's lines for this file, and LeftOut counts the rest.
	Lines   []Line
	LeftOut int
}

// Kind says what a line of a patch is. Pages use it as a CSS class.
type Kind string

// The kinds of line.
const (
	Add    Kind = "add"
	Remove Kind = "remove"
	Same   Kind = "same"
	// Note is what git itself says, such as a hunk's header or a change of mode.
	Note Kind = "note"
)

// Line is a line of a patch.
type Line struct {
	Kind Kind
	// Text ends in a carriage return only where the file's lines do not all end alike.
	Text string
	// Number is its place in the new file, or in the old one if it was removed.
	Number int
}

// maxLine is the most bytes of one line that are ever held.
const maxLine = 1 << 20

// Parser reads a patch by git as it is written. It counts all of it, and keeps only so much of each file.
type Parser struct {
	// Limit gives the bytes of a file's lines to keep.
	Limit func(path string) int
	// Done is given each file, once that has been read.
	Done func(*File)

	// partial is the start of a line whose end has not been written yet.
	partial []byte

	// The rest is about the file that is being read.
	file   *File
	header string
	// size counts the bytes of its lines so far, kept or not.
	size int
	// oldNumber and newNumber are those of the next line, on each side.
	oldNumber, newNumber int
	inHunk               bool
}

func (p *Parser) Write(data []byte) (int, error) {
	for piece := range bytes.Lines(data) {
		piece, endsLine := bytes.CutSuffix(piece, []byte("\n"))
		room := maxLine - len(p.partial)
		p.partial = append(p.partial, piece[:min(len(piece), room)]...)
		if endsLine {
			p.read(string(p.partial))
			p.partial = p.partial[:0]
		}
	}
	return len(data), nil
}

const headerPrefix = "diff --git "

func (p *Parser) read(line string) {
	switch {
	case strings.HasPrefix(line, headerPrefix):
		p.beginFile(line)
	case p.file == nil:
	case !p.inHunk && saysNothing(line):
	case strings.HasPrefix(line, "rename from "):
		p.file.From = unquote(strings.TrimPrefix(line, "rename from "))
	case strings.HasPrefix(line, "rename to "):
		p.file.Path = unquote(strings.TrimPrefix(line, "rename to "))
	default:
		p.keep(p.count(line))
	}
}

func (p *Parser) beginFile(header string) {
	p.inHunk = false
	if header == p.header {
		return // A file that becomes a link has two parts.
	}
	p.Flush()
	// The two names are alike, so the second starts in the middle. If they are not, a "rename to" follows.
	names := strings.TrimPrefix(header, headerPrefix)
	second := strings.TrimPrefix(names[len(names)/2:], " ")
	p.file = &File{Path: strings.TrimPrefix(unquote(second), "b/")}
	p.header = header
	p.size = 0
}

// saysNothing reports whether a line before a file's first hunk is of no use to a reader.
func saysNothing(line string) bool {
	prefixes := []string{"index ", "--- ", "+++ ", "similarity index "}
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(line, prefix) })
}

// count gives a line its kind and its number, and adds it to the file's totals.
func (p *Parser) count(text string) Line {
	line := Line{Kind: Note, Text: text}
	switch {
	case strings.HasPrefix(text, "@@ -"):
		p.oldNumber = numberAfter(text, " -")
		p.newNumber = numberAfter(text, " +")
		p.inHunk = true
	case strings.HasPrefix(text, "+"):
		line = Line{Kind: Add, Text: text, Number: p.newNumber}
		p.file.Added++
		p.newNumber++
	case strings.HasPrefix(text, "-"):
		line = Line{Kind: Remove, Text: text, Number: p.oldNumber}
		p.file.Removed++
		p.oldNumber++
	case strings.HasPrefix(text, " "), text == "":
		line = Line{Kind: Same, Text: text, Number: p.newNumber}
		p.oldNumber++
		p.newNumber++
	}
	return line
}

// keep adds a line to the file, or counts it as left out once the file is over its limit.
func (p *Parser) keep(line Line) {
	f := p.file
	f.Generated = f.Generated || line.saysGenerated()
	p.size += len(line.Text) + 1
	if f.LeftOut > 0 || p.size > p.Limit(f.Path) {
		f.LeftOut++
		return
	}
	line.Text = strings.ToValidUTF8(line.Text, "\uFFFD")
	f.Lines = append(f.Lines, line)
}

// Flush ends the file that is being read. Call it when the whole patch has been written.
func (p *Parser) Flush() {
	f := p.file
	if f == nil {
		return
	}
	f.Generated = f.Generated || generatedName.MatchString(f.Path)
	endsInLF := func(l Line) bool { return l.Kind != Note && !strings.HasSuffix(l.Text, "\r") }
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
