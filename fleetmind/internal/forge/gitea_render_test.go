package forge_test

import (
	"html"
	"io"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/clawcrew/clawcrew/core/pull"
	"github.com/clawcrew/clawcrew/core/text"
	"github.com/clawcrew/clawcrew/fleetmind/internal/forge"
)

func TestGiteaRendersAWorkersMarkdownAndActsOnNoneOfIt(t *testing.T) {
	f := newFixture(t, forge.Gitea)
	token := got(f.people.Gitea.Token(f.Context(), bot, "write:misc")).in(f)
	page := func(markdown string) string {
		body := text.JSON(map[string]string{"Mode": "comment", "Text": markdown}, "")
		url := f.people.Gitea.URL + "/api/v1/markdown"
		request := got(
			http.NewRequestWithContext(f.Context(), http.MethodPost, url, strings.NewReader(string(body))),
		).in(f)
		request.Header.Set("Authorization", "token "+token)
		request.Header.Set("Content-Type", "application/json")
		response, err := http.DefaultClient.Do(request)
		f.ok(err)
		defer response.Body.Close()
		return string(got(io.ReadAll(response.Body)).in(f))
	}
	const code = "@" + maintainer + " <b> a[0] * 2"
	const words = "# Cost\n\n- **bold** and `" + code + "`\n\n| a |\n|---|\n| b |\n\n" +
		"@" + maintainer + " &#64;" + maintainer + " ![i](https://a.example/i.png) <img src=x> [[i.png]] $x$ <!-- hidden -->" +
		"\n\n<details>folded</details>\n\n```mermaid\ngraph TD\n```"
	live := regexp.MustCompile(`<img|<h1|<details|href="[^"]*/` + maintainer + `"|language-mermaid|language-math`)
	f.equal("the words as they were are live", len(live.FindAllString(page(words), -1)) >= 5, true)

	rendered := page(pull.Render(words, 4000))
	f.equal("what is live", live.FindString(rendered), "")
	for _, want := range []string{"<li>", "<strong>bold</strong>", "<table>", html.EscapeString(code) + "</code>", "hidden"} {
		f.equal("has "+want+" in "+rendered, strings.Contains(rendered, want), true)
	}
}
