package gitread

import (
	"bytes"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"
)

const (
	// maxBytes bounds one answer, and maxLine each of its lines.
	maxBytes = 15_000
	maxLine  = 500
)

// page is a writer that keeps some lines of an output, and then refuses more.
type page struct {
	skip int
	kept []byte
	// lines counts the whole lines so far, and column the bytes since.
	lines, column int
	full          bool
}

func (p *page) Write(data []byte) (int, error) {
	for part := range bytes.Lines(data) {
		if p.full = p.column == 0 && len(p.kept) >= maxBytes; p.full {
			return 0, errors.New("the page is full")
		}
		text, ends := bytes.CutSuffix(part, []byte("\n"))
		if p.lines >= p.skip {
			p.kept = append(p.kept, text[:min(len(text), max(maxLine-p.column, 0))]...)
			if left := p.column + len(text) - maxLine; ends && left > 0 {
				p.kept = fmt.Appendf(p.kept, " [and %d more bytes]", left)
			}
			p.kept = append(p.kept, part[len(text):]...)
		}
		if p.column += len(text); ends {
			p.lines, p.column = p.lines+1, 0
		}
	}
	return len(data), nil
}

// text is the page with a note on what was left out, or empty for an output with no lines.
func (p *page) text(empty string) string {
	text := strings.ToValidUTF8(string(p.kept), string(utf8.RuneError))
	switch {
	case p.full:
		return fmt.Sprintf(
			"%s[Lines %d to %d are shown, and the rest is left out. Narrow it with path or ref, or go on with offset %[3]d.]",
			text,
			p.skip+1,
			p.lines,
		)
	case text == "" && p.lines > 0:
		return fmt.Sprintf("[Nothing is left after offset %d. Lines in all: %d.]", p.skip, p.lines)
	case text == "":
		return empty
	}
	return strings.TrimSuffix(text, "\n")
}
