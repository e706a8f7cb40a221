package presetfile

import (
	"bytes"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/clawcrew/clawcrew/core/preset"
)

// Format is what a file's name says about it.
type Format int

// A file of an Unsupported format is opened only to see whether it looks like an agent.
const (
	NoPreset Format = iota
	Markdown
	TOML
	Unsupported
)

// FormatOf goes by the ending of a file's name. A skill, a prompt file and a file of instructions are no presets.
func FormatOf(path string) Format {
	name := strings.ToLower(filepath.Base(path))
	switch filepath.Ext(name) {
	case ".md":
		if name == "skill.md" || strings.HasSuffix(name, ".prompt.md") || strings.HasSuffix(name, ".instructions.md") {
			return NoPreset
		}
		return Markdown
	case ".toml":
		return TOML
	case ".json", ".jsonc", ".json5", ".yaml", ".yml", ".markdown", ".mdx", ".txt":
		return Unsupported
	}
	return NoPreset
}

var (
	descriptionKey = regexp.MustCompile(`(?mi)^[ \t]*["']?description["']?[ \t]*[:=]`)
	// An agent in JSON or YAML has two of these keys near its top level, and one of the second kind.
	identityKey = regexp.MustCompile(`(?mi)^[ \t{-]{0,6}["']?(?:name|slug|description)["']? ?:`)
	agentKey    = regexp.MustCompile(
		`(?mi)^[ \t{-]{0,6}["']?(?:(?:system_?)?prompt|(?:developer_)?instructions?|roleDefinition|(?:allowed_?)?tools)["']? ?:`,
	)
	headedText = regexp.MustCompile(`\A\s*---\n(?:.*\n)*?name:`)
	// commandMark is what a slash command has, and an agent with no name would not.
	commandMark = regexp.MustCompile(`(?m)^argument-hint:|\$ARGUMENTS`)
)

func looksLikeAgent(path string, text []byte) bool {
	switch strings.ToLower(filepath.Ext(path)) {
	case ".markdown", ".mdx", ".txt":
		return headedText.Match(text)
	}
	if text = bytes.TrimSpace(text); !bytes.Contains(text, []byte("\n")) { // JSON on one line.
		text = bytes.ReplaceAll(text, []byte(","), []byte("\n"))
	}
	found := len(agentKey.FindAllIndex(text, 2))
	return found == 2 || found == 1 && identityKey.Match(text)
}

// stemOf takes the endings off a file's name, and tells whether they are Copilot's.
func stemOf(path string) (stem string, copilot bool) {
	stem = strings.TrimSuffix(filepath.Base(path), filepath.Ext(path))
	switch ending := filepath.Ext(stem); strings.ToLower(ending) {
	case ".agent", ".chatmode":
		return strings.TrimSuffix(stem, ending), true
	case ".md":
		return strings.TrimSuffix(stem, ending), false
	}
	return stem, false
}

// programFolders are the folders of the programs that name an agent by its file.
var programFolders = map[string]preset.Dialect{
	".github":   preset.Copilot,
	".opencode": preset.OpenCode,
	".kiro":     preset.Kiro,
	".cursor":   preset.Unclear,
}

// dialectOf tells what a file's path says of its format, and whether that format names by file.
func dialectOf(path string) (dialect preset.Dialect, namedByFile bool) {
	if _, copilot := stemOf(path); copilot {
		return preset.Copilot, true
	}
	folders := strings.Split(filepath.ToSlash(filepath.Dir(path)), "/")
	for i, folder := range slices.Backward(folders[:len(folders)-1]) {
		if dialect, found := programFolders[folder]; found && strings.HasPrefix(folders[i+1], "agent") {
			return dialect, true
		}
	}
	return preset.Unclear, false
}
