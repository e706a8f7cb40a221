package pull

import (
	"bufio"
	"html"
	"regexp"
	"slices"
	"strings"

	"github.com/yuin/goldmark/ast"
	gfm "github.com/yuin/goldmark/extension/ast"
	mdhtml "github.com/yuin/goldmark/renderer/html"
)

// span is a piece of a paragraph.
type span struct {
	kind spanKind
	text string
}

type spanKind int

const (
	prose   spanKind = iota // words as a reader sees them, not yet escaped
	code                    // the inside of a code span
	address                 // a link that shows where it leads
	markup                  // Markdown of ours, which is written as it is
)

// spans returns the pieces of a node's children. styles are the marks of emphasis that are open around them.
func (r *renderer) spans(parent ast.Node, styles []string) (spans []span) {
	for node := parent.FirstChild(); node != nil; node = node.NextSibling() {
		spans = append(spans, r.spansOf(node, styles)...)
	}
	return spans
}

func (r *renderer) spansOf(node ast.Node, styles []string) []span {
	switch node := node.(type) {
	case *ast.Text:
		words := decoded(node.Value(r.source))
		if node.SoftLineBreak() || node.HardLineBreak() {
			words += "\n"
		}
		return []span{{kind: prose, text: words}}
	case *ast.CodeSpan:
		var typed strings.Builder
		for part := node.FirstChild(); part != nil; part = part.NextSibling() {
			if part, isText := part.(*ast.Text); isText {
				typed.Write(part.Value(r.source))
			}
		}
		return []span{codeSpan(typed.String())}
	case *ast.RawHTML:
		return []span{{kind: prose, text: oneLine(string(node.Segments.Value(r.source)))}}
	case *ast.Emphasis:
		return r.styled(node, strings.Repeat("*", node.Level), styles)
	case *gfm.Strikethrough:
		return r.styled(node, "~~", styles)
	case *ast.AutoLink:
		return []span{addressSpan(string(node.Label(r.source)))}
	case *ast.Link:
		return withAddress(r.spans(node, styles), decoded(node.Destination))
	case *ast.Image:
		return withAddress(r.spans(node, styles), decoded(node.Destination))
	case *gfm.TaskCheckBox:
		if node.IsChecked {
			return []span{{kind: markup, text: "[x] "}}
		}
		return []span{{kind: markup, text: "[ ] "}}
	}
	return r.spans(node, styles)
}

// decoded returns what a piece of Markdown shows, once its escapes and entities are read.
func decoded(source []byte) string {
	var asHTML strings.Builder
	buffer := bufio.NewWriter(&asHTML)
	mdhtml.DefaultWriter.Write(buffer, source)
	_ = buffer.Flush() // A Builder takes everything.
	return oneLine(visible(html.UnescapeString(asHTML.String())))
}

func oneLine(words string) string { return strings.ReplaceAll(words, "\n", " ") }

// styled returns a node's children between marks of emphasis. Marks that are doubled, or that have a space inside,
// could start a list or a block of code, so those are left out.
func (r *renderer) styled(node ast.Node, mark string, styles []string) []span {
	if slices.Contains(styles, mark) {
		return r.spans(node, styles)
	}
	inside := joinProse(r.spans(node, append(slices.Clone(styles), mark)))
	if len(inside) == 0 {
		return nil
	}
	first := inside[0]
	last := inside[len(inside)-1]
	startsWithSpace := first.kind == prose && strings.TrimLeft(first.text, " \t\n") != first.text
	endsWithSpace := last.kind == prose && strings.TrimRight(last.text, " \t\n") != last.text
	if startsWithSpace || endsWithSpace {
		return inside
	}
	marks := []span{{kind: markup, text: mark}}
	return slices.Concat(marks, inside, marks)
}

func codeSpan(typed string) span {
	typed = oneLine(typed)
	if strings.TrimSpace(typed) == "" || strings.Contains(typed, strings.Repeat("`", maxBackticks)) {
		return span{kind: prose, text: typed}
	}
	return span{kind: code, text: typed}
}

var plainAddress = regexp.MustCompile(`^https?://[\w.-]+(?::\d+)?(?:[/?#][\w./?#=&%+~:,()-]*)?$`)

// addressSpan returns a link for a plain web address, and prose for any other.
func addressSpan(to string) span {
	if plainAddress.MatchString(to) && Defuse(to) == to {
		return span{kind: address, text: to}
	}
	return span{kind: prose, text: to}
}

