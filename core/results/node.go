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
	specLine  = regexp.MustCompile(`^( *)([▶✔✖﹣⚠]) (.*?)(?:( \([\d.e-]+ms\))( # .*)?)?$`)
	// TAP escapes the characters of a name that would start a directive.
	tapEscapes = strings.NewReplacer(`\#`, "#", `\\`, `\`)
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
	case n.inTAP && strings.HasPrefix(line, "# duration_ms "):
		*n = nodeOutput{}
	case n.inTAP:
		n.readTAP(run, line)
	case !n.repeating:
		n.readSpec(line)
	}
}

// TAP indents each level of suites by four spaces, and spec by two.
const tapIndent, specIndent = 4, 2

func (n *nodeOutput) readTAP(run *Run, line string) {
	if found := tapSuite.FindStringSubmatch(line); found != nil {
		n.openSuite(len(found[1])/tapIndent, tapEscapes.Replace(found[2]))
		return
	}
	if found := tapResult.FindStringSubmatch(line); found != nil {
		indent, not, name, directive := found[1], found[2], found[3], found[4]
		n.result(run, len(indent)/tapIndent, tapEscapes.Replace(name), nodeStatus(not != "", directive != ""))
	}
}

func (n *nodeOutput) readSpec(line string) {
	found := specLine.FindStringSubmatch(line)
	if found == nil {
		return
	}
	indent, mark, name, duration, remark := found[1], found[2], found[3], found[4], found[5]
	depth := len(indent) / specIndent
	switch {
	case depth > len(n.suites): // Mocha and AVA print ticks too, indented and under no suite of this form.
	case mark == "▶" && duration == "":
		n.openSuite(depth, name)
	case mark != "▶" && duration != "":
		n.result(&n.spec, depth, name, nodeStatus(mark == "✖", remark != "" || mark == "﹣"))
	}
}

func nodeStatus(failed, skipped bool) Status {
	switch {
	case skipped:
		return Skipped
	case failed:
		return Failed
	}
	return Passed
}

func (n *nodeOutput) openSuite(depth int, name string) {
	n.closeSuitesFrom(depth)
	n.suites = append(n.suites, name)
}

func (n *nodeOutput) closeSuitesFrom(depth int) { n.suites = n.suites[:min(depth, len(n.suites))] }

func (n *nodeOutput) result(run *Run, depth int, name string, status Status) {
	hasChildren := n.lastDepth > depth
	n.lastDepth = depth
	n.closeSuitesFrom(depth)
	switch {
	case depth == 0 && testFile.MatchString(name): // Its name may be a path in this one copy.
		run.Scripts = true
	case hasChildren && status != Skipped: // A suite is no test, and its exit status tells if it fails by itself.
	default:
		run.add(status, append(slices.Clone(n.suites), name)...)
	}
}
