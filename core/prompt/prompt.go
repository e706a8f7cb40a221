// Package prompt words what each role reads. The words are in the templates beside it, and testdata has an example of
// each.
package prompt

import (
	"embed"
	"regexp"
	"strings"
	"sync"
	"text/template"

	"github.com/clawcrew/clawcrew/core/proof"
	"github.com/clawcrew/clawcrew/core/text"
)

//go:embed templates
var files embed.FS

// controlLine matches a line that has only an action such as {{if}}. Its line break is removed, so that it leaves no
// empty line in the prompt.
var controlLine = regexp.MustCompile(`(?m)^ *(\{\{ *(?:if|else|end|range|with|define|template|/\*)[^}]*\}\})\n`)

var templates = sync.OnceValue(func() *template.Template {
	all := template.New("").Funcs(template.FuncMap{
		"join":  func(items []string) string { return strings.Join(items, ", ") },
		"some":  func(items []string) string { return text.Some(items, len(items), 50) },
		"quote": func(n int, words string) string { return text.Quote(words, n) },
		"line":  func(n int, words string) string { return text.Line(words, n) },
		"count": text.Count[int],
		"short": proof.Short,
		"trim":  strings.TrimSpace,
	})
	entries, _ := files.ReadDir("templates") // They are embedded.
	for _, entry := range entries {
		source, _ := files.ReadFile("templates/" + entry.Name())
		trimmed := controlLine.ReplaceAllString(string(source), "$1")
		template.Must(all.New(entry.Name()).Parse(trimmed))
	}
	return all
})

// render panics on a mistake in a template, which its test finds.
func render(name string, data any) string {
	var b strings.Builder
	if err := templates().ExecuteTemplate(&b, name+".tmpl", data); err != nil {
		panic(err)
	}
	return strings.TrimSpace(b.String())
}
