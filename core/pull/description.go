package pull

import (
	"slices"
	"strings"

	"github.com/yuin/goldmark/ast"

	"github.com/clawcrew/clawcrew/core/plan"
)

// Our part of a pull request's description lies between these two lines. The rest is people's.
const (
	beginMark = "<!-- clawcrew: FleetMind rewrites what follows. Write above this line, or below its end. -->"
	endMark   = "<!-- clawcrew: end -->"
)

// The headings that our part can start with, in their order.
const (
	testsHeading   = "## Tests to look at"
	requestHeading = "## Request"
	tasksHeading   = "## Tasks"
)

// Body returns the description of a new pull request.
func Body(v *plan.View) string { return Describe(v, "") }

// Describe returns a pull request's description with our part brought up to date, and every other byte as it was.
// If it has no part of ours, that goes at its end.
func Describe(v *plan.View, current string) string {
	lines := slices.Collect(strings.Lines(current))
	first, last := ourLines(ownLines(current), v)
	var before, after string
	switch {
	case first >= 0:
		before = strings.Join(lines[:first], "")
		lineEnd := lines[last][len(strings.TrimRight(lines[last], "\r\n")):]
		after = lineEnd + strings.Join(lines[last+1:], "")
	case strings.TrimSpace(current) != "":
		before = current + "\n\n"
	}
	ours := ourPart(v, maxBody-len(before)-len(after))
	return before + beginMark + "\n\n" + ours + "\n\n" + endMark + after
}

// ownLines returns a description's lines without their ends. Those in a person's block of code are left empty,
// since a mark there is only quoted.
func ownLines(description string) (lines []string) {
	source := []byte(description)
	inCode := map[int]bool{}
	for node := parseMarkdown(source).FirstChild(); node != nil; node = node.NextSibling() {
		code := node.Lines()
		if node.Kind() != ast.KindFencedCodeBlock || code.Len() == 0 {
			continue
		}
		if code.At(code.Len()-1).Stop == len(source) { // It was never closed, and has swallowed our part.
			continue
		}
		for i := range code.Len() {
			inCode[code.At(i).Start] = true
		}
	}
	offset := 0
	for line := range strings.Lines(description) {
		if inCode[offset] {
			lines = append(lines, "")
		} else {
			lines = append(lines, strings.TrimRight(line, " \t\r\n"))
		}
		offset += len(line)
	}
	return lines
}

// ourLines returns the first and the last line of our part, or -1 for both. Where a mark is missing, because it was
// deleted or an earlier release wrote none, the part is known by its own first and last lines.
func ourLines(lines []string, v *plan.View) (first, last int) {
	last = lastIndex(lines, func(line string) bool { return line == endMark })
	if last < 0 {
		last = unmarkedEnd(lines, v)
	}
	if last < 0 {
		return -1, -1
	}
	first = lastIndex(lines[:last], func(line string) bool { return line == beginMark || line == endMark })
	if first < 0 || lines[first] == endMark {
		first = unmarkedStart(lines[:last])
	}
	if first < 0 {
		return -1, -1
	}
	return first, last
}

// unmarkedEnd finds the line about the cost, or the one about the issue after that.
func unmarkedEnd(lines []string, v *plan.View) int {
	cost := lastIndex(lines, func(line string) bool {
		return strings.HasSuffix(line, costEnding(v.ID)) && !strings.HasPrefix(line, ">")
	})
	if cost < 0 || v.Issue == nil || cost+2 >= len(lines) || lines[cost+1] != "" {
		return cost
	}
	next := lines[cost+2]
	if next == issueLine(v.Issue.Number, true) || next == issueLine(v.Issue.Number, false) {
		return cost + 2
	}
	return cost
}

// unmarkedStart finds the heading of the tasks, or the first of our headings that stand directly before that.
func unmarkedStart(lines []string) int {
	first := lastIndex(lines, func(line string) bool { return line == tasksHeading })
	for _, section := range []struct{ heading, lineStart string }{{requestHeading, ">"}, {testsHeading, "- "}} {
		isOutside := func(line string) bool {
			return line != "" && !strings.HasPrefix(strings.TrimLeft(line, " "), section.lineStart)
		}
		above := lastIndex(lines[:max(first, 0)], isOutside)
		if above >= 0 && lines[above] == section.heading {
			first = above
		}
	}
	return first
}

func lastIndex(lines []string, matches func(string) bool) int {
	for i, line := range slices.Backward(lines) {
		if matches(line) {
			return i
		}
	}
	return -1
}
