package results

import (
	"bytes"
	"regexp"
	"strings"
)

var (
	cargoTarget = regexp.MustCompile(
		`^\s+(?:Running (?:unittests )?(\S+) \(.*?([\w-]+)-[0-9a-f]+(?:\.exe)?\)|(Doc-tests \S+))$`,
	)
	cargoTest = regexp.MustCompile(
		`^test (.+?)(?: \(line \d+\))?(?: - (?:should panic|compile fail|compile))? \.\.\. (?:(ok\b|FAILED|ignored)|.*)`,
	)
	cargoStatuses = map[string]Status{"ok": Passed, "FAILED": Failed, "ignored": Skipped}
)

// cargoOutput reads what cargo test prints.
type cargoOutput struct {
	// target names the file whose tests are running.
	target string
	// open is a test that prints between its name and its result, as with --nocapture on one thread.
	// Its status is the last one that has ended a line.
	open   string
	status Status
}

func (c *cargoOutput) read(run *Run, line string) {
	if found := match(cargoTarget, "-", line); found != nil {
		file, crate, docTests := found[1], found[2], found[3]
		run.saw(Cargo)
		c.open, c.status = "", "" // The last file's process may have died in a test.
		c.target = strings.TrimSpace(crate + " " + file + docTests)
		return
	}
	found := match(cargoTest, " ... ", line)
	if found != nil || strings.HasPrefix(line, "test result: ") {
		c.closeTest(run)
	}
	switch {
	case found != nil && found[2] != "":
		run.saw(Cargo)
		run.add(cargoStatuses[found[2]], c.target, found[1])
	case found != nil:
		c.open = found[1]
	}
	switch {
	case c.open == "":
	case strings.HasSuffix(line, "FAILED"):
		c.status = Failed
	case strings.HasSuffix(line, "ok"):
		c.status = Passed
	}
}

func (c *cargoOutput) closeTest(run *Run) {
	if c.status != "" {
		run.saw(Cargo)
		run.add(c.status, c.target, c.open)
	}
	c.open = ""
	c.status = ""
}

// awaits reports whether a line may end with the result of the open test.
func (c *cargoOutput) awaits(line []byte) bool {
	return c.open != "" && (bytes.HasSuffix(line, []byte("ok")) || bytes.HasSuffix(line, []byte("FAILED")))
}
