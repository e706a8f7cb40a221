package text

import (
	"regexp"
	"strings"
)

// A chat reads a fence only at the start of a line. After the bar of a quotation it takes the backticks for a span
// of code, and joins the lines between them into one.

var quotedFence = regexp.MustCompile("^" + QuoteBar + "[ \t]*(`{3,}|~{3,})[ \t]*([^`]*)$")

var languageName = regexp.MustCompile(`^[\w+#-]{1,20}$`)

// quotedCode is a fenced block in a quotation.
type quotedCode struct {
	fence, language string
	lines           []string
}

// openCode returns the block that a line opens, or nil.
func openCode(line string) *quotedCode {
	match := quotedFence.FindStringSubmatch(line)
	if match == nil {
		return nil
	}
	code := &quotedCode{fence: match[1]}
	if languageName.MatchString(match[2]) {
		code.language = match[2]
	} else if match[2] != "" {
		code.lines = []string{QuoteBar + match[2]}
	}
	return code
}

func (c *quotedCode) endsAt(line string) bool {
	match := quotedFence.FindStringSubmatch(line)
	return match != nil && strings.HasPrefix(match[1], c.fence) && match[2] == ""
}

// lifted returns the block between fences of ours. Its lines keep their bars, so they are still seen to be quoted.
func (c *quotedCode) lifted() []string {
	if c == nil || len(c.lines) == 0 {
		return nil
	}
	code := strings.ReplaceAll(strings.Join(c.lines, "\n"), "```", "ˋˋˋ") // On Slack they end a block anywhere.
	return []string{"```" + c.language, code, "```"}
}

// LiftFences returns a message in which each quoted block of code is one for the chat too. A block ends with its
// quotation at the latest. If the message ends inside a block, reopening is the line to put before the next part.
func LiftFences(message string) (lifted, reopening string) {
	var lines []string
	var code *quotedCode
	for line := range strings.SplitSeq(message, "\n") {
		switch {
		case code == nil:
			code = openCode(line)
			if code == nil {
				lines = append(lines, line)
			}
		case !strings.HasPrefix(line, QuoteBar):
			lines = append(append(lines, code.lifted()...), line)
			code = nil
		case code.endsAt(line):
			lines = append(lines, code.lifted()...)
			code = nil
		default:
			code.lines = append(code.lines, line)
		}
	}
	if code != nil {
		lines = append(lines, code.lifted()...)
		reopening = QuoteBar + code.fence[:3] + code.language + "\n"
	}
	return strings.Join(lines, "\n"), reopening
}
