package results

import (
	"regexp"
	"slices"
	"strings"
)

// Up to Node 22, node --test prints TAP to a pipe. Since then it prints what it calls spec.
var (
	tapSuite  = regexp.MustCompile(`^( *)# Subtest: (.*)`)
	tapResult = regexp.MustCompile(`^( *)(not )?ok \d+(?: -)? (.*?)(?: # ((?i:SKIP|TODO))\b.*)?$`)
	specLine  = regexp.MustCompile(`^( *)([▶✔✖﹣⚠]) (.*?)( \([\d.e-]+ms\))?( # .*)?$`)
	// testFile is a file that has named no test, which Node reports as one.
	testFile = regexp.MustCompile(`^\S+\.[cm]?[jt]s$|^/.*\.[cm]?[jt]s$`)
)

type nodeOutput struct {
	inTAP bool
	// suites are those that are open, the outermost first.
	suites    []string
	lastDepth int
	// spec has the tests of that format. Other programs print ticks too, so they count only once Node's summary has come.
	spec Run
	// repeating is set after that summary, where the failures are listed again.
	repeating bool
}

func (n *nodeOutput) read(run *Run, line string) {
	switch {
	case strings.HasPrefix(line, "TAP version "):
		n.inTAP = true
		run.saw(Node)
	case strings.HasPrefix(line, "ℹ tests "):
		run.saw(Node)
		run.Add(&n.spec)
		*n = nodeOutput{}
	case line == "✖ failing tests:":
		n.repeating = true
	case n.inTAP:
		n.readTAP(run, line)
	case !n.repeating:
		n.readSpec(line)
	}
}

func (n *nodeOutput) readTAP(run *Run, line string) {
	if found := tapSuite.FindStringSubmatch(line); found != nil {
		n.suites = append(n.suites[:min(len(found[1])/4, len(n.suites))], found[2])
	} else if found := tapResult.FindStringSubmatch(line); found != nil {
		n.result(run, len(found[1])/4, found[3], found[2] != "", found[4] != "")
	}
}

func (n *nodeOutput) readSpec(line string) {
	switch found := specLine.FindStringSubmatch(line); {
	case found == nil:
	case found[2] == "▶" && found[4] == "":
		n.suites = append(n.suites[:min(len(found[1])/2, len(n.suites))], found[3])
	case found[4] != "" && found[2] != "▶":
		n.result(&n.spec, len(found[1])/2, found[3], found[2] == "✖", found[5] != "" || found[2] == "﹣")
	}
}

func (n *nodeOutput) result(run *Run, depth int, name string, failed, skipped bool) {
	hasChildren := n.lastDepth > depth
	n.suites, n.lastDepth = n.suites[:min(depth, len(n.suites))], depth
	path := append(slices.Clone(n.suites), name)
	switch {
	case depth == 0 && testFile.MatchString(name): // Its name may be a path in this one copy.
		run.Scripts = true
	case skipped:
		run.add(Skipped, path...)
	case hasChildren: // A suite is no test, and its exit status tells if it fails by itself.
	case failed:
		run.add(Failed, path...)
	default:
		run.add(Passed, path...)
	}
}
