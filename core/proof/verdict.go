package proof

import (
	"strings"

	"github.com/clawcrew/clawcrew/core/text"
)

// Verdict is what becomes of a change. People's scripts read these strings, so they never change.
type Verdict string

// The verdicts.
const (
	// Pass could land unasked.
	Pass Verdict = "pass"
	// Fail goes back to its author.
	Fail Verdict = "fail"
	// Ask needs a person.
	Ask Verdict = "ask"
)

// Verdict returns what follows from the proof alone.
func (p *Proof) Verdict() Verdict {
	switch {
	case !p.Passed:
		return Fail
	case len(p.Flags) > 0:
		return Ask
	default:
		return Pass
	}
}

// Findings is the Account for a reader who has room: it gives a problem in full. It does not name the commits.
func (p *Proof) Findings() (lines []string) {
	if p.Passed {
		return p.Account(nil)[1:]
	}
	if p.FileCount > 0 {
		lines = append(lines, p.filesLine())
	}
	return append(lines, strings.Split("Failed: "+text.Printable(p.Problem), "\n")...)
}