// withAddress returns the words of a link or an image, and after them where it leads.
func withAddress(label []span, to string) []span {
	label = joinProse(label)
	switch {
	case to == "":
		return label
	case len(label) == 0, len(label) == 1 && label[0].text == to:
		return []span{addressSpan(to)}
	}
	return append(label, span{kind: prose, text: " ("}, addressSpan(to), span{kind: prose, text: ")"})
}

// joinProse makes one span of each run of prose, so that it is defused and escaped as a whole.
func joinProse(spans []span) (joined []span) {
	for _, s := range spans {
		last := len(joined) - 1
		switch {
		case s.text == "":
		case s.kind == prose && last >= 0 && joined[last].kind == prose:
			joined[last].text += s.text
		default:
			joined = append(joined, s)
		}
	}
	return joined
}

// forCell keeps the bars in code from ending a table's cell.
func forCell(spans []span) []span {
	for i, s := range spans {
		switch {
		case s.kind != code:
		case strings.Contains(s.text, `\|`): // Parsers differ on two backslashes before a bar.
			spans[i].kind = prose
		default:
			spans[i].text = strings.ReplaceAll(s.text, "|", `\|`)
		}
	}
	return spans
}

var emptyLines = regexp.MustCompile(`\s*\n\s*`)

func (r *renderer) paragraph(spans []span) string {
	lines := emptyLines.ReplaceAllString(r.write(spans), "\n")
	return rewriteAll(strings.TrimSpace(lines), lineStartEscapes)
}

// write returns the Markdown for some spans.
func (r *renderer) write(spans []span) string {
	var out strings.Builder
	for _, s := range joinProse(spans) {
		switch s.kind {
		case prose:
			out.WriteString(escapeInline(r.defuseProse(s.text)))
		case code:
			out.WriteString(inBackticks(r.defuseCode(s.text), out.String()))
		case address:
			if r.afterClosingWord && startsWithReference.MatchString(s.text) {
				out.WriteString("issue ")
			}
			r.noteClosingWord(s.text)
			out.WriteString("<" + s.text + ">")
		case markup:
			out.WriteString(s.text)
		}
	}
	return out.String()
}

// inBackticks returns a code span that stays one after what has been written before it.
func inBackticks(code, before string) string {
	ticks := "`"
	for strings.Contains(code, ticks) {
		ticks += "`"
	}
	// Gitea would take a word and a backtick for the start of a mail address.
	mayJoinAddress := strings.Contains(code, "@") && before != "" && !strings.HasSuffix(before, " ")
	edges := code[:1] + code[len(code)-1:]
	if mayJoinAddress || strings.ContainsAny(edges, "` ") {
		code = " " + code + " " // A parser drops these two spaces.
	}
	if strings.HasSuffix(before, "`") {
		return " " + ticks + code + ticks
	}
	return ticks + code + ticks
}

const betweenWords = `[^\pL\pN#!]*`

var (
	endsWithClosingWord = regexp.MustCompile(closingWord + betweenWords + `$`)
	startsWithReference = regexp.MustCompile(`(?i)^(` + betweenWords + `?)` + issueReference)
	hasNoWord           = regexp.MustCompile(`^` + betweenWords + `$`)
)

// defuseProse is Defuse, also where markup stands between a closing word and its reference.
func (r *renderer) defuseProse(words string) string {
	if r.afterClosingWord {
		words = startsWithReference.ReplaceAllString(words, "${1}issue $2")
	}
	if !hasNoWord.MatchString(words) {
		r.afterClosingWord = false
	}
	r.noteClosingWord(words)
	return Defuse(words)
}

func (r *renderer) noteClosingWord(words string) {
	if endsWithClosingWord.MatchString(words) {
		r.afterClosingWord = true
	}
}

// codeDefusals are the few things that count in code too. A squash makes a description into a commit's message,
// where nothing is code, and our marks are looked for in the source.
var codeDefusals = []rewrite{
	replace(closingWord+`(:?[ \t]+|:)`+issueReference, "$1${2}issue $3"),
	replace(`(?i)\[(skip ci|ci skip|no ci|skip actions|actions skip)\]`, "($1)"),
	replace(`(?i)(\*\*\*no)_(ci\*\*\*)`, "$1 $2"),
	replace(`(?i)<!--(\s*clawcrew)`, "<! --$1"),
}

func (r *renderer) defuseCode(code string) string {
	r.noteClosingWord(code)
	return rewriteFully(code, codeDefusals)
}
