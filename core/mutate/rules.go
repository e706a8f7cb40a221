package mutate

import (
	"fmt"
	"regexp"
	"strings"
)

// maxLine is the longest line that gets a fault. Longer ones are seldom written by hand, and cannot be shown.
const maxLine = 200

// logging matches a statement that only writes to a log, which tests rightly ignore.
var logging = regexp.MustCompile(
	`^((\w+\.)?_?(log|logger|logging|slog)(\.|::)(?i:debug|info|warn|trace|print)|` +
		`console\.debug|(debug|trace|info|warn|debug_assert\w*)!)`,
)

// faultsOf returns the faults that fit a line, with only Becomes and Drops set.
func (lang *language) faultsOf(l line) (faults []Fault) {
	if l.skipped || l.code == "" || len(l.text) > maxLine || logging.MatchString(l.code) {
		return nil
	}
	replace := func(start, end int, with string) {
		faults = append(faults, Fault{Becomes: l.text[:start] + with + l.text[end:]})
	}
	compares := false
	for _, at := range symbols.FindAllStringIndex(l.code, -1) {
		operator := l.code[at[0]:at[1]]
		if other := swapOf(l.code[:at[0]], operator, l.code[at[1]:]); other != "" {
			replace(at[0], at[1], other)
			compares = compares || opposites[operator] != ""
		}
	}
	for _, swap := range lang.words {
		for _, at := range swap.pattern.FindAllStringSubmatchIndex(l.code, -1) {
			replace(at[2], at[3], swap.with)
		}
	}
	// A comparison's opposite is the same fault, and is easier to read.
	if at := lang.condition(l.code); at != nil && !compares {
		replace(at[0], at[1], lang.negate(l.text[at[0]:at[1]]))
	}
	// A line whose comment or string runs over into another cannot be taken out.
	sharesComment := strings.Contains(l.text, "/*") || strings.Contains(l.text, "*/")
	if l.balanced && !sharesComment && !strings.HasPrefix(l.after, `"`) && lang.canDrop(l) {
		faults = append(faults, Fault{Becomes: lang.emptyStatement, Drops: true})
	}
	return faults
}

// negatedOperand matches a condition that only negates one name or call.
var negatedOperand = regexp.MustCompile(`^(?:!|not )([\w.]+(?:\([^()]*\))?)$`)

func (lang *language) negate(condition string) string {
	if found := negatedOperand.FindStringSubmatch(condition); found != nil {
		return found[1]
	}
	return fmt.Sprintf(lang.negation, condition)
}

var (
	symbols = regexp.MustCompile(`[-+*/%<>=!&|^]+`)
	// opposites negate a comparison. Moving its boundary instead would often leave the code's meaning as it is.
	opposites = map[string]string{
		"==": "!=", "!=": "==", "===": "!==", "!==": "===", "<": ">=", ">=": "<", ">": "<=", "<=": ">",
	}
	swaps = map[string]string{
		"&&": "||", "||": "&&", "+": "-", "-": "+", "*": "/", "/": "*", "%": "*", "+=": "-=", "-=": "+=", "*=": "/=",
	}
	endsInOperand = regexp.MustCompile(`[\w)\]"]$`)
	// endsInKeyword matches the words after which a symbol starts an operand, as in "return -1".
	endsInKeyword = regexp.MustCompile(
		`\b(return|case|yield|function|move|in|of|if|elif|else|and|or|not|is|lambda|import|export|as|await|for|mut)$`,
	)
	endsInExponent = regexp.MustCompile(`\b\d[\d._]*[eE]$`)
)

// swapOf returns the operator to put in the place of one between two operands, or "".
func swapOf(before, operator, after string) string {
	left := strings.TrimRight(before, " ")
	if !endsInOperand.MatchString(left) || endsInKeyword.MatchString(left) {
		return ""
	}
	spaceBefore := left != before
	spaceAfter := after == "" || after[0] == ' '
	switch operator {
	case "<", ">": // Without spaces, these are the brackets of a generic type or of a tag.
		if !spaceBefore || !spaceAfter {
			return ""
		}
	case "+", "-", "*", "/", "%":
		isPrefix := spaceBefore != spaceAfter || operator == "*" && endsIn(before, "]")
		joinsText := endsIn(left, `"`) || strings.HasPrefix(strings.TrimSpace(after), `"`)
		if isPrefix || joinsText || endsInExponent.MatchString(before) {
			return ""
		}
	}
	if opposite, ok := opposites[operator]; ok {
		return opposite
	}
	return swaps[operator]
}

// wordSwap replaces the first group of a pattern.
type wordSwap struct {
	pattern *regexp.Regexp
	with    string
}

func swapWord(pattern, with string) wordSwap {
	return wordSwap{pattern: regexp.MustCompile(pattern), with: with}
}

// booleans swaps a language's two truth values, where one is returned or assigned.
func booleans(yes, no string) []wordSwap {
	const pattern = `(?:\breturn |[^=!<>]= |=> |^)(%s)(?:[,;]|$| \})`
	return []wordSwap{swapWord(fmt.Sprintf(pattern, yes), no), swapWord(fmt.Sprintf(pattern, no), yes)}
}

// firstGroup returns a function that finds where the first group of a pattern starts and ends.
func firstGroup(pattern string) func(code string) []int {
	compiled := regexp.MustCompile(pattern)
	return func(code string) []int {
		at := compiled.FindStringSubmatchIndex(code)
		if at == nil {
			return nil
		}
		return at[2:4]
	}
}

// callOrAssignment matches the start of a statement that calls something, or changes something that exists.
var callOrAssignment = regexp.MustCompile(
	`^(await |defer )?\*?[A-Za-z_$][\w$]*((\.|::|\?\.|\.#)[\w$]+|\[[^\]]*\])*(!?\(| ?[-+*/|&]?=[^=>]|\+\+|--)`,
)

// startsWithKeyword matches the statements that can look like a call.
var startsWithKeyword = regexp.MustCompile(
	`^(if|elif|else|for|while|switch|match|catch|return|func|function|with|assert|super|constructor|_)\b`,
)

// isSimpleStatement reports whether a line is a call or an assignment that the lines around it have no part in.
func isSimpleStatement(l line) bool {
	const unfinished = `,=+-*/%&|^<>?.\([`
	counts := strings.HasSuffix(l.code, "++") || strings.HasSuffix(l.code, "--")
	beforeCounts := strings.HasSuffix(l.before, "++") || strings.HasSuffix(l.before, "--")
	switch {
	case !callOrAssignment.MatchString(l.code), startsWithKeyword.MatchString(l.code):
		return false
	case endsIn(l.code, unfinished+":") && !counts, endsIn(l.before, unfinished) && !beforeCounts:
		return false
	}
	return l.after == "" || !strings.ContainsAny(l.after[:1], ".?:+-&|{")
}
