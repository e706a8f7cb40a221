package mutate

import (
	"regexp"
	"strings"
)

var python = language{
	comment: pythonComment,
	literal: pythonLiteral,
	skipsBlock: regexp.MustCompile(
		`^(import |from \S+ import\b|@|__all__\b|if __name__ ==|if (typing\.)?TYPE_CHECKING\b)`,
	),
	condition: firstGroup(`^(?:el)?if (.+):$`),
	negation:  "not (%s)",
	words: append(
		booleans("True", "False"),
		swapWord(` (and) `, "or"),
		swapWord(` (or) `, "and"),
		swapWord(` (is not) `, "is"),
		swapWord(` (is) None\b`, "is not"),
		swapWord(` (not in) `, "in"),
	),
	canDrop:        func(l line) bool { return l.indented && l.within == 0 && isSimpleStatement(l) },
	emptyStatement: "pass",
}

func pythonComment(source string, at int) int {
	if source[at] != '#' {
		return 0
	}
	return through(source[at:], 1, "\n")
}

func pythonLiteral(source string, at int) int {
	rest := source[at:]
	switch {
	case strings.HasPrefix(rest, `"""`), strings.HasPrefix(rest, `'''`):
		return escapedThrough(rest, 3, rest[:3])
	case rest[0] == '"', rest[0] == '\'':
		return shortString(rest)
	}
	return 0
}
