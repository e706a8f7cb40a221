package proof

import (
	"fmt"
	"strings"

	"github.com/clawcrew/clawcrew/core/text"
)

// Mutants is what the tests made of small faults that we put into the changed lines, one at a time.
type Mutants struct {
	// Run counts the faults that built and whose run was not cut off, and Caught those that a test noticed.
	Run    int `json:"run"`
	Caught int `json:"caught"`
	// Survivors are the faults that no test noticed, up to MaxListed.
	Survivors []Mutant `json:"survivors"`
	// CutOff says that the time ran out before all had run.
	CutOff bool `json:"cutOff,omitempty"`
}

// Mutant is one line of a change, with a fault put in.
type Mutant struct {
	Path string `json:"path"`
	Line int    `json:"line"`
	// Was and Became are the line without its indentation. Became is "" for a statement that was dropped.
	Was    string `json:"was"`
	Became string `json:"became"`
}

// fewSurvivors is how many survivors an account shows.
const fewSurvivors = 3

// Lines says how many faults the tests caught. The first few that they did not follow, each on an indented line.
func (m *Mutants) Lines() []string { return m.LinesWith(asIs) }

func asIs(code string) string { return code }

// LinesWith is Lines for a page or a chat, in which mark sets each path and piece of code apart from our words.
func (m *Mutants) LinesWith(mark func(code string) string) []string {
	if m == nil {
		return nil
	}
	lines := []string{m.Heading()}
	for _, survivor := range m.Shown() {
		lines = append(lines, "  "+survivor.Describe(mark))
	}
	return lines
}

// Heading is the Summary, and the words that lead to the survivors that are shown.
func (m *Mutants) Heading() string {
	switch shown := len(m.Shown()); {
	case shown < len(m.Survivors):
		return fmt.Sprintf("%s The first %d that were not caught:", m.Summary(), shown)
	case shown > 0:
		return m.Summary() + " Not caught:"
	}
	return m.Summary()
}

// Summary gives the counts in a sentence or two.
func (m *Mutants) Summary() string {
	switch {
	case m.Run == 0 && m.CutOff:
		return "The time ran out before the tests had run with any fault that we put into the changed lines."
	case m.Run == 0:
		return "The tests could not be tried on any fault that we put into the changed lines."
	}
	const caught = "The tests caught %d of %s that we put into the changed lines."
	summary := fmt.Sprintf(caught, m.Caught, text.Count(m.Run, "fault"))
	if m.CutOff {
		summary += " There was no time for more."
	}
	return summary
}

// Shown returns the survivors that an account shows.
func (m *Mutants) Shown() []Mutant { return m.Survivors[:min(len(m.Survivors), fewSurvivors)] }

// MaxCode is how much of a line a Mutant keeps, in bytes.
const MaxCode = 240

// String says on one line where the fault was, and what it was.
func (m Mutant) String() string { return m.Describe(asIs) }

// Describe is String, with the place and each piece of code passed through mark.
func (m Mutant) Describe(mark func(code string) string) string {
	show := func(code string) string { return mark(text.Line(strings.TrimSuffix(code, " {"), MaxCode)) }
	place := mark(fmt.Sprintf("%s:%d", text.Line(m.Path, 200), m.Line))
	if m.Became == "" {
		return fmt.Sprintf("%s   %s   was dropped", place, show(m.Was))
	}
	return fmt.Sprintf("%s   %s   became   %s", place, show(m.Was), show(m.Became))
}
