// Package doctor reports what would otherwise fail in silence, and holds the
// checks on the host that every plugin's doctor command shares.
package doctor

import (
	"encoding/json"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/clawcrew/clawcrew/tools/bridge"
)

// Status is how a check came out.
type Status string

// Only a fault makes the command fail.
const (
	OK      Status = "ok"
	Warning Status = "warning"
	Fault   Status = "fault"
)

// Finding is the outcome of one check.
type Finding struct {
	Check   string `json:"check"`
	Status  Status `json:"status"`
	Message string `json:"message"`
	Fix     string `json:"fix,omitempty"`
}

// Pass reports a check that found nothing wrong.
func Pass(check, message string) Finding {
	return Finding{Check: check, Status: OK, Message: message}
}

// Warn reports something that may be meant, or that could not be checked.
func Warn(check, message, fix string) Finding {
	return Finding{Check: check, Status: Warning, Message: message, Fix: fix}
}

// Fail reports something that keeps the plugin from doing its job.
func Fail(check, message, fix string) Finding {
	return Finding{Check: check, Status: Fault, Message: message, Fix: fix}
}

// Set returns a fix that sets a key of the host's config, as a command that a shell can run.
func Set(path string, value any) string {
	text, _ := json.Marshal(value) // A fix holds plain data.
	return "openclaw config set " + shellWord(path) + " " + shellWord(string(text))
}

var plainWord = regexp.MustCompile(`^[\w.-]+$`)

func shellWord(text string) string {
	if plainWord.MatchString(text) {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}

// Flags are the doctor command's, to embed in a kong grammar.
type Flags struct {
	JSON bool `help:"Print the findings as JSON."`
}

// Report prints the findings, and returns [bridge.ErrReported] if one is a fault.
func (f Flags) Report(out io.Writer, findings []Finding) error {
	healthy := !slices.ContainsFunc(findings, func(f Finding) bool { return f.Status == Fault })
	if f.JSON {
		report, err := bridge.JSON(map[string]any{"ok": healthy, "findings": findings})
		if err != nil {
			return fmt.Errorf("print the findings as JSON: %w", err)
		}
		fmt.Fprintln(out, report.Text)
	} else {
		printFindings(out, findings)
	}
	if !healthy {
		return bridge.ErrReported
	}
	return nil
}

func printFindings(out io.Writer, findings []Finding) {
	for _, finding := range findings {
		fmt.Fprintf(out, "%-8s%s: %s\n", strings.ToUpper(string(finding.Status)), finding.Check, finding.Message)
		if finding.Fix != "" {
			fmt.Fprintf(out, "%8sfix: %s\n", "", finding.Fix)
		}
	}
}
