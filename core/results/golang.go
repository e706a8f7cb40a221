package results

import (
	"encoding/json"
	"io"
	"regexp"
	"strings"
)

var (
	goStatuses = map[string]Status{"PASS": Passed, "FAIL": Failed, "SKIP": Skipped}
	// A test's own output may lack a last line break, so these need not start their line.
	goStart   = regexp.MustCompile(`=== (?:RUN|CONT|NAME|PAUSE) +(\S*)$`)
	goResult  = regexp.MustCompile(`--- (PASS|FAIL|SKIP): (\S+) \(\d+\.\d+s\)$`)
	goPackage = regexp.MustCompile(`^(ok  |FAIL|\?   )\t(\S+)`)
	// With -cover, this is all that is printed of a package with no tests.
	goUntested = regexp.MustCompile(`^\t(\S+)\t+coverage: `)
)

// keptOfATest is how much of one test's output is held back, until it is known to have failed.
const keptOfATest = 4 << 10

// goEvent is one line of what go test prints with -json.
type goEvent struct{ Action, Package, Test, Output string }

func parseGoEvent(line string) (event goEvent, ok bool) {
	if !strings.HasPrefix(line, `{"Time":`) {
		return event, false
	}
	err := json.Unmarshal([]byte(line), &event)
	return event, err == nil && event.Action != ""
}

func (e goEvent) addTo(run *Run) {
	run.saw(Go)
	status := goStatuses[strings.ToUpper(e.Action)]
	if status != "" && e.Test == "" {
		run.sawPackage(e.Package)
	}
	if status != "" && e.Test != "" {
		run.add(status, e.Package, e.Test)
	}
}

// goOutput reads what go test prints with -v. A package is named only after its tests.
type goOutput struct {
	tests Run
	// printed is what each test that is running has printed, and speaking is the one that is printing now.
	printed  map[string]string
	speaking string
}

// read reports whether it has taken care of passing the line on.
func (g *goOutput) read(run *Run, line string, rest io.Writer) (taken bool) {
	if found := match(goStart, "=== ", line); found != nil {
		g.speaking, _, _ = strings.Cut(found[1], "/")
		return true
	}
	if found := match(goResult, "--- ", line); found != nil {
		top, _, _ := strings.Cut(found[2], "/")
		status := goStatuses[found[1]]
		g.tests.add(status, found[2])
		if status == Failed {
			_, _ = io.WriteString(rest, g.printed[top])
		}
		delete(g.printed, top)
		g.speaking = ""
		return status != Failed
	}
	if found := match(goUntested, "\tcoverage: ", line); found != nil {
		run.sawPackage(found[1])
	}
	if found := match(goPackage, "\t", line); found != nil {
		run.saw(Go)
		run.sawPackage(found[2])
		for name, status := range g.tests.Tests {
			run.add(status, found[2], name)
		}
		g.flush(rest)
		return false
	}
	if g.speaking == "" {
		return false
	}
	g.hold([]byte(line + "\n"))
	return true
}

// hold keeps the start of what a test prints, because the start of a panic says more than its end.
func (g *goOutput) hold(lines []byte) {
	if g.printed == nil {
		g.printed = map[string]string{}
	}
	text := g.printed[g.speaking]
	switch room := keptOfATest - len(text); {
	case len(lines) <= room:
		g.printed[g.speaking] = text + string(lines)
	case room > 0:
		g.printed[g.speaking] = text + string(lines[:room]) + "\n"
	}
}

// flush passes on what the tests have printed that never came to a result.
func (g *goOutput) flush(rest io.Writer) {
	for _, text := range g.printed {
		_, _ = io.WriteString(rest, text)
	}
	*g = goOutput{}
}
