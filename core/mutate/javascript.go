package mutate

import (
	"regexp"
	"strings"
)

// javascript covers TypeScript too. Types get no faults, since no test could notice one there.
var javascript = language{
	comment: slashComment,
	literal: javascriptLiteral,
	skipsBlock: regexp.MustCompile(
		`^import\b[^(.]|^export (type )?[*{]|\brequire\("+\)[\w.]*;?$|^#!|^@|import\.meta\.vitest|` +
			`^(export )?(default )?(type|interface|declare) \w`,
	),
	// A line with a tag, or with nothing but words, may be the text of a page.
	skipsLine: regexp.MustCompile(`</|/>|^<|^\w+ \w+ \w+ [^=(;]*$`),
	condition: javascriptCondition,
	negation:  "!(%s)",
	words:     booleans("true", "false"),
	canDrop:   javascriptCanDrop,
}

var (
	javascriptIf = regexp.MustCompile(`^(\} )?(else )?if ?\(`)
	// awaitsBody matches a line whose next statement is its body, with no braces around that.
	awaitsBody = regexp.MustCompile(`^(\} )?(if|else|for|while|do)\b(.*\))?$|^\)$`)
)

func javascriptCondition(code string) []int {
	start := len(javascriptIf.FindString(code))
	if start == 0 {
		return nil
	}
	open := brackets{'('}
	for end := start; end < len(code); end++ {
		if open.follow(code[end:end+1]) == 0 {
			return []int{start, end}
		}
	}
	return nil
}

func javascriptCanDrop(l line) bool {
	isMethod := endsIn(l.code, "}") || strings.Contains(l.code, "): ")
	isLastValue := endsIn(l.before, ":") && !endsIn(l.code, ";")
	if l.within != '{' || isMethod || isLastValue || awaitsBody.MatchString(l.before) {
		return false
	}
	return isSimpleStatement(l)
}

var (
	regexpLiteral = regexp.MustCompile(`^/(\\.|\[(\\.|[^\]\\\n])*\]|[^/\\\[\n])+/`)
	// expectsOperand matches the code after which a slash starts a regular expression, and does not divide.
	expectsOperand = regexp.MustCompile(`(^|[(,=:\[!&|?{;>]|\b(return|typeof|case))$`)
)

func javascriptLiteral(source string, at int) int {
	rest := source[at:]
	switch rest[0] {
	case '"', '\'':
		return shortString(rest)
	case '`':
		return template(rest)
	case '/':
		before := strings.TrimRight(source[:at], " \t\r\n")
		if expectsOperand.MatchString(before[max(len(before)-8, 0):]) {
			return len(regexpLiteral.FindString(rest[:min(len(rest), maxLine)]))
		}
	}
	return 0
}

// template measures a template literal, with the expressions and other templates inside it.
func template(rest string) int {
	open := brackets{'`'}
	for i := 1; i < len(rest); i++ {
		inText := open.innermost() == '`'
		switch c := rest[i]; {
		case c == '\\':
			i++
		case inText && c == '`', !inText && c == '}':
			open = open[:len(open)-1]
		case inText && strings.HasPrefix(rest[i:], "${"):
			open = append(open, '{')
			i++
		case !inText && (c == '`' || c == '{'):
			open = append(open, c)
		case !inText && (c == '"' || c == '\''):
			i += shortString(rest[i:]) - 1
		}
		if len(open) == 0 {
			return i + 1
		}
	}
	return len(rest)
}
