// Package houserules is about the file in which a repository keeps its standing rules for agents: which file that is,
// how it is read, and how a rule is added to it.
package houserules

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/clawcrew/clawcrew/core/text"
)

const (
	// DefaultFile is the file that is made for a repository's first rule.
	DefaultFile = "AGENTS.md"
	// MaxFile is how many bytes of the file an agent is given.
	MaxFile = 32 << 10
	// MaxRule is the longest rule, in characters.
	MaxRule = 1000

	byteOrderMark = "\uFEFF"
)

// Files returns the names that the file may have. The first that a branch has is the one that counts.
func Files() []string { return []string{DefaultFile, "CLAUDE.md", ".github/copilot-instructions.md"} }

// Text returns the start of a file as an agent reads it, however an editor has saved it.
func Text(content string) string {
	content = strings.TrimPrefix(content, byteOrderMark)
	content = strings.ReplaceAll(content, "\r\n", "\n")
	return strings.ToValidUTF8(content, "")
}

var listMark = regexp.MustCompile(`^(?:[-*+]|\d{1,3}[.)])(?: |$)`)

// Clean returns someone's words as a rule: on one line, and with nothing that its reader could not see.
func Clean(words string) (string, error) {
	if !utf8.ValidString(words) {
		return "", errors.New("the rule is not UTF-8 text")
	}
	rule := text.Line(strings.Map(dropHidden, words), len(words))
	rule = listMark.ReplaceAllString(rule, "")
	if text.Blank(rule) {
		return "", errors.New("the rule is empty; say in a sentence what every agent should do")
	}
	if length := utf8.RuneCountInString(rule); length > MaxRule {
		const format = "the rule has %s, and the limit is %s; shorten it, or edit the file yourself"
		return "", fmt.Errorf(format, text.Count(length, "character"), text.Count(MaxRule, "character"))
	}
	return rule, nil
}

// dropHidden drops the characters that a model reads and a person does not see. Some scripts need the two joiners.
func dropHidden(r rune) rune {
	if unicode.Is(unicode.Cf, r) && !unicode.Is(unicode.Join_Control, r) {
		return -1
	}
	return r
}

// Same reports whether two lines say the same, apart from case, spacing, a list's mark and a full stop.
func Same(a, b string) bool { return strings.EqualFold(gist(a), gist(b)) }

func gist(line string) string {
	line = listMark.ReplaceAllString(text.Line(line, len(line)), "")
	return strings.TrimSuffix(line, ".")
}

// Add returns a file's content with a clean rule as its last line. Every byte that it had stays as it is.
// An error says why the file takes no such rule, and calls the file by its name.
func Add(name, content, rule string) (string, error) {
	if strings.Contains(content, "\x00") {
		return "", fmt.Errorf("%s is not UTF-8 text; save it as that, and add the rule again", name)
	}
	for line := range strings.Lines(Text(content)) {
		if Same(line, rule) {
			return "", fmt.Errorf("%s has that rule already", name)
		}
	}
	lineEnd := "\n"
	if 2*strings.Count(content, "\r\n") > strings.Count(content, "\n") {
		lineEnd = "\r\n"
	}
	if Text(content) != "" && !strings.HasSuffix(content, "\n") {
		content += lineEnd
	}
	content += "- " + rule + lineEnd
	if len(content) > MaxFile {
		const format = "agents read only the first %d KiB of %s, and the rule would fall past that; " +
			"shorten the file, and add the rule again"
		return "", fmt.Errorf(format, MaxFile>>10, name)
	}
	return content, nil
}
