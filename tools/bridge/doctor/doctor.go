// Package doctor reports what would otherwise fail in silence, and mends what a setting can mend.
// It also holds the checks on the host that every plugin's doctor command shares.
package doctor

import (
	"encoding/json"
	"slices"

	"github.com/clawcrew/clawcrew/core/text"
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
	// Fix tells a person what to do.
	Fix string `json:"fix,omitempty"`
	// Setting is what --fix writes. It is nil if the fix is no setting, or is a person's to decide.
	Setting *Setting `json:"setting,omitempty"`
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

// MendedBy returns the finding with a setting for --fix to write. The setting must add to the config,
// and never overrule a value that a person has written there.
func (f Finding) MendedBy(setting Setting) Finding {
	f.Setting = &setting
	return f
}

// LeftToAPerson returns the findings without their settings, so that --fix passes over them.
func LeftToAPerson(findings []Finding) []Finding {
	left := slices.Clone(findings)
	for i := range left {
		left[i].Setting = nil
	}
	return left
}

// Setting is a value at a path of the host's config, as `openclaw config set --batch-json` takes it.
type Setting struct {
	Path  string `json:"path"`
	Value any    `json:"value"`
}

// Command returns the command that writes the setting, for a person to paste into a shell.
func (s Setting) Command() string {
	value, _ := json.Marshal(s.Value) // A setting holds plain data.
	return "openclaw config set " + text.ShellWord(s.Path) + " " + text.ShellWord(string(value))
}

// Set returns a fix that sets a key of the host's config, as a command that a shell can run.
func Set(path string, value any) string { return Setting{Path: path, Value: value}.Command() }
