package results

import (
	"regexp"
	"strings"
)

// nextestStatusWidth is the column to which nextest aligns the end of a status.
const nextestStatusWidth = 12

var (
	nextestStart = regexp.MustCompile(`^ +Starting \d+ tests? across \d+ binar`)
	nextestTest  = regexp.MustCompile(`^ *(?:TRY \d+ )?([A-Z][A-Z0-9+ -]*) \[[ \d.s]*\] (?:\([^)]*\) )?(\S+) (.+)$`)
)

// nextestOutput reads what cargo nextest prints, from its first test to the summary, which repeats some.
type nextestOutput struct {
	running bool
	// tests has the last try of each test.
	tests map[string]Status
}

func (n *nextestOutput) read(run *Run, line string) {
	if match(nextestStart, "Starting ", line) != nil {
		run.saw(Cargo) // Its tests lie among the code in the same way.
		*n = nextestOutput{running: true, tests: map[string]Status{}}
	}
	if !n.running {
		return
	}
	if strings.HasPrefix(line, "     Summary [") {
		run.Add(&Run{Tests: n.tests})
		*n = nextestOutput{}
		return
	}
	found := nextestTest.FindStringSubmatch(line)
	if found == nil || len(n.tests) >= maxTests {
		return
	}
	name := found[2] + separator + found[3]
	switch found[1] {
	case "START", "RETRY", "SLOW", "TERMINATING", "SETUP", "SETUP PASS": // These are no test's result.
	case "PASS", "LEAK", "TIMEOUT-PASS", "TMPASS":
		n.tests[name] = Passed
	case "SKIP":
		n.tests[name] = Skipped
	default:
		n.tests[name] = Failed
	}
}
