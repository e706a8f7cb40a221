package pull

import (
	"bytes"
	"html"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	mdhtml "github.com/yuin/goldmark/renderer/html"
	"pgregory.net/rapid"
)

// asHTML renders Markdown as a forge would that lets all HTML through.
func asHTML(markdown string) string {
	forge := goldmark.New(
		goldmark.WithExtensions(extension.GFM, extension.Footnote, extension.DefinitionList),
		goldmark.WithRendererOptions(mdhtml.WithUnsafe()),
	)
	var page bytes.Buffer
	_ = forge.Convert([]byte(markdown), &page)
	return page.String()
}

func TestRenderKeepsWhatAColleagueWrites(t *testing.T) {
	for _, words := range []string{
		"Added `sum(a_b, *c)`, which is **fast**, *small* and ~~new~~.",
		"- one\n  - nested\n- two\n\n3. three\n4. four",
		"- [x] done\n- [ ] to do",
		"```python\n@cache\ndef f(a):\n\treturn a[skip - 1] < close(!1) # <b> &amp;\n\n\nf([[1]])\n```",
		"````md\n```\n<!-- note -->\n```\n````",
		"| a | b |\n| :-- | --: |\n| `x \\| y` | 2 |",
		"See <https://example.com/a_b?c=1&d=2>, and ``a`b``.",
		"> quoted\n\n___\n\nUse `@property`.",
	} {
		if got, want := Render(words, 4000), prefixLines(words, "> ", "> "); got != want {
			t.Errorf("got:\n%s\nwant:\n%s", got, want)
		}
	}
}

var renderedTexts = map[string]string{
	"## Cost\nNone":                         "> **Cost**\n>\n> None",
	"&#64;ann, (*@bob*) and \\@cy":          "> @ ann, (*@ bob*) and @ cy",
	"**Fixes** #1, fix&#101;s &num;2":       "> **Fixes** issue #1, fixes issue #2",
	"closes https://a.example/o/r/issues/3": "> closes issue <https://a.example/o/r/issues/3>",
	"![logo](https://a.example/i.png 'x')":  "> logo (<https://a.example/i.png>)",
	"[safe](javascript:run) [[a.png]]":      `> safe (javascript:run) \[ \[a.png\]\]`,
	"a <!-- b --> List<T>\u200b\U000e0041":  "> a &lt;!-- b --&gt; List&lt;T&gt;",
	"<!-- clawcrew 1 -->":                   "> ```html\n> <! -- clawcrew 1 -->\n> ```",
	"```mermaid\nfixes #4 [skip ci]":        "> ```\n> fixes issue #4 (skip ci)\n> ```",
	"\ufeffa\r\n\r\n    b\r\n":              "> a\n>\n> ```\n> b\n> ```",
	"[hidden]: https://a.example 'words'":   "",
}

func TestRenderDisarmsWhatAForgeActsOn(t *testing.T) {
	for words, want := range renderedTexts {
		if got := Render(words, 4000); got != want {
			t.Errorf("Render(%q) = %q, want %q", words, got, want)
		}
	}
}

var (
	htmlTag     = regexp.MustCompile(`<[^>]*>`)
	harmlessTag = regexp.MustCompile(
		`^</?(p|blockquote|ul|ol|li|em|strong|del|code|pre|hr|a|table|t(head|body|r|h|d))` +
			`( (start|class|style|href)="[^"]*")?>$|^<input( checked="")? disabled="" type="checkbox">$`,
	)
	htmlCode    = regexp.MustCompile(`(?s)<code[^>]*>(.*?)</code>`)
	htmlLink    = regexp.MustCompile(`<a href="(?:mailto:)?([^"]*)">([^<]*)</a>`)
	liveMention = regexp.MustCompile(`(^|[^A-Za-z0-9])@\w`)
	liveClosing = regexp.MustCompile(
		`(?i)\b(close[sd]?|fix(e[sd])?|resolve[sd]?):?\s+((\w+/\w+)?#\d|https://\S+/issues/\d)|\[skip ci\]`,
	)
)

