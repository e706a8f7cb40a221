package results

import (
	"regexp"
	"strings"
)

var (
	cargoTarget = regexp.MustCompile(
		`^\s+(?:Running (?:unittests )?(\S+) \(.*?([\w-]+)-[0-9a-f]+(?:\.exe)?\)|(Doc-tests \S+))$`,
	)
	cargoTest = regexp.MustCompile(
		`^test (.+?)(?: \(line \d+\))?(?: - (?:should panic|compile fail|compile))? \.\.\. (ok|FAILED|ignored)\b`,
	)
	cargoStatuses = map[string]Status{"ok": Passed, "FAILED": Failed, "ignored": Skipped}
)

// cargoOutput reads what cargo test prints.
type cargoOutput struct {
	// target names the file whose tests are running.
	target string
}

func (c *cargoOutput) read(run *Run, line string) {
	if found := cargoTarget.FindStringSubmatch(line); found != nil {
		file, crate, docTests := found[1], found[2], found[3]
		run.saw(Cargo)
		c.target = strings.TrimSpace(crate + " " + file + docTests)
		return
	}
	if found := cargoTest.FindStringSubmatch(line); found != nil {
		run.saw(Cargo)
		run.add(cargoStatuses[found[2]], c.target, found[1])
	}
}
