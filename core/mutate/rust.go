package mutate

import (
	"regexp"
	"strings"
)

var rust = language{
	comment:    rustComment,
	literal:    rustLiteral,
	skipsBlock: regexp.MustCompile(`^(pub(\(.*?\))? )?(use|extern crate|type|struct|enum) |^#!?\[|^macro_rules!`),
	skipsItem:  regexp.MustCompile(`^#\[(cfg\((all\(|any\()?test\b|(\w+::)*(test|rstest|bench)\b)`),
	skipsLine:  regexp.MustCompile(`\+ ('\w|\??[A-Z][a-z])`), // These join the bounds of a type.
	condition:  rustCondition,
	negation:   "!(%s)",
	words:      booleans("true", "false"),
	canDrop:    func(l line) bool { return l.within == '{' && endsIn(l.code, ";") && isSimpleStatement(l) },
}

var rustIf = firstGroup(`^(?:\} else )?if ([^{]+) \{`)

func rustCondition(code string) []int {
	if strings.Contains(code, "let ") { // A pattern cannot be negated.
		return nil
	}
	return rustIf(code)
}

// rustComment differs from slashComment in that block comments nest.
func rustComment(source string, at int) int {
	rest := source[at:]
	if !strings.HasPrefix(rest, "/*") {
		return slashComment(source, at)
	}
	depth := 0
	for i := 0; i+1 < len(rest); i++ {
		switch rest[i : i+2] {
		case "/*":
			depth++
			i++
		case "*/":
			depth--
			i++
		}
		if depth == 0 {
			return i + 1
		}
	}
	return len(rest)
}

var (
	rustRawString = regexp.MustCompile(`^r(#*)"`)
	// rustCharacter does not match a lifetime, which has only one quote.
	rustCharacter = regexp.MustCompile(`^'(\\.[^'\n]{0,8}|[^'\\\n])'`)
)

func rustLiteral(source string, at int) int {
	rest := source[at:]
	switch rest[0] {
	case '"':
		return escapedThrough(rest, 1, `"`)
	case '\'':
		return len(rustCharacter.FindString(rest))
	case 'r':
		if found := rustRawString.FindStringSubmatch(rest); found != nil {
			return through(rest, len(found[0]), `"`+found[1])
		}
	}
	return 0
}
