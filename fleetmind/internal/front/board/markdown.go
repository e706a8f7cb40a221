package board

import (
	"bytes"
	stdhtml "html"
	"html/template"
	"net/url"
	"slices"
	"strings"
	"sync"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/renderer/html"
	mdtext "github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"

	"github.com/clawcrew/clawcrew/core/text"
)

func isLink(address string) bool {
	u, err := url.Parse(address)
	return err == nil && slices.Contains([]string{"http", "https", "mailto"}, u.Scheme)
}

func isWebLink(address string) bool {
	return strings.HasPrefix(address, "https://") || strings.HasPrefix(address, "http://")
}

// maxMarkup bounds a text's brackets and the like, since the time to match them grows with their square.
const maxMarkup = 4000

// starsOnly is the parser of emphasis, blind to underscores, which would make __init__.py a bold init.py.
type starsOnly struct{ parser.InlineParser }

func (starsOnly) Trigger() []byte { return []byte{'*'} }

// markdown has no parsers for HTML, so that a tag stays text.
var markdown = sync.OnceValue(func() goldmark.Markdown {
	unwanted := func(p util.PrioritizedValue) bool {
		return p.Value == parser.NewHTMLBlockParser() || p.Value == parser.NewRawHTMLParser() ||
			p.Value == parser.NewEmphasisParser()
	}
	return goldmark.New(
		goldmark.WithParser(parser.NewParser(
			parser.WithBlockParsers(slices.DeleteFunc(parser.DefaultBlockParsers(), unwanted)...),
			parser.WithInlineParsers(slices.DeleteFunc(parser.DefaultInlineParsers(), unwanted)...),
			parser.WithInlineParsers(util.Prioritized(starsOnly{parser.NewEmphasisParser()}, 500)),
			parser.WithParagraphTransformers(parser.DefaultParagraphTransformers()...),
		)),
		goldmark.WithExtensions(extension.Linkify, extension.Strikethrough, extension.TaskList,
			extension.NewTable(extension.WithTableCellAlignMethod(extension.TableCellAlignAttribute))),
		goldmark.WithRendererOptions(html.WithHardWraps()),
	)
})

func renderMarkdown(s string) (template.HTML, error) {
	markup := 0
	for _, mark := range "[]<>*_`~|" {
		markup += strings.Count(s, string(mark))
	}
	if markup > maxMarkup {
		return template.HTML("<pre>" + template.HTMLEscapeString(s) + "</pre>"), nil
	}
	source := []byte(s)
	document := markdown().Parser().Parse(mdtext.NewReader(source))
	defuse(document, source)
	var out bytes.Buffer
	err := markdown().Renderer().Render(&out, source, document)
	return template.HTML(out.String()), err
}

// preview returns the first words of some Markdown, without its marks.
func preview(s string) (string, error) {
	const enough = 300
	rendered, err := renderMarkdown(s[:min(len(s), 4*enough)])
	if err != nil {
		return "", err
	}
	// Every < in the HTML starts a tag, since those of the text are escaped.
	var plain strings.Builder
	for piece := range strings.SplitSeq(">"+string(rendered), "<") {
		_, afterTag, _ := strings.Cut(piece, ">")
		plain.WriteString(stdhtml.UnescapeString(afterTag))
	}
	return text.Line(plain.String(), enough), nil
}

// defuse turns images into links, so that nothing is fetched.
// It leaves only the text of a link that is not to the web.
func defuse(parent ast.Node, source []byte) {
	for n := parent.FirstChild(); n != nil; {
		next := n.NextSibling()
		defuse(n, source)
		switch n := n.(type) {
		case *ast.Image:
			relink(n, n.Destination)
		case *ast.Link:
			relink(n, n.Destination)
		case *ast.AutoLink:
			if n.AutoLinkType == ast.AutoLinkURL && !isLink(string(n.URL(source))) {
				parent.ReplaceChild(parent, n, ast.NewString(n.Label(source)))
			}
		case *ast.Paragraph, *ast.Heading, *ast.List:
			n.SetAttributeString("dir", "auto")
		}
		n = next
	}
}

// relink replaces a link or an image with a safe link, or else with its text in emphasis.
func relink(n ast.Node, destination []byte) {
	var replacement ast.Node = ast.NewEmphasis(1)
	if isLink(string(destination)) {
		link := ast.NewLink()
		link.Destination = destination
		replacement = link
	}
	if !n.HasChildren() {
		replacement.AppendChild(replacement, ast.NewString(destination))
	}
	for n.HasChildren() {
		replacement.AppendChild(replacement, n.FirstChild())
	}
	n.Parent().ReplaceChild(n.Parent(), n, replacement)
}
