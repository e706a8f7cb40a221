package board_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/clawcrew/clawcrew/core/task"
)

func TestTasksPageIsAReview(t *testing.T) {
	f := sample(t)
	review := f.get("/?task="+divide, 200)
	f.same("summary", review.part("summary").all(`(<strong>.*</strong>|<a .*?>|<li>.*</li>)`), []string{
		"<strong><code>ErrZero</code></strong>", `<a href="https://go.dev/ref/spec#Integer_operators">`,
		"<li>Callers get a second result.</li>", "<li><code>make test</code> also runs the race detector.</li>",
	})
	f.says(review.part("proof"), "Proof passed", "exit 0 go vet ./... 0.8 s It printed nothing.", "go test ./... 2.4 s ok example.com/calc",
		"needs a person Makefile is protected.")
	f.says(review.part("review"), "reviewer approved it", "The zero case is covered now.")
	f.says(review.part("diff"), "2 files", "Makefile +1 −1 is protected", "calc.go +5 −2 @@")
	f.same("removed", review.part("diff").all(`class="remove" data-line="(.*?)</div>`),
		[]string{"2\">-\tgo test ./...", `4">-func Div(a, b int) int {`, "5\">-\treturn a / b"})
	f.says(review.part("facts"), "286,000 tokens ($1.14)", "2,000,000 tokens")

	const oldReason = "Zero is a wrong answer"
	f.says(review.part("work"), "!"+oldReason)
	f.says(review.part("history"), "Sent back by cli:ops", oldReason)
	f.says(f.get("/", 200), "!"+oldReason)
	f.act("do=reassign&worker=anvil&task="+divide, 200)
	f.says(f.get("/?task="+divide, 200).part("history"), "Reassigned to anvil by board:ops")
}

func TestFailedProofShowsItsOutputAndOffersNoSignoff(t *testing.T) {
	f := empty(t)
	base := f.commit(nil)
	id, commit := f.move(f.add("0000000a", "One", in("calc")), "ack"), f.commit(map[string]string{"é \"x\".txt": "if admin \u202e\n"})
	_, err := f.Move(t.Context(), id, task.Move{Action: task.Ship, Worker: "forge", Content: task.Content{Commit: commit}})
	must(t, err)
	f.update(id, task.Proved(task.Proof{
		Base: base, Commit: commit, Problem: "A check failed.", Commands: []task.CommandRun{{Command: "make", Exit: 2, Output: "want <nil>"}},
	}, task.Rules{}))
	review := f.get("/?task="+id, 200)
	f.says(review.part("proof"), "Proof failed", "This ship was turned down.", "exit 2 make", "want <nil>")
	f.says(review.part("diff"), `é "x".txt +1 −0`, "+if admin <U+202E>")
	f.says(review.part("decide"), "Sent back: A check failed.", "!Sign off")
}

func TestDiffThatIsTooLongOrElsewhereSaysSo(t *testing.T) {
	f := empty(t)
	f.commit(nil)
	id := f.move(f.add("0000000a", "One", in("calc")), "ack")
	f.prove(id, "", map[string]string{"a.txt": strings.Repeat(strings.Repeat("x", 4000)+"\n", 80), "z.txt": "last\n"})
	f.says(f.get("/?task="+id, 200).part("diff"), "more bytes", "z.txt +1 −0", "!+last")
	delete(f.Team.Projects, "calc")
	f.says(f.get("/?task="+id, 200).part("diff"), "this gateway has no repository", "z.txt +1 −0")
}

func TestPlanIsDrawnWholeFromAnyOfItsTasks(t *testing.T) {
	f := sample(t)
	f.add("0000000a", "Mentions "+divide)
	for _, id := range []string{parser, divide, manual} {
		plan := f.get("/?task="+id, 200).part("plan")
		f.same("nodes", plan.all(`id="node-(\w+)"`), []string{parser, modulo, divide, manual})
		f.same("rows", plan.all(`id="node-\w+" x="\d+" y="(\d+)"`), []string{"0", "108", "108", "216"})
		f.same("edges", len(plan.all(`class="(edge)"`)), 4)
		f.same("current", plan.all(`task=(\w+)"[^>]*aria-current`), []string{id})
	}
	f.same("a task that stands alone", f.get("/?task="+question, 200).part("plan"), page(""))
}

func TestPlanHasItsOwnTasksAndThoseThatTheTaskWaitsFor(t *testing.T) {
	f := empty(t)
	other, first, second := f.add("0000000a", "Of no plan"), "0000000b", "0000000c"
	inPlan := f.plan(first, second)
	f.add(first, "First", inPlan, after(other))
	f.add(second, "Linked to none", inPlan)
	f.add("0000000d", "Of a later plan", after(first))
	f.same("nodes", f.get("/?task="+first, 200).part("plan").all(`id="node-(\w+)"`), []string{second, other, first})
}

func TestMarkdownHasNoHTMLAndLinksOnlyToTheWeb(t *testing.T) {
	f := empty(t)
	for i, c := range []struct{ source, shown, link string }{
		{"<script>alert(1)</script>", "<script>alert(1)</script>", ""},
		{"a <img src=x onerror=y> b", "a <img src=x onerror=y> b", ""},
		{"[run](javascript:alert(1)) [act](/act) <file:///notes>", "run act file:///notes", ""},
		{"![chart](https://example.com/c.png)", "chart", "https://example.com/c.png"},
		{"See https://example.com/a?b=1&c=2.", "See https://example.com/a?b=1&c=2.", "https://example.com/a?b=1&c=2"},
		{strings.Repeat("[<b>", 2000), "[<b>[<b>", ""},
	} {
		summary := f.get("/?task="+f.move(f.add(fmt.Sprintf("%08x", i), "One"), "ack", "ship:"+c.source), 200).part("summary")
		f.says(summary, c.shown)
		f.same("link", strings.Join(summary.all(`href="(.*?)"`), " "), c.link)
		for _, tag := range summary.all(`<(\w+)`) {
			if !slices.Contains(strings.Fields("section h3 div p a em pre"), tag) {
				t.Errorf("%.40q made a %s", c.source, tag)
			}
		}
	}
}
