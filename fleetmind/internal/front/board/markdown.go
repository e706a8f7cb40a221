package board

import (
	"fmt"
	stdhtml "html"
	"html/template"
	"regexp"
	"slices"
	"strings"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	mdtext "github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"

	"github.com/clawcrew/clawcrew/core/patch"
	"github.com/clawcrew/clawcrew/core/text"
)

// A person signs work off by its summary, so only the part of Markdown that can hide nothing is rendered: headings,
// lists, tables, code and bold words. All else stays as it was typed, such as links, images, HTML, entities,
// backslashes and single stars.

// blockParser finds a text's blocks, and leaves their lines as they are.
var blockParser = parser.NewParser(parser.WithBlockParsers(
	util.Prioritized(parser.NewListParser(), 1),
	util.Prioritized(markedItems{parser.NewListItemParser()}, 2),
	util.Prioritized(parser.NewCodeBlockParser(), 3),
	util.Prioritized(parser.NewATXHeadingParser(), 4),
	util.Prioritized(parser.NewFencedCodeBlockParser(), 5),
	util.Prioritized(parser.NewParagraphParser(), 6),
))

// markedItems notes each item's own number or sign. A browser would count for itself, and show + and - alike.
type markedItems struct{ parser.BlockParser }

func (p markedItems) Open(parent ast.Node, reader mdtext.Reader, pc parser.Context) (ast.Node, parser.State) {
	line, _ := reader.PeekLine()
	item, state := p.BlockParser.Open(parent, reader, pc)
	if item != nil {
		item.SetAttributeString("marker", strings.Fields(string(line))[0])
	}
	return item, state
}

// deeplyNested matches an item that is very far inside lists. The time to parse those grows with their square.
var deeplyNested = regexp.MustCompile(`(?m)^[-+*.)\d \t]{40,}[-+*.)]\s`)

// renderMarkdown renders a summary.
func renderMarkdown(s string) template.HTML {
	if deeplyNested.MatchString(s) {
		return "<pre>" + exact(s) + "</pre>"
	}
	r := renderer{source: []byte(patch.VisibleProse(s) + "\n")}
	return template.HTML(r.children(blockParser.Parse(mdtext.NewReader(r.source))))
}

type renderer struct{ source []byte }

func (r renderer) children(parent ast.Node) string {
	var html strings.Builder
	for n := parent.FirstChild(); n != nil; n = n.NextSibling() {
		html.WriteString(r.block(n) + "\n")
	}
	return html.String()
}

func (r renderer) block(n ast.Node) string {
	content := strings.TrimRight(string(n.Lines().Value(r.source)), "\n")
	switch n := n.(type) {
	case *ast.List:
		return "<ul>" + r.children(n) + "</ul>"
	case *ast.ListItem:
		marker, _ := n.AttributeString("marker")
		return fmt.Sprintf(`<li dir="auto"><span>%s</span> <div>%s</div></li>`, marker, r.children(n))
	case *ast.Heading:
		return `<h4 dir="auto">` + inline(content) + "</h4>"
	case *ast.FencedCodeBlock:
		if n.Info == nil {
			return preformatted(content)
		}
		info := template.HTMLEscapeString(string(n.Info.Value(r.source)))
		return `<small class="faint">` + info + "</small>\n" + preformatted(content)
	case *ast.CodeBlock:
		return preformatted(content)
	}
	return paragraph(strings.Split(content, "\n"))
}

func preformatted(code string) string { return "<pre>" + template.HTMLEscapeString(code) + "</pre>" }

// paragraph renders some lines, the last of which may be a table.
func paragraph(lines []string) string {
	rule := slices.IndexFunc(lines, tableRule.MatchString)
	if rule < 1 {
		return sentences(lines)
	}
	rows := []string{tableRow(lines[rule-1], "th")}
	for _, line := range lines[rule+1:] {
		rows = append(rows, tableRow(line, "td"))
	}
	return sentences(lines[:rule-1]) + "<table>" + strings.Join(rows, "") + "</table>"
}

func sentences(lines []string) string {
	if len(lines) == 0 {
		return ""
	}
	return `<p class="plain">` + inline(strings.Join(lines, "\n")) + "</p>\n"
}

var (
	// tableRule is the line below a table's head.
	tableRule = regexp.MustCompile(`^\s*\|?(\s*:?-+:?\s*\|)+(\s*:?-+:?)?\s*$`)
	// tableCell runs up to the next bar that is neither in code nor escaped.
	tableCell = regexp.MustCompile("((?:`[^`]*`|\\\\\\||[^|])*)\\|?")
)

// tableRow renders every cell of a line, even if the table's head has fewer.
func tableRow(line, tag string) string {
	var row strings.Builder
	for _, cell := range tableCell.FindAllStringSubmatch(strings.TrimPrefix(strings.TrimSpace(line), "|"), -1) {
		fmt.Fprintf(&row, `<%s dir="auto">%s</%[1]s> `, tag, inline(strings.TrimSpace(cell[1])))
	}
	return "<tr>" + row.String() + "</tr>\n"
}

// span matches code, or bold words. Stars inside a word or a path, as in 2**3**4 and **/test/**, make nothing bold.
var span = regexp.MustCompile("``[^`].*?``|`[^`\n]+`|" + `\B\*\*[\pL\pN` + "`" + `](?:[^*\n]*[^*\s/])?\*\*\B`)

func inline(s string) string {
	var html strings.Builder
	done := 0
	for _, at := range span.FindAllStringIndex(s, -1) {
		html.WriteString(linked(s[done:at[0]]))
		marked := s[at[0]:at[1]]
		if strings.HasPrefix(marked, "**") {
			html.WriteString("<strong>" + inline(strings.Trim(marked, "*")) + "</strong>")
		} else {
			html.WriteString("<code>" + template.HTMLEscapeString(strings.Trim(marked, "`")) + "</code>")
		}
		done = at[1]
	}
	return html.String() + linked(s[done:])
}

// htmlTag matches all that is no text in what we render, since a text's own < is escaped.
var htmlTag = regexp.MustCompile(`<[^>]*>`)

// preview returns the first words of a summary, without its marks.
func preview(s string) string {
	const enough = 300
	rendered := string(renderMarkdown(text.Head(s, 4*enough)))
	return text.Line(stdhtml.UnescapeString(htmlTag.ReplaceAllString(rendered, "")), enough)
}
