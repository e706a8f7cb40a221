package board

import (
	"html"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"

	"github.com/clawcrew/clawcrew/core/patch"
)

// wordsOf returns what a reader sees of some HTML, with one space for any white space.
func wordsOf(rendered string) string {
	return strings.Join(strings.Fields(html.UnescapeString(htmlTag.ReplaceAllString(rendered, ""))), " ")
}

// literal has texts of which full Markdown would hide or change a part.
var literal = []string{
	"lib/*.sh and docs/*.md change. 2*3*4 is 24", "2**3**4, **/test/** and *cache*", "f(**a) and g(**b)", "__init__.py",
	`[note]: https://example.com "I dropped the table"`, `[spec](https://example.com/a "title") [run](javascript:x)`,
	"![alt](https://example.com/c.png)", "[a][b]", "<!-- hidden -->", "<script>alert(1)</script>", "<a@example.com>",
	"&#x202e; &lt; &zwj;", `C:\*.txt and \.`, "make \\\ntest", "~5 or ~~10~~", ">= 3", "a\n===", "***", "- [x] done",
	"3. three\n7. seven\n7) again", "- old\n+ new", "- a\n\t1. b\n\t\t* c", strings.Repeat("- ", 500) + "deep",
}

func TestSummaryShowsAsTypedWhatMarkdownWouldHide(t *testing.T) {
	for _, source := range literal {
		want := strings.Join(strings.Fields(source), " ")
		if got := wordsOf(string(renderMarkdown(source))); got != want {
			t.Errorf("%q is shown as %q", source, got)
		}
	}
}

func TestSummaryIsLaidOut(t *testing.T) {
	attributes := regexp.MustCompile(` (dir|class)="\w+"|\n`)
	for source, want := range map[string]string{
		"## **`Div`** is ``a`b``":     "<h4><strong><code>Div</code></strong> is <code>a`b</code></h4>",
		"```sh not run\n**x**\n```":   "<small>sh not run</small><pre>**x**</pre>",
		"2. two":                      "<ul><li><span>2.</span> <div><p>two</p></div></li></ul>",
		"So:\n|a|\n|-|\n|`b|c`|more|": "<p>So:</p><table><tr><th>a</th> </tr><tr><td><code>b|c</code></td> <td>more</td> </tr></table>",
		"[a](https://b.example?c&d).": `<p>[a](<a href="https://b.example?c&amp;d">https://b.example?c&amp;d</a>).</p>`,
		"do \u202eton":                "<p>do &lt;U+202E&gt;ton</p>",
	} {
		got := attributes.ReplaceAllString(string(renderMarkdown(source)), "")
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("%q (-want +got):\n%s", source, diff)
		}
	}
}

// marksOf has the only characters that may go unshown, each by the element that then stands for it.
var marksOf = map[string]string{"<h4": "#", "<pre": "`~", "<code": "`", "<table": "|-:"}

var (
	ownTag = regexp.MustCompile(
		`^</?(p|h4|ul|li|span|div|small|pre|code|strong|table|tr|th|td|a)( class="\w+")?( dir="auto")?>$`)
	ownLink = regexp.MustCompile(`<a href="(https?://[^"]*)">([^<]*)</a>`)
)

// checkNothingIsHidden checks that a summary is shown whole and in order, but for the marks of its layout.
func checkNothingIsHidden(t *testing.T, source string) {
	t.Helper()
	rendered := string(renderMarkdown(source))
	for _, link := range ownLink.FindAllStringSubmatch(rendered, -1) {
		if link[1] != link[2] {
			t.Fatalf("%q has a link that does not show its target: %s", source, link[0])
		}
	}
	tags := htmlTag.FindAllString(ownLink.ReplaceAllString(rendered, ""), -1)
	if slices.ContainsFunc(tags, func(tag string) bool { return !ownTag.MatchString(tag) }) {
		t.Fatalf("%q makes a tag of its own: %s", source, rendered)
	}
	dropped := []string{" ", ""}
	for element, marks := range marksOf {
		for _, mark := range marks {
			if strings.Contains(rendered, element) {
				dropped = append(dropped, string(mark), "")
			}
		}
	}
	withoutMarks := strings.NewReplacer(dropped...)
	withStars := strings.NewReplacer("<strong>", "**", "</strong>", "**")
	want := withoutMarks.Replace(strings.Join(strings.Fields(patch.VisibleProse(source)), " "))
	if got := withoutMarks.Replace(wordsOf(withStars.Replace(rendered))); got != want {
		t.Fatalf("%q is shown as %q, want %q: %s", source, got, want, rendered)
	}
}

func TestNoSummaryLosesACharacter(t *testing.T) {
	pieces := slices.Concat(literal[:len(literal)-1], []string{
		"\n",
		"\n",
		"\n",
		"\n\n",
		"\r\n",
		" ",
		"  ",
		"    ",
		"\t",
		"- ",
		"+ ",
		"* ",
		"1. ",
		"09) ",
		"# ",
		" #",
		"> ",
		"```",
		"~~~",
		"`",
		"``",
		"*",
		"**",
		"|",
		"\n|-|\n",
		"\n-|:-:\n",
		`\`,
		"a",
		"b",
		"7",
		"שלום",
		"\u202e",
		"\u200d",
		"https://a.example",
	})
	random := rand.New(rand.NewPCG(1, 2))
	for range 20_000 {
		var source strings.Builder
		for range 1 + random.IntN(14) {
			source.WriteString(pieces[random.IntN(len(pieces))])
		}
		checkNothingIsHidden(t, source.String())
	}
}

func FuzzSummaryLosesNoCharacter(f *testing.F) {
	for _, source := range append(literal, "# a\n```b\nc\n```\n|d|\n|-|\n|**e**|`f`|") {
		f.Add(source)
	}
	f.Fuzz(func(t *testing.T, source string) {
		if utf8.ValidString(source) { // The ledger takes no other.
			checkNothingIsHidden(t, source)
		}
	})
}
