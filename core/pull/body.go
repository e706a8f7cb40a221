package pull

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"github.com/clawcrew/clawcrew/core/plan"
	"github.com/clawcrew/clawcrew/core/proof"
	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/core/text"
)

// maxBody is below what either forge takes, in bytes.
const maxBody = 60_000

// Title returns that of a plan's pull request.
func Title(v *plan.View) string { return Defuse(text.Line(v.Title, 200)) }

// Body returns the text of a plan's pull request. Only its last line can close an issue.
func Body(v *plan.View) string {
	for each := 4000; ; each /= 2 { // The more tasks there are, the less is said of each.
		if text := body(v, each); len(text) <= maxBody || each == 0 {
			return text
		}
	}
}

func body(v *plan.View, each int) string {
	var parts, decisions []string
	if v.Request != "" {
		parts = append(parts, "## Request", quoted(v.Request, 2*each))
	}
	parts = append(parts, "## Tasks")
	whole := true
	for i := range v.Tasks {
		t := &v.Tasks[i]
		if t.Unstarted() || t.Status == task.Abandoned && !t.Started() {
			continue // No person has agreed to it.
		}
		whole = whole && (t.Status != task.Abandoned || !t.From(task.FromIssue)) && t.UndoneBy == ""
		parts, decisions = append(parts, section(t, each)...), append(decisions, decided(t, each)...)
	}
	parts = append(
		parts,
		"## What needed a person",
		cmp.Or(strings.Join(decisions, "\n"), "Nothing."),
		"## Cost",
		v.Used().String()+", for FleetMind "+v.ID+".",
	)
	if v.Issue != nil && whole {
		parts = append(parts, fmt.Sprintf("Closes #%d", v.Issue.Number))
	} else if v.Issue != nil {
		parts = append(parts, fmt.Sprintf("This is a part of #%d.", v.Issue.Number))
	}
	return strings.Join(parts, "\n\n")
}

func section(t *task.Task, n int) []string {
	heading := "### " + Markdown(t.Headline(min(n/10+20, 200)))
	if t.Landed() == "" {
		return []string{
			heading,
			"This task " + map[bool]string{true: "has yet to land.", false: "was given up."}[t.Open()],
		}
	}
	parts := []string{heading + " (" + proof.Short(t.Landed()) + ")"}
	if t.Summary != "" && n > 0 {
		parts = append(parts, quoted(t.Summary, n))
	}
	if t.Change != nil && t.Change.Proof != nil && n > 0 {
		lines := slices.DeleteFunc(
			strings.Split(t.Change.Account(), "\n")[1:],
			func(line string) bool { return strings.HasPrefix(line, "Needs a person") },
		)
		if tests := t.Change.Proof.Tests; tests != nil && tests.Failing.Count > 0 {
			lines = append(lines, "Without the change, these fail: "+tests.Failing.String())
		}
		parts = append(parts, "- "+strings.ReplaceAll(Markdown(text.Head(strings.Join(lines, "\n"), n)), "\n", "\n- "))
	}
	return parts
}

// decided lists what a person has decided on a task. It does not say who: that is a name in a private chat.
func decided(t *task.Task, n int) (lines []string) {
	add := func(format, words string) {
		lines = append(lines, "- "+Markdown(t.Headline(60))+": "+fmt.Sprintf(format, Markdown(text.Line(words, n/4))))
	}
	for _, r := range t.Remarks {
		if r.Person && r.Question != "" && n > 0 {
			add("a person answered its worker. %s", r.Question+" — "+r.Text)
		} else if r.Person && n > 0 {
			add("a person wrote to its worker. %s", r.Text)
		}
	}
	if t.Change.ApprovedByPerson() {
		add("a person signed it off. %s", strings.Join(t.WhyPerson(), " "))
	}
	return lines
}

func quoted(words string, n int) string {
	return "> " + strings.ReplaceAll(Markdown(text.Head(strings.TrimSpace(words), n)), "\n", "\n> ")
}

// StatusName is that of the commit status which carries our proof.
const StatusName = "clawcrew/proof"

// Status returns the description of that status, for a task that has landed.
func Status(t *task.Task) string {
	switch p := t.Change.Proof; {
	case len(p.Commands) == 0:
		return "The project has no checks, so none ran."
	case p.Tests == nil:
		return "The checks pass, on a clean copy."
	default:
		return p.Tests.String()
	}
}

// Marker is in each comment of ours, so that a try whose reply was lost can be found.
func Marker(id string) string { return "<!-- clawcrew " + id + " -->" }

// Reply answers the review that a task has landed for.
func Reply(t *task.Task) string {
	return strings.TrimSuffix(
		fmt.Sprintf("The changes that were asked for are in %s.\n\n%s", t.Landed(), quoted(t.Summary, 4000)),
		"\n\n> ",
	)
}

// Digest changes when a plan's tasks come, end or are undone. What they spend meanwhile is not worth an edit.
func Digest(v *plan.View) string {
	sum := sha256.New()
	for i := range v.Tasks {
		t := &v.Tasks[i]
		fmt.Fprintln(sum, t.ID, t.Unstarted(), t.Ended(), t.UndoneBy)
	}
	return fmt.Sprintf("%.8x", sum.Sum(nil))
}
