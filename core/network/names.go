package network

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/clawcrew/clawcrew/core/text"
)

// Withheld stands for the name of a host, in a text that goes to a forge.
const Withheld = "(host withheld)"

// shortestWord is the length below which a name with no dot is more likely an ordinary word than a secret.
const shortestWord = 8

// namesIn returns a pattern for the names of some entries, or nil if there is none to look for.
func namesIn(entries []string) *regexp.Regexp {
	var names []string
	for _, entry := range entries {
		rule, err := ParseRule(entry)
		isWord := len(rule.Host) < shortestWord && !strings.ContainsAny(rule.Host, ".:")
		if err == nil && !isWord {
			names = append(names, regexp.QuoteMeta(rule.Host))
		}
	}
	if names == nil {
		return nil
	}
	// The longest go first, or one name inside another would leave the rest of that other.
	slices.SortFunc(names, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
	return regexp.MustCompile("(?i)" + strings.Join(names, "|"))
}

// Concealer returns a function that takes the names of some hosts out of a text.
func Concealer(hosts []string) func(words string) string {
	names := namesIn(hosts)
	return func(words string) string {
		if names == nil {
			return words
		}
		return names.ReplaceAllLiteralString(words, Withheld)
	}
}

// piece matches a span of code, or else a word with any backticks that start no span.
var piece = regexp.MustCompile("`[^`\n]+`|(?:\\\\`|[^\\s`])+|`")

// AsCode puts each word that names one of some hosts between backticks, so that no chat makes a link of it.
func AsCode(words string, hosts []string) string {
	names := namesIn(hosts)
	if names == nil || !names.MatchString(words) {
		return words
	}
	return piece.ReplaceAllStringFunc(words, func(found string) string {
		isCode := len(found) > 1 && found[0] == '`'
		switch {
		case isCode:
			return found
		case names.MatchString(found):
			return text.Code(found)
		}
		return strings.Trim(text.Code(found), "`") // A lone backtick would pair with one of ours.
	})
}
