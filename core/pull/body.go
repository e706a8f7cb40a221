package pull

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"strings"

	"github.com/clawcrew/clawcrew/core/network"
	"github.com/clawcrew/clawcrew/core/plan"
	"github.com/clawcrew/clawcrew/core/proof"
	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/core/text"
)

// maxBody is below what either forge takes, in bytes.
const maxBody = 60_000

// Title returns the title of a plan's pull request.
func Title(v *plan.View) string { return Defuse(text.Line(withoutHosts(v).Title, 200)) }

// withoutHosts returns a plan with no refused host in its texts. One task may repeat what another was refused.
func withoutHosts(v *plan.View) *plan.View {
	var hosts []string
	for i := range v.Tasks {
		hosts = append(hosts, v.Tasks[i].HostNames()...)
	}
	conceal := network.Concealer(hosts)
	concealed := *v
	concealed.Title = conceal(v.Title)
	concealed.Request = conceal(v.Request)
	concealed.Tasks = nil
	for _, t := range v.Tasks {
		concealed.Tasks = append(concealed.Tasks, t.Concealed(conceal))
	}
	return &concealed
}

// ourPart returns what we say in a plan's pull request, in about room bytes. Only its last line can close an issue.
func ourPart(v *plan.View, room int) string {
	v = withoutHosts(v)
	// The more tasks there are, the less is said of each.
	for perTask := 4000; ; perTask /= 2 {
		body := bodyWithin(v, perTask)
		if len(body) <= room || perTask == 0 {
			return body
		}
	}
}

// bodyWithin returns the text, with each of a task's texts cut to about perTask bytes.
func bodyWithin(v *plan.View, perTask int) string {
	var decisions []string
	parts := testsSection(v, perTask)
	if v.Request != "" {
		parts = append(parts, requestHeading, Render(v.Request, 2*perTask))
	}
	parts = append(parts, tasksHeading)
	solvesIssue := true
	for i := range v.Tasks {
		t := &v.Tasks[i]
		if onlyProposed(t) {
			continue
		}
		if leavesIssueOpen(t) {
			solvesIssue = false
		}
		parts = append(parts, taskSection(t, perTask)...)
		decisions = append(decisions, personsDecisions(t, perTask)...)
	}
	parts = append(parts, "## What needed a person", cmp.Or(strings.Join(decisions, "\n"), "Nothing."))
	parts = append(parts, "## Cost", v.Used().String()+", not counting the PM's calls"+costEnding(v.ID))
	if v.Issue != nil {
		parts = append(parts, issueLine(v.Issue.Number, solvesIssue))
	}
	return strings.Join(parts, "\n\n")
}

func costEnding(planID string) string { return ", for FleetMind " + planID + "." }

// onlyProposed reports whether no person has ever agreed to a task.
func onlyProposed(t *task.Task) bool {
	dropped := t.Status == task.Abandoned && !t.Started()
	return t.Unstarted() || dropped
}

// leavesIssueOpen reports whether a part of what the issue asks for is missing, on account of a task.
func leavesIssueOpen(t *task.Task) bool {
	givenUp := t.Status == task.Abandoned && t.From(task.FromIssue)
	return givenUp || t.UndoneBy != ""
}

func issueLine(number int, solved bool) string {
	if solved {
		return fmt.Sprintf("Closes #%d", number)
	}
	return fmt.Sprintf("This is a part of #%d.", number)
}

// taskSection returns the paragraphs about one task. With a limit of 0, a task that has landed gets only its heading.
func taskSection(t *task.Task, limit int) []string {
	heading := "### " + Markdown(headlineOf(t, min(limit/10+20, 200)))
	if t.Landed() == "" {
		if t.Stage() == task.StageSignoff {
			return []string{heading, waitNotice(t)}
		}
		if t.Open() {
			return []string{heading, "This task has yet to land."}
		}
		return []string{heading, "This task was given up."}
	}
	parts := []string{heading + " (" + proof.Short(t.Landed()) + ")"}
	if limit == 0 {
		return parts
	}
	if t.Summary != "" {
		parts = append(parts, Render(t.Summary, limit))
	}
	if t.Change != nil && t.Change.Proof != nil {
		parts = append(parts, proofList(t.Change, limit))
	}
	if len(t.Refused) > 0 {
		parts = append(parts, "Along the way, the network refused it "+text.Count(len(t.Refused), "host")+".")
	}
	return parts
}

