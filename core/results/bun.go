package results

import (
	"regexp"
	"strings"
)

var (
	bunFile    = regexp.MustCompile(`^(?:::group::)?(\S.*\.[cm]?[jt]sx?):$`)
	bunTest    = regexp.MustCompile(`^(\(\w+\)|[✓✗»✎]) (.*?)(?: \(attempt \d+\))?(?: \[[\d.]+m?s\])?$`)
	bunSummary = regexp.MustCompile(`^\d+ tests? (?:skipped|failed|todo):$`)
	// Bun uses the signs where it prints colours.
	bunStatuses = map[string]Status{
		"(pass)": Passed, "(fail)": Failed, "(skip)": Skipped, "(todo)": Skipped,
		"✓": Passed, "✗": Failed, "»": Skipped, "✎": Skipped,
	}
)

// bunOutput reads what bun test prints, from its first line to the summary, which repeats some tests.
type bunOutput struct {
	running bool
	file    string
}

func (b *bunOutput) read(run *Run, line string) {
	if strings.HasPrefix(line, "bun test v") {
		run.saw(Bun)
		*b = bunOutput{running: true}
	}
	if !b.running {
		return
	}
	if found := bunTest.FindStringSubmatch(line); found != nil && bunStatuses[found[1]] != "" {
		run.add(bunStatuses[found[1]], b.file, strings.ReplaceAll(found[2], " > ", separator))
		return
	}
	if found := bunFile.FindStringSubmatch(line); found != nil {
		b.file = found[1]
	}
	b.running = !bunSummary.MatchString(line) && !strings.HasPrefix(line, "Ran ")
}
