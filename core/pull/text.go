package pull

import (
	"regexp"
	"strings"
)

// rewrite replaces each match of a pattern.
type rewrite struct {
	pattern *regexp.Regexp
	with    string
}

func replace(pattern, with string) rewrite {
	return rewrite{pattern: regexp.MustCompile(pattern), with: with}
}

func rewriteAll(text string, rewrites []rewrite) string {
	for _, r := range rewrites {
		text = r.pattern.ReplaceAllString(text, r.with)
	}
	return text
}

// rewriteFully rewrites until nothing matches. Where two matches overlap, one pass finds only the first.
func rewriteFully(text string, rewrites []rewrite) string {
	for {
		rewritten := rewriteAll(text, rewrites)
		if rewritten == text {
			return text
		}
		text = rewritten
	}
}

const (
	closingWord    = `(?i)((?:^|[^a-z])(?:clos(?:e[sd]?|ing)|fix(?:e[sd]|ing)?|resolv(?:e[sd]?|ing)|reopen(?:s|ed)?))`
	issueReference = `((?:[\w.-]+(?:/[\w.-]+)?)?[#!]\d|gh-\d|https?://\S+/(?:issues|pulls?)/\d)`
)

// defusals are what a forge acts on in a text. Each is changed in a way that a reader can see.
var defusals = []rewrite{
	// After a letter or a digit, an @ is part of an address or a version.
	replace(`(^|[^A-Za-z0-9])@([\w-])`, "$1@ $2"),
	// An address becomes a link, and what follows it starts afresh.
	replace(`(@[\w.-]+@)([\w-])`, "$1 $2"),

	// A closing word before a reference would close that issue.
	replace(closingWord+`([^\pL\pN#!]+)`+issueReference, "$1${2}issue $3"),
	replace(closingWord+`([#!]\d)`, "$1 issue $2"),
	// These are the marks by which a commit skips CI.
	replace(`(?i)\[(\s*(?:skip[\s_-]+[\w -]+|[\w -]+[\s_-]skip|no[\s_-]+ci)\s*)\]`, "($1)"),
	replace(`(?i)(skip)-(checks\s*:)`, "$1 $2"),
	replace(`(?i)(\*\*\*no)_(ci\*\*\*)`, "$1 $2"),
}

// Defuse makes the words of a worker or a stranger safe for a commit message or a
// pull request's title: they mention nobody, close no issue, and skip no CI.
func Defuse(text string) string { return rewriteFully(text, defusals) }

// With a backslash before it, "<!--" would still be there for whoever searches the source for a marker.
var htmlEscaper = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;", "\r\n", "\n", "\r", "\n")

var inlineEscapes = []rewrite{
	replace("[\\\\`*_\\[\\]~|$]", `\$0`),
	// An address would become a link.
	replace(`://`, `\://`),
	replace(`(?i)(www)\.`, `$1\.`),
}

// Gitea makes a link or an image of [[name]], however that is escaped.
var wikiLinks = []rewrite{replace(`\[\[`, "[ [")}

func escapeInline(text string) string {
	return rewriteAll(htmlEscaper.Replace(rewriteFully(text, wikiLinks)), inlineEscapes)
}

// The start of a line could make it code, a heading, a list or a rule.
var lineStartEscapes = []rewrite{
	replace(`(?m)^[ \t\f\v]+`, ""),
	replace(`(?m)^[#+=:-]`, `\$0`),
	replace(`(?m)^(\d+)([.)])`, `$1\$2`),
}

// Markdown defuses a text, and escapes it so that a forge shows it as plain text.
// It keeps the line breaks, and drops the indentation.
func Markdown(text string) string {
	return rewriteAll(escapeInline(Defuse(text)), lineStartEscapes)
}