// headlineOf names a task as its commit does, once it has one.
func headlineOf(t *task.Task, limit int) string {
	if t.Landed() == "" {
		return t.Headline(limit)
	}
	return text.Line(subjectOf(t, visible(text.Head(t.Summary, maxCommitBody))), limit)
}

// waitReasons words the kinds of flag that keep work from being pushed. They name no file, since nothing of that
// work may leave the machine yet.
var waitReasons = map[proof.FlagKind]string{
	proof.StrayFile:     "It has a file that is seldom meant to be committed.",
	proof.ProtectedFile: "It changes a protected file, such as a lock file or a tool's config.",
	proof.Instructions:  "It changes a file that instructs agents.",
	proof.UncheckedCode: "It has code that the checks do not reach.",
	proof.LentHost:      "Its checks reach a host that the project does not allow.",
}

// waitNotice says why a task waits for a sign-off, and where to give that.
func waitNotice(t *task.Task) string {
	sentences := []string{"**This task waits for a person's sign-off, and is not pushed until then.**"}
	if t.AsksForSignoff() {
		sentences = append(sentences, "A sign-off was asked for when it was made.")
	}
	if t.Change != nil && t.Change.Proof != nil {
		for _, kind := range t.Change.Proof.Kinds() {
			if reason, known := waitReasons[kind]; known {
				sentences = append(sentences, reason)
			}
		}
		sentences = append(sentences, t.Change.Doubts()...)
	}
	sentences = append(sentences, "To see why and decide, write `/fleetmind show "+t.ID+"` in the chat.")
	return strings.Join(sentences, " ")
}

// proofList returns the account of a change's proof, as a Markdown list.
func proofList(change *task.Change, limit int) string {
	// The body has a section of its own for what needed a person, so the flags are left out here.
	unflagged := *change
	unflagged.Proof = new(*change.Proof)
	unflagged.Proof.Flags = nil
	unflagged.Proof.Mutants = nil                         // They get a list of their own.
	lines := strings.Split(unflagged.Account(), "\n")[1:] // The first line names the commit, as the heading does.
	if tests := change.Proof.Tests; tests != nil && tests.Failing.Count > 0 {
		lines = append(lines, "Without the change, these fail: "+tests.Failing.String())
	}
	escaped := Markdown(text.Head(strings.Join(lines, "\n"), limit))
	return "- " + strings.ReplaceAll(escaped, "\n", "\n- ") + MutantsItem(change.Proof.Mutants, limit)
}

// MutantsItem returns one more item for the list of a proof, with the survivors in a list below it.
func MutantsItem(mutants *proof.Mutants, limit int) string {
	if mutants == nil {
		return ""
	}
	// Between backticks nothing could be escaped, and a search of the source would find a marker there.
	asCode := func(code string) string { return "<code>" + Markdown(text.Head(code, limit/16)) + "</code>" }
	lines := mutants.LinesWith(asCode)
	for i := range lines {
		lines[i] = strings.TrimSpace(lines[i])
	}
	return "\n- " + strings.Join(lines, "\n  - ")
}

// personsDecisions lists what a person has decided on a task. It does not say who, since their name is
// from a private chat.
func personsDecisions(t *task.Task, limit int) (lines []string) {
	add := func(deed, words string) {
		detail := Markdown(text.Line(words, limit/4))
		lines = append(lines, fmt.Sprintf("- %s: %s %s", Markdown(t.Headline(60)), deed, detail))
	}
	for _, remark := range t.Remarks {
		if !remark.Person || limit == 0 {
			continue
		}
		if remark.Question != "" {
			add("a person answered its worker.", remark.Question+" — "+remark.Text)
		} else {
			add("a person wrote to its worker.", remark.Text)
		}
	}
	if len(t.Lent) > 0 {
		add("a person allowed it", text.Count(len(t.Lent), "host")+".")
	}
	if t.Change.ApprovedByPerson() {
		add("a person signed it off.", strings.Join(t.WhyPerson(), " "))
	}
	return lines
}

// Digest changes when a plan's tasks come, wait for a sign-off, end or are undone. What they spend meanwhile is not
// worth an edit.
func Digest(v *plan.View) string {
	sum := sha256.New()
	for i := range v.Tasks {
		t := &v.Tasks[i]
		fmt.Fprintln(sum, t.ID, t.Unstarted(), t.Ended(), t.UndoneBy)
		if t.Stage() == task.StageSignoff {
			fmt.Fprintln(sum, t.ShipID())
		}
	}
	return fmt.Sprintf("%.8x", sum.Sum(nil))
}
