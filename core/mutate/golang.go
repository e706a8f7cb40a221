package mutate

import "regexp"

var golang = language{
	comment:    slashComment,
	literal:    goLiteral,
	skipsBlock: regexp.MustCompile(`^(package|import|type)\b|\binterface \{$`),
	condition:  firstGroup(`^(?:\} else )?if (?:.*; )?([^;]+) \{$`),
	negation:   "!(%s)",
	words:      booleans("true", "false"),
	canDrop:    func(l line) bool { return l.within == '{' && isSimpleStatement(l) },
}

func goLiteral(source string, at int) int {
	switch source[at] {
	case '"', '\'':
		return shortString(source[at:])
	case '`':
		return through(source[at:], 1, "`")
	}
	return 0
}
