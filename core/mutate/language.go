package mutate

import (
	"path"
	"regexp"
	"strings"

	"github.com/clawcrew/clawcrew/core/changeset"
)

// language holds the rules of one family of languages. Its patterns match a line's code.
type language struct {
	// comment and literal return the length of the comment, or the string, that starts at an offset, or 0.
	comment, literal func(source string, at int) int
	// skipsBlock matches a line that is left alone together with all that its brackets hold, such as an import.
	skipsBlock *regexp.Regexp
	// skipsItem, if set, matches an attribute that makes the next item a test.
	skipsItem *regexp.Regexp
	// skipsLine, if set, matches a line that is left alone by itself.
	skipsLine *regexp.Regexp
	// condition returns where the condition of the line's if statement starts and ends, or nil.
	condition func(code string) []int
	// negation is a format that negates a condition.
	negation string
	// words are the swaps that are not of symbols. The first group of each pattern is replaced.
	words []wordSwap
	// canDrop reports whether a line is a whole statement that declares nothing.
	canDrop func(line) bool
	// emptyStatement stands in the place of one that is dropped.
	emptyStatement string
}

func languageOf(file string) *language {
	switch path.Ext(file) {
	case ".go":
		return &golang
	case ".py":
		return &python
	case ".rs":
		return &rust
	case ".js", ".mjs", ".cjs", ".jsx", ".ts", ".mts", ".cts", ".tsx":
		return &javascript
	}
	return nil
}

var (
	// notTheProduct matches code that is vendored, built or generated, or that tests are not meant to cover.
	notTheProduct = regexp.MustCompile(
		`(^|/)(vendor|_vendor|vendored|third[_-]party|node_modules|site-packages|dist|generated|__generated__)/|` +
			`(^|/)(__mocks__|fixtures|__fixtures__|examples?|benches)/|` +
			`[._](min|bundle|pb|pb2|pb2_grpc|gen|generated)\.\w+$|\.d\.[cm]?ts$`,
	)
	generatedMark = regexp.MustCompile(
		`(?im)^\s*(//|#|/?\*|""").*(@generated|do not edit|auto-?generated|automatically generated)`,
	)
	// goGenerated is Go's own mark, which may come after a licence of any length.
	goGenerated = regexp.MustCompile(`(?m)^// Code generated .* DO NOT EDIT\.\r?$`)
)

// IsCode reports whether a file's path is that of the project's own code, in a language that has rules.
func IsCode(file string) bool {
	if languageOf(file) == nil || notTheProduct.MatchString(file) {
		return false
	}
	return !changeset.IsTest(file) && changeset.Protected(file) == ""
}

func isGenerated(source string) bool {
	const heading = 2000
	return generatedMark.MatchString(source[:min(len(source), heading)]) || goGenerated.MatchString(source)
}

// line is one line of a file, without the space around it.
type line struct {
	text string
	// code is text with spaces in place of its comments and quotes in place of its strings, and no space at its end.
	code string
	// before and after are the code of the nearest lines that have any.
	before, after string
	// within is the innermost bracket that is open at its start, or 0.
	within byte
	// balanced says that it closes just the brackets that it opens.
	balanced bool
	indented bool
	skipped  bool
}

// mask returns a source of the same length and lines, in which comments are spaces and strings are all quotes.
func (lang *language) mask(source string) string {
	masked := []byte(source)
	for at := 0; at < len(source); {
		filler := byte(' ')
		length := lang.comment(source, at)
		if length == 0 {
			filler = '"'
			length = lang.literal(source, at)
		}
		for i := at; i < at+length; i++ {
			if masked[i] != '\n' {
				masked[i] = filler
			}
		}
		at += max(length, 1)
	}
	return string(masked)
}

// read splits a source into lines, and works out what surrounds each.
func (lang *language) read(source string) []line {
	masked := strings.Split(lang.mask(source), "\n")
	lines := make([]line, len(masked))
	var open brackets
	skip := skipping{lang: lang}
	for i, whole := range strings.Split(source, "\n") {
		l := &lines[i]
		l.text = trimLine(whole)
		indent := strings.Index(whole, l.text)
		l.code = strings.TrimRight(masked[i][indent:indent+len(l.text)], " \t")
		l.indented = indent > 0
		l.within = open.innermost()
		depth := len(open)
		lowest := open.follow(l.code)
		l.balanced = lowest == depth && len(open) == depth
		l.skipped = skip.covers(strings.TrimSpace(l.code), depth, len(open))
	}
	linkNeighbours(lines)
	return lines
}

func linkNeighbours(lines []line) {
	previous := &line{}
	for i := range lines {
		l := &lines[i]
		if l.code != "" {
			l.before = previous.code
			previous.after = l.code
			previous = l
		}
	}
}

// brackets are those that are open, the outermost first.
type brackets []byte

func (b *brackets) innermost() byte {
	if len(*b) == 0 {
		return 0
	}
	return (*b)[len(*b)-1]
}

// follow opens and closes the brackets of some code, and returns the fewest that were open on the way.
func (b *brackets) follow(code string) (lowest int) {
	lowest = len(*b)
	for _, c := range []byte(code) {
		switch c {
		case '(', '[', '{':
			*b = append(*b, c)
		case ')', ']', '}':
			*b = (*b)[:max(len(*b)-1, 0)]
			lowest = min(lowest, len(*b))
		}
	}
	return lowest
}

// skipping follows the blocks of a file that get no faults.
type skipping struct {
	lang            *language
	inBlock, inItem bool
	// depth is how many brackets were open where the block or the item began.
	depth int
}

// covers takes each line in turn, with the number of brackets that are open before and after it.
func (s *skipping) covers(code string, before, after int) bool {
	if !s.inBlock && !s.inItem {
		s.depth = before
		s.inItem = matches(s.lang.skipsItem, code)
		s.inBlock = !s.inItem && matches(s.lang.skipsBlock, code)
	}
	if !s.inBlock && !s.inItem {
		return matches(s.lang.skipsLine, code)
	}
	if after <= s.depth {
		s.inBlock = false
		s.inItem = s.inItem && !endsIn(code, ";}")
	}
	return true
}

func matches(pattern *regexp.Regexp, code string) bool {
	return pattern != nil && pattern.MatchString(code)
}

// endsIn reports whether the last byte of some code is one of those in a set.
func endsIn(code, set string) bool {
	return code != "" && strings.IndexByte(set, code[len(code)-1]) >= 0
}
