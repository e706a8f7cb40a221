package pull

import (
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/core/text"
)

const (
	maxSubject = 120
	// maxCommitBody is how much of a summary a commit takes, in bytes.
	maxCommitBody = 4000
	commitWidth   = 72
)

// CommitText returns the subject and the body of the commit that lands a task. The body may be empty.
// No line of either can pass for a trailer, or for anything else that git or we read in a message.
func CommitText(t *task.Task) (subject, body string) {
	t = t.ForForge()
	summary := strings.TrimSpace(visible(text.Head(t.Summary, maxCommitBody)))
	subject = subjectOf(t, summary)
	if strings.TrimSuffix(summary, ".") != subject {
		body = wrapped(Defuse(summary))
	}
	subject = Defuse(subject)
	if readByMachines.MatchString(subject) || autosquash.MatchString(subject) {
		subject = `"` + subject + `"`
	}
	return subject, body
}

func subjectOf(t *task.Task, summary string) string {
	switch {
	case t.Git != nil: // A revert and a merge are named as git names them.
		return t.Headline(maxSubject)
	case t.ShipTitle != "":
		return t.ShipTitle
	case !t.HasStockTitle():
		return t.Headline(maxSubject)
	}
	if sentence := firstSentence(summary); sentence != "" {
		return sentence
	}
	if t.Change == nil || t.Change.Proof == nil { // Only the checks see this one.
		return "Update the code"
	}
	var paths []string
	for _, file := range t.Change.Proof.Files {
		paths = append(paths, file.Path)
	}
	return text.Line("Update "+text.Some(paths, t.Change.Proof.FileCount, 2), maxSubject)
}

var (
	headingMark = regexp.MustCompile(`^#{1,6}[ \t]+`)
	itemMark    = regexp.MustCompile(`^ {0,3}(?:[-*+]|\d{1,3}[.)]) +`)
	fenceMark   = regexp.MustCompile("^[ \t]*(?:```[^`]*$|~~~)")
	sentenceEnd = regexp.MustCompile(`\. +\p{Lu}.*|[.:]$`)
)

// firstSentence returns the start of a summary's first line of prose, as short as a subject should be.
func firstSentence(summary string) string {
	for line := range strings.SplitSeq(summary, "\n") {
		if fenceMark.MatchString(line) {
			break
		}
		if headingMark.MatchString(line) || text.Blank(line) {
			continue
		}
		sentence := sentenceEnd.ReplaceAllString(text.Line(itemMark.ReplaceAllString(line, ""), len(line)), "")
		lines := breakLine(sentence, "", "")
		if len(lines) > 1 {
			return text.Line(lines[0]+text.Ellipsis, maxSubject)
		}
		return text.Line(sentence, maxSubject)
	}
	return ""
}

// readByMachines matches a line that means something in a commit's message.
var readByMachines = regexp.MustCompile(strings.Join([]string{
	// Trailers. A squash may indent ours, or put a star before them, so they are looked for like that too.
	`^[\s*]*(?i:fleetmind-[\w-]+|[\w-]+-(?:by|to|id)|cc|on-behalf-of|skip-checks)\s*:`,
	`^[A-Z]\w*(?:-\w+)+\s*:`,
	`^\s*(?:This reverts commit|\(cherry picked from commit) `,
	// What ends a message in a patch, or in an editor.
	`^(?:---|diff -|Index: |From [0-9a-f]{40})`,
	`^[#;\s-]*(?:>8|8<)\s*-`,
}, "|"))

var autosquash = regexp.MustCompile(`^(?:fixup|squash|amend)!`)

// wrapped breaks the long lines of a summary's prose, and leaves its code and its tables alone.
func wrapped(summary string) string {
	var lines []string
	inFence := false
	for line := range strings.SplitSeq(summary, "\n") {
		line = strings.TrimRight(line, " \t")
		if fenceMark.MatchString(line) {
			inFence = !inFence
		}
		isLaidOut := strings.HasPrefix(line, "    ") || strings.HasPrefix(line, "\t") || strings.HasPrefix(line, "|")
		if inFence || isLaidOut {
			lines = append(lines, line)
			continue
		}
		line = headingMark.ReplaceAllString(line, "") // An editor would drop it as a comment.
		lead := itemMark.FindString(line)
		if lead == "" {
			lead = line[:len(line)-len(strings.TrimLeft(line, " "))]
		}
		lines = append(lines, breakLine(line[len(lead):], lead, strings.Repeat(" ", len(lead)))...)
	}
	for i, line := range lines {
		if readByMachines.MatchString(line) {
			lines[i] = "> " + line
		}
	}
	return strings.Join(lines, "\n")
}

// breakLine fills lines with some words. The first line starts with lead, and the others with indent.
func breakLine(words, lead, indent string) (lines []string) {
	line := lead
	for i, word := range strings.Fields(words) {
		switch {
		case i == 0:
			line += word
		case utf8.RuneCountInString(line+" "+word) <= commitWidth:
			line += " " + word
		default:
			lines = append(lines, line)
			line = indent + word
		}
	}
	return append(lines, line)
}
