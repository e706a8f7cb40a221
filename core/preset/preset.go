// Package preset holds the rules of subagent presets: what a tool's name means
// in each format, what a set of limits permits, and which file wins a name.
package preset

import (
	"fmt"
	"strings"
)

// Preset is what one file says about a subagent, apart from its prompt.
type Preset struct {
	Name        string `json:"name"`
	Description string `json:"description"`
	Model       string `json:"model,omitempty"`
	Thinking    string `json:"thinking,omitempty"`
	// TimeoutSeconds is nil for the host's default. Zero means no timeout.
	TimeoutSeconds *int   `json:"timeoutSeconds,omitempty"`
	Mode           string `json:"mode"`
	Cleanup        string `json:"cleanup"`
	Sandbox        string `json:"sandbox"`
	Tools          Policy `json:"tools"`
	// Agents names the only presets that the child may spawn. Nil is any.
	Agents []string `json:"agents,omitzero"`
	// Confined holds the child's file tools to its working folder. A shell cannot
	// be held there, so the child has one only in a sandbox.
	Confined bool `json:"confined,omitempty"`
}

// Severity says whether a problem stops a preset from being spawned.
type Severity string

// Only an error stops it.
const (
	Error   Severity = "error"
	Warning Severity = "warning"
)

// Problem is something wrong with a file, or lost in reading it.
type Problem struct {
	File     string   `json:"file"`
	Line     int      `json:"line"`
	Severity Severity `json:"severity"`
	Message  string   `json:"message"`
}

func (p Problem) String() string { return fmt.Sprintf("%s:%d: %s", p.File, p.Line, p.Message) }

// Inherit is the model name that stands for the parent's model.
const Inherit = "inherit"

// ModelWith returns the preset's model once the aliases, which match in any letter
// case, are applied. It is empty when the preset names none.
func (p Preset) ModelWith(aliases map[string]string) string {
	model, exact := aliases[p.Model]
	if !exact {
		model = p.Model
		matched := ""
		for alias, target := range aliases {
			// Of several spellings the last in order wins, whatever the map's order.
			if strings.EqualFold(alias, p.Model) && alias > matched {
				matched = alias
				model = target
			}
		}
	}
	if strings.EqualFold(model, Inherit) {
		return Inherit
	}
	return model
}

// IsModelRef tells a provider/model from a bare name, such as "sonnet" or a
// model picker's "GPT-5 (copilot/preview)".
func IsModelRef(model string) bool {
	return strings.Contains(model, "/") && !strings.Contains(model, " ")
}
