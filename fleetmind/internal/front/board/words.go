package board

import (
	"cmp"
	"html/template"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/clawcrew/clawcrew/core/patch"
	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/core/text"
)

// exact shows every character of a text, and links its web addresses. Its element must keep white space.
func exact(s string) template.HTML { return template.HTML(linked(patch.VisibleProse(s))) }

// oneLine returns the first n bytes of a text on one line, with any unseen characters spelt out.
func oneLine(s string, n int) string { return text.Line(patch.VisibleProse(s), n) }

// headline names a task in n bytes or so.
func headline(t *task.Task, n int) string { return oneLine(cmp.Or(t.Title, t.DefinitionOfDone), n) }

// webAddress ends before the punctuation of the sentence around it.
var webAddress = regexp.MustCompile(`\bhttps?://[\w\-.~:/?#@!$&+,;=%]*[\w/=#]`)

// linked escapes a text, and links its web addresses. A link's words are thus always its target.
func linked(s string) string {
	var html strings.Builder
	done := 0
	for _, at := range webAddress.FindAllStringIndex(s, -1) {
		address := template.HTMLEscapeString(s[at[0]:at[1]])
		html.WriteString(template.HTMLEscapeString(s[done:at[0]]))
		html.WriteString(`<a href="` + address + `">` + address + `</a>`)
		done = at[1]
	}
	return html.String() + template.HTMLEscapeString(s[done:])
}

func isLink(address string) bool {
	u, err := url.Parse(address)
	return err == nil && slices.Contains([]string{"http", "https", "mailto"}, u.Scheme)
}

func isWebLink(address string) bool {
	return strings.HasPrefix(address, "https://") || strings.HasPrefix(address, "http://")
}
