package search

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
	"unicode/utf8"
)

// chunk is how much of a file is held at once. A longer line is searched in pieces.
const chunk = 256 << 10

var errBinary = errors.New("the file is binary")

// matcher finds the lines that match a pattern. Go's regular expressions are
// slow, so it first looks for text that every match holds, and then asks a prefilter.
type matcher struct {
	pattern   *regexp.Regexp
	prefilter *prefilter
	// needles are texts of which every match holds one. They are nil if there are none such.
	needles [][]byte
	// fold says that the needles are in lower case, for a copy of the text that is too.
	fold            bool
	buffer, lowered []byte
	// next holds where each needle was last found in the chunk at hand. It is empty when every line must be tried.
	next []int
}

func newMatcher(pattern string, ignoreCase bool) (*matcher, error) {
	tree, err := syntax.Parse(pattern, syntax.Perl)
	if err != nil {
		return nil, fmt.Errorf(
			"pattern is not a regular expression (%w). Put a backslash before each of ( ) [ { . * + ? that stands for itself; "+
				"there is no look-around or back-reference. To find files by name, pass glob instead",
			err,
		)
	}
	if ignoreCase {
		return newMatcher("(?i)"+pattern, false)
	}
	m := &matcher{buffer: make([]byte, chunk)}
	for _, needle := range m.required(tree) {
		if m.fold {
			needle = string(lower(nil, []byte(needle)))
		}
		m.needles = append(m.needles, []byte(needle))
	}
	if m.prefilter, err = newPrefilter(tree); err != nil {
		return nil, err
	}
	m.pattern, err = regexp.Compile(pattern)
	return m, err
}

// required gives texts of which every match of a tree holds one, or nil.
func (m *matcher) required(tree *syntax.Regexp) (needles []string) {
	switch tree.Op {
	case syntax.OpLiteral:
		folds := tree.Flags&syntax.FoldCase != 0
		m.fold = m.fold || folds
		// The replacement character also matches bytes that are not UTF-8, and only ASCII is lowered.
		for part := range strings.FieldsFuncSeq(string(tree.Rune), func(r rune) bool { return r == utf8.RuneError || folds && r >= utf8.RuneSelf }) {
			needles = rarer(needles, []string{part})
		}
	case syntax.OpCapture, syntax.OpPlus, syntax.OpConcat, syntax.OpRepeat:
		if tree.Op == syntax.OpRepeat && tree.Min == 0 {
			return nil
		}
		for _, sub := range tree.Sub {
			needles = rarer(needles, m.required(sub))
		}
	case syntax.OpAlternate:
		for _, sub := range tree.Sub {
			own := m.required(sub)
			if own == nil {
				return nil
			}
			needles = append(needles, own...)
		}
	}
	return needles
}

// rarer picks the set whose shortest text is the longer.
func rarer(a, b []string) []string {
	shortest := func(set []string) int {
		return len(slices.MinFunc(set, func(x, y string) int { return len(x) - len(y) }))
	}
	if a == nil || b != nil && shortest(b) > shortest(a) {
		return b
	}
	return a
}

// lower copies text with its ASCII letters in lower case, so that no byte moves.
func lower(into, text []byte) []byte {
	into = append(into[:0], text...)
	for i, char := range into {
		if char-'A' <= 'Z'-'A' {
			into[i] = char + 'a' - 'A'
		}
	}
	return into
}

// scan calls found with each matching line, its number, and where its match starts.
func (m *matcher) scan(ctx context.Context, file io.Reader, found func(number int, line []byte, at int)) error {
	for number, held, first := 1, 0, true; ctx.Err() == nil; first = false {
		n, err := io.ReadFull(file, m.buffer[held:])
		text, last := m.buffer[:held+n], errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF)
		switch {
		case err != nil && !last:
			return err
		case bytes.IndexByte(text, 0) >= 0:
			return errBinary
		case first:
			text = bytes.TrimPrefix(text, []byte("\ufeff"))
		}
		whole := len(text)
		if end := bytes.LastIndexByte(text, '\n'); !last && end >= 0 {
			whole = end + 1
		}
		m.search(text[:whole], number, found)
		if last {
			break
		}
		number += bytes.Count(text[:whole], newline)
		held = copy(m.buffer, text[whole:])
	}
	return nil
}

var newline = []byte("\n")

// search takes whole lines, the first of which has that number.
func (m *matcher) search(text []byte, number int, found func(number int, line []byte, at int)) {
	haystack := text
	if m.fold && m.needles != nil {
		m.lowered = lower(m.lowered, text)
		haystack = m.lowered
	}
	m.next = m.next[:0]
	// The long s and the Kelvin sign are the only other cases of ASCII letters.
	if !m.fold || !bytes.Contains(text, []byte("\u017f")) && !bytes.Contains(text, []byte("\u212a")) {
		for range m.needles {
			m.next = append(m.next, -1)
		}
	}
	for from, counted := 0, 0; ; {
		candidate := m.candidate(haystack, from)
		if candidate >= len(text) {
			return
		}
		start := bytes.LastIndexByte(text[:candidate], '\n') + 1
		line, _, _ := bytes.Cut(text[start:], newline)
		from = start + len(line) + 1
		if line = bytes.TrimSuffix(line, []byte("\r")); m.prefilter.mayMatch(line) && m.pattern.Match(line) {
			number, counted = number+bytes.Count(text[counted:start], newline), start
			at := 0
			if len(line) > maxLine {
				at = m.pattern.FindIndex(line)[0]
			}
			found(number, line, at)
		}
	}
}

// candidate gives the next place that a match may be at, or one past the text.
func (m *matcher) candidate(text []byte, from int) int {
	if len(m.next) == 0 || from >= len(text) {
		return from
	}
	for i, needle := range m.needles {
		if m.next[i] >= from {
			continue
		}
		m.next[i] = len(text)
		if at := bytes.Index(text[from:], needle); at >= 0 {
			m.next[i] = from + at
		}
	}
	return slices.Min(m.next)
}
