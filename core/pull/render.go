package pull

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	gfm "github.com/yuin/goldmark/extension/ast"
	"github.com/yuin/goldmark/parser"
	mdtext "github.com/yuin/goldmark/text"

	"github.com/clawcrew/clawcrew/core/text"
)

// Render returns the first limit bytes of someone's Markdown as a quote for a forge, or "" if they show nothing.
//
// Lists, tables, emphasis and code keep their form. Nothing in the quote mentions anyone, closes an issue, loads an
// image or is hidden: HTML is shown as it was typed, a link shows its address, and a heading is only bold. Every line
// starts with ">", so none can pass for one of ours. Put an empty line after it.
//
// The words are parsed and written afresh, in forms on which all parsers agree. So a forge that would read the
// original in another way than our parser does never sees the original.
func Render(words string, limit int) string {
	source := []byte(visible(text.Head(words, limit)))
	r := renderer{source: source}
	quote := prefixLines(r.blocks(parseMarkdown(source), 0), "> ", "> ")

	const mostGrowth = 8 // Escapes and indentation add to a text.
	if len(quote) > mostGrowth*(limit+len(text.Ellipsis)) {
		return Render(text.Head(words, len(source)/2), limit/2)
	}
	return quote
}

var gfmParser = sync.OnceValue(func() parser.Parser {
	return goldmark.New(goldmark.WithExtensions(extension.GFM)).Parser()
})

func parseMarkdown(source []byte) ast.Node { return gfmParser().Parse(mdtext.NewReader(source)) }

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n", "\u2028", "\n", "\u2029", "\n")

// visible drops the characters that show nothing, but for those that shape a script or an emoji.
func visible(words string) string {
	const shaping = "\u200c\u200d\ufe0f"
	return strings.Map(func(r rune) rune {
		hidden := unicode.In(r, unicode.Cf, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point)
		if hidden && !strings.ContainsRune(shaping, r) {
			return -1
		}
		return r
	}, text.Printable(lineEnds.Replace(words)))
}

// renderer writes one parsed text as Markdown again.
type renderer struct {
	source []byte
	// afterClosingWord says that the last word written was one such as "fixes".
	afterClosingWord bool
}

// maxDepth is how deep lists and quotes nest. What lies deeper is written at that depth.
const maxDepth = 4

// blocks writes the children of a node.
func (r *renderer) blocks(parent ast.Node, depth int) string {
	var out strings.Builder
	var previous ast.Node
	for node := parent.FirstChild(); node != nil; node = node.NextSibling() {
		block := r.block(node, depth)
		if block == "" {
			continue
		}
		if previous != nil {
			out.WriteString(gapBetween(previous, node, block))
		}
		out.WriteString(block)
		previous = node
	}
	return out.String()
}

// gapBetween returns an empty line, unless a list follows the text of a tight item and can do without one.
func gapBetween(previous, next ast.Node, written string) string {
	interrupts := strings.HasPrefix(written, "- ") || strings.HasPrefix(written, "1. ")
	if previous.Kind() == ast.KindTextBlock && next.Kind() == ast.KindList && interrupts {
		return "\n"
	}
	return "\n\n"
}

func (r *renderer) block(node ast.Node, depth int) string {
	switch node := node.(type) {
	case *ast.Paragraph, *ast.TextBlock:
		return r.paragraph(r.spans(node, nil))
	case *ast.Heading:
		return r.paragraph(r.styled(node, "**", nil))
	case *ast.ThematicBreak:
		return "___"
	case *ast.FencedCodeBlock:
		return r.codeBlock(string(node.Language(r.source)), string(node.Lines().Value(r.source)))
	case *ast.CodeBlock:
		return r.codeBlock("", string(node.Lines().Value(r.source)))
	case *ast.HTMLBlock:
		typed := string(node.Lines().Value(r.source))
		if node.HasClosure() {
			typed += string(node.ClosureLine.Value(r.source))
		}
		return r.codeBlock("html", typed)
	case *gfm.Table:
		return r.table(node)
	case *ast.List:
		if depth < maxDepth {
			return r.list(node, depth+1)
		}
	case *ast.Blockquote:
		if depth < maxDepth {
			return prefixLines(r.blocks(node, depth+1), "> ", "> ")
		}
	}
	return r.blocks(node, depth)
}

func (r *renderer) list(list *ast.List, depth int) string {
	const maxNumber = 999_999_999 // A longer number starts no item.
	var items []string
	number := list.Start
	for item := list.FirstChild(); item != nil; item = item.NextSibling() {
		marker := "- "
		if list.IsOrdered() {
			marker = fmt.Sprintf("%d. ", min(number, maxNumber))
		}
		number++
		content := r.blocks(item, depth)
		if content != "" { // A lone dash would make a heading of the line above it.
			items = append(items, prefixLines(content, marker, strings.Repeat(" ", len(marker))))
		}
	}
	if list.IsTight {
		return strings.Join(items, "\n")
	}
	return strings.Join(items, "\n\n")
}

var columnRules = map[gfm.Alignment]string{
	gfm.AlignNone:   "---",
	gfm.AlignLeft:   ":--",
	gfm.AlignRight:  "--:",
	gfm.AlignCenter: ":-:",
}

func (r *renderer) table(table *gfm.Table) string {
	var rows []string
	addRow := func(cells []string) { rows = append(rows, "| "+strings.Join(cells, " | ")+" |") }
	for row := table.FirstChild(); row != nil; row = row.NextSibling() {
		var cells []string
		for cell := row.FirstChild(); cell != nil; cell = cell.NextSibling() {
			cells = append(cells, r.write(forCell(r.spans(cell, nil))))
		}
		addRow(cells)
		if row.Kind() == gfm.KindTableHeader {
			var rules []string
			for _, alignment := range table.Alignments {
				rules = append(rules, columnRules[alignment])
			}
			addRow(rules)
		}
	}
	return strings.Join(rows, "\n")
}

// languages are those that a block may name. A forge draws a picture for some others, such as mermaid.
var languages = strings.Fields(`bash c c# c++ console cpp csharp css dart diff dockerfile elixir go graphql haskell hcl
	html ini java javascript js json jsx kotlin lua make makefile markdown md nix patch perl php powershell proto py
	python r rb rs ruby rust scala scss sh shell sql swift text toml ts tsx typescript xml yaml yml zig zsh`)

// maxBackticks is the longest run that opens code. Parsers differ on much longer ones.
const maxBackticks = 32

func (r *renderer) codeBlock(language, code string) string {
	if strings.TrimSpace(code) == "" {
		return ""
	}
	fence := "```"
	for strings.Contains(code, fence) {
		fence += "`"
		if len(fence) > maxBackticks {
			return r.paragraph([]span{{kind: prose, text: code}})
		}
	}
	language = strings.ToLower(language)
	if !slices.Contains(languages, language) {
		language = ""
	}
	return fence + language + "\n" + strings.TrimSuffix(r.defuseCode(code), "\n") + "\n" + fence
}

// prefixLines puts one prefix before the first line of a text, and another before each of the rest.
func prefixLines(lines, first, rest string) string {
	if lines == "" {
		return ""
	}
	var out []string
	prefix := first
	for line := range strings.SplitSeq(lines, "\n") {
		if line == "" {
			out = append(out, strings.TrimRight(prefix, " "))
		} else {
			out = append(out, prefix+line)
		}
		prefix = rest
	}
	return strings.Join(out, "\n")
}