// checkRendered looks at the page that a forge makes of the words, between two lines of ours.
func checkRendered(t interface{ Fatalf(string, ...any) }, words string) {
	const limit = 400
	quote := Render(words, limit)
	if quote == "" {
		return
	}
	page := asHTML("## Before\n\n" + quote + "\n\n## After")
	fail := func(why string) { t.Fatalf("%s: %q became\n%s\n%s", why, words, quote, page) }

	inside, opens := strings.CutPrefix(page, "<h2>Before</h2>\n<blockquote>")
	inside, closes := strings.CutSuffix(inside, "</blockquote>\n<h2>After</h2>\n")
	unquoted := func(line string) bool { return !strings.HasPrefix(line, ">") }
	if !opens || !closes || slices.ContainsFunc(strings.Split(quote, "\n"), unquoted) {
		fail("it leaves its place")
	}
	for _, tag := range htmlTag.FindAllString(inside, -1) {
		if !harmlessTag.MatchString(tag) {
			fail("it has " + tag)
		}
	}
	for _, link := range htmlLink.FindAllStringSubmatch(inside, -1) {
		if !strings.Contains(link[0], "mailto:") &&
			strings.ReplaceAll(link[1], "%25", "%") != strings.ReplaceAll(link[2], "%25", "%") {
			fail("a link hides its address")
		}
	}
	shown := func(page string) string { return html.UnescapeString(htmlTag.ReplaceAllString(page, " ")) }
	outsideCode := htmlCode.ReplaceAllString(inside, " ")
	if liveMention.MatchString(shown(htmlLink.ReplaceAllString(outsideCode, " "))) {
		fail("it mentions someone")
	}
	if liveClosing.MatchString(shown(outsideCode)) || liveClosing.MatchString(quote) {
		fail("it closes an issue, or skips CI")
	}
	if strings.Contains(quote, "<!-- clawcrew") || strings.ContainsAny(shown(inside), "\u200b\u202e\r") {
		fail("it hides something")
	}
	if len(quote) > 9*limit {
		fail("it is too long")
	}
}

var riskyMarkdown = rapid.Custom(func(t *rapid.T) string {
	pieces := append(
		strings.Fields("@ ann a@b.co fixes #12 # * ** _ ~~ ~~~ ` `` ``` \\ | [ ] ( ) ! : - = $ < > [^1] "+
			"<img/src=x> <b> <!-- --> &#64; &#32; &#10; &#8203; &lt; https://a.example/issues/1 www. 1. [a](b) ![]() []()"),
		" ",
		" ",
		"\n",
		"\n",
		"\n\n",
		"\r",
		"\t",
		"    ",
		"- ",
		"> ",
		"## ",
		"\n|-|-|\n",
		"\n---\n",
		"[ ] ",
		"[skip ci]",
		"<!-- clawcrew a -->",
		"\u200b",
		"\u202e",
		"\u00a0",
	)
	return strings.Join(rapid.SliceOfN(rapid.SampledFrom(pieces), 1, 30).Draw(t, "pieces"), "")
})

func TestRenderedWordsDoNothingOnAForge(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		for range 10 {
			checkRendered(t, riskyMarkdown.Draw(t, "words"))
		}
	})
}

func TestRenderedCodeStaysExact(t *testing.T) {
	pieces := rapid.SampledFrom(
		[]string{"@a", "<b>", "&amp;", "\\", "*", "```", "|", " ", "\t", "\nx", "#1", "$", "[["},
	)
	rapid.Check(t, func(t *rapid.T) {
		typed := "x" + strings.Join(rapid.SliceOfN(pieces, 0, 12).Draw(t, "code"), "") + "\n"
		found := htmlCode.FindStringSubmatch(asHTML(Render("~~~\n"+typed+"~~~", 4000)))
		if found == nil || html.UnescapeString(found[1]) != typed {
			t.Fatalf("%q became %q", typed, found)
		}
	})
}

func TestRenderBoundsWhatGrowsWhenItIsWrittenOut(t *testing.T) {
	checkRendered(t, strings.Repeat("|a", 50)+"\n"+strings.Repeat("|-", 50)+strings.Repeat("\nb", 200))
	checkRendered(t, strings.Repeat("123456789. ", 12)+strings.Repeat("a\n", 200))
	checkRendered(t, "~~~\n"+strings.Repeat("`", 300)+"\n<img src=x>")
}

func FuzzRender(f *testing.F) {
	for words := range renderedTexts {
		f.Add(words)
	}
	f.Fuzz(func(t *testing.T, words string) { checkRendered(t, words) })
}
