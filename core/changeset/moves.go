package changeset

import (
	"regexp"
	"strings"
)

var (
	// definesTest matches the first line of a test that may be indented, as a method or within a suite.
	definesTest = regexp.MustCompile(`^\s*((async )?def test|(async )?fn |@|#\[|(it|test|describe|context)[ .(])`)
	// imports matches a line of a file's heading, which follows the tests that need it.
	imports = regexp.MustCompile(
		`^\s*((package|import|from|use|require|require_relative)\b.*|const .*require\(.*|(\w+ )?"[\w./-]+"|\))\s*$`,
	)
)

// block is one definition among the lines of a hunk, with no blank line and no indentation.
type block struct {
	text string
	// lines counts the hunk's lines that it stands for.
	lines int
	// movable is false for a mere statement, whose meaning depends on where it is.
	movable bool
	heading bool
}

// blocksOf splits some lines where a blank line is followed by one that is as little indented as the first.
func blocksOf(lines []string) (blocks []block) {
	depth := -1
	afterBlank := true
	leadingBlanks := 0
	for _, line := range lines {
		trimmed := strings.TrimSpace(line)
		if trimmed == "" {
			afterBlank = true
			if blocks == nil {
				leadingBlanks++
			} else {
				blocks[len(blocks)-1].lines++
			}
			continue
		}
		indent := strings.Index(line, trimmed)
		isHeading := imports.MatchString(line)
		headingEnds := blocks != nil && blocks[len(blocks)-1].heading && !isHeading
		if blocks == nil || afterBlank && indent <= depth || headingEnds {
			depth = indent
			movable := indent == 0 || definesTest.MatchString(line)
			blocks = append(blocks, block{lines: leadingBlanks, movable: movable, heading: isHeading})
			leadingBlanks = 0
		}
		afterBlank = false
		last := &blocks[len(blocks)-1]
		last.text += trimmed + "\n"
		last.lines++
	}
	return blocks
}

// sides returns the blocks that a diff removes and adds. Only source code has any.
func sides(d Diff) (removed, added []block) {
	if !testSource.MatchString(d.Path()) {
		return nil, nil
	}
	for _, hunk := range d.Hunks {
		removed = append(removed, blocksOf(hunk.Removed)...)
		added = append(added, blocksOf(hunk.Added)...)
	}
	return removed, added
}

// Remainder is the Diff of a test file, less the tests that have only moved to or from it.
type Remainder struct {
	Diff
	// GaveTests says that a test has moved from this file.
	GaveTests bool
}

// WithoutMoves takes out of some test files' diffs each definition that one removes and another adds unchanged.
// A file that has only given or taken such definitions counts as the Same.
func WithoutMoves(diffs []Diff) []Remainder {
	gone, come := map[string]int{}, map[string]int{}
	for _, d := range diffs {
		removed, added := sides(d)
		tally(gone, removed)
		tally(come, added)
	}
	remainders := make([]Remainder, len(diffs))
	for i, d := range diffs {
		removed, added := sides(d)
		given := take(come, removed)
		taken := take(gone, added)
		if given+taken > 0 {
			d.Removed -= given + headingLines(removed)
			d.Added -= taken + headingLines(added)
			d.Same = d.Removed == 0 && d.Added == 0
		}
		remainders[i] = Remainder{Diff: d, GaveTests: given > 0}
	}
	return remainders
}

func tally(counts map[string]int, blocks []block) {
	for _, b := range blocks {
		if b.movable && !b.heading {
			counts[b.text]++
		}
	}
}

// take uses up a match for each block that has one, and returns how many lines those blocks have.
func take(matches map[string]int, blocks []block) (lines int) {
	for _, b := range blocks {
		if b.movable && !b.heading && matches[b.text] > 0 {
			matches[b.text]--
			lines += b.lines
		}
	}
	return lines
}

func headingLines(blocks []block) (lines int) {
	for _, b := range blocks {
		if b.heading {
			lines += b.lines
		}
	}
	return lines
}
