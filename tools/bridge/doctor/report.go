package doctor

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/clawcrew/clawcrew/core/text"
	"github.com/clawcrew/clawcrew/tools/bridge"
)

// Flags are the doctor command's, to embed in a kong grammar.
type Flags struct {
	JSON bool `help:"Print the findings as JSON."`
	Fix  bool `help:"Apply the fixes that are settings, without asking. What your config refuses stays refused."`
}

// Report is the outcome of a doctor command, as --json prints it.
type Report struct {
	// Changes is nil without --fix.
	Changes []Change `json:"changes,omitzero"`
	// Findings are about the config as it is after the changes.
	Findings []Finding `json:"findings"`
	OK       bool      `json:"ok"`
}

// Change is a setting that --fix has written, and the check that asked for it.
type Change struct {
	Check string `json:"check"`
	Setting
}

// Finish ends a doctor command. It mends the findings if the flags ask for that, and prints the report.
// It returns [bridge.ErrReported] if a fault remains.
func (f Flags) Finish(
	ctx context.Context,
	setup *bridge.Setup,
	info bridge.Info,
	console *bridge.Console,
	findings []Finding,
) error {
	report := Report{Findings: findings}
	if f.Fix {
		report = mender{setup: setup, command: info.Command, notices: console.Err}.mend(ctx, findings)
	}
	report.OK = !slices.ContainsFunc(report.Findings, func(f Finding) bool { return f.Status == Fault })

	if f.JSON {
		result, err := bridge.JSON(report)
		if err != nil {
			return fmt.Errorf("print the findings as JSON: %w", err)
		}
		fmt.Fprintln(console.Out, result.Text)
	} else {
		report.PrintChanges(console.Out)
		report.PrintFindings(console.Out, info.Command)
	}
	if !report.OK {
		return bridge.ErrReported
	}
	return nil
}

// PrintChanges prints what --fix has written. Without --fix it prints nothing.
func (r Report) PrintChanges(out io.Writer) {
	if r.Changes != nil && len(r.Changes) == 0 {
		fmt.Fprintln(out, "Nothing was changed.")
	}
	for _, change := range r.Changes {
		fmt.Fprintf(out, "%-8s%s: %s = %s\n", "SET", change.Check, change.Path, text.JSON(change.Value, ""))
	}
}

// PrintFindings prints each finding with its fix. command is the plugin's word after `openclaw`.
func (r Report) PrintFindings(out io.Writer, command string) {
	hasTriedToFix := r.Changes != nil
	for _, finding := range r.Findings {
		fmt.Fprintf(out, "%-8s%s: %s\n", strings.ToUpper(string(finding.Status)), finding.Check, finding.Message)
		if finding.Fix != "" {
			fmt.Fprintf(out, "%8sfix: %s\n", "", finding.Fix)
		}
		if finding.Setting != nil && !hasTriedToFix {
			fmt.Fprintf(out, "%8s`openclaw %s doctor --fix` mends this\n", "", command)
		}
	}
}
