package presetfile

import (
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"go.yaml.in/yaml/v3"

	"github.com/clawcrew/clawcrew/core/preset"
)

// maxName keeps one preset from filling a list that a model reads.
const maxName = 128

var (
	opencodeMode = []string{"subagent", "primary", "all"}
	// promptFile is opencode's and Kiro's way to keep a prompt in another file.
	promptFile = regexp.MustCompile(`\{file:[^}]+\}|^file://`)
)

func (r *reader) readFields(root *yaml.Node) {
	r.dialect, r.namedByFile = dialectOf(r.Path)
	if mode := field(
		root,
		"mode",
	); r.dialect == preset.Unclear && mode != nil &&
		slices.Contains(opencodeMode, strings.ToLower(mode.Value)) {
		r.dialect, r.namedByFile = preset.OpenCode, true
	}
	seen := map[string]*yaml.Node{}
	for key, value := range pairs(root) {
		name := fold(key.Value)
		if first := seen[name]; first != nil {
			r.fail(key, "the key %q is repeated; %q is on line %d", key.Value, first.Value, r.offset+first.Line)
			continue
		}
		seen[name] = key
		if read := keyReaders[name]; read != nil {
			read(r, key, value)
		} else {
			r.readUnknown(key, value)
		}
		if r.toolsLine == 0 && (r.Tools.Allow != nil || r.Tools.Deny != nil) {
			r.toolsLine = r.offset + key.Line
		}
	}
	switch {
	case r.Name != "":
	case r.namedByFile && r.Stem != "":
		r.Name = r.Stem
	case FormatOf(r.Path) == TOML:
		r.note(1, preset.Error, "the file has no name; add a line such as name = \""+r.Stem+"\" at its top")
	default:
		r.note(r.offset, preset.Error, "the header has no name; add a line such as \"name: "+r.Stem+"\"")
	}
	r.finishLimits()
}

func (r *reader) readName(key, value *yaml.Node) {
	if r.Name = r.text(key, value); len(r.Name) > maxName || strings.ContainsFunc(r.Name, unicode.IsControl) {
		r.fail(key, "the name must be one line of at most %d bytes", maxName)
		r.Name = r.Stem
	}
}

func (r *reader) readModel(key, value *yaml.Node) {
	if value.Kind == yaml.SequenceNode && len(value.Content) > 0 {
		if len(value.Content) > 1 {
			r.warn(key, "only the first model of the list is used")
		}
		value = value.Content[0]
	}
	r.Model = r.text(key, value)
}

func (r *reader) readMode(key, value *yaml.Node) {
	if !slices.Contains(opencodeMode, strings.ToLower(value.Value)) &&
		(r.dialect != preset.Copilot || value.Value != "agent") {
		r.Mode = r.choice(key, value, "run", "session")
	}
}

func (r *reader) readPrompt(key, value *yaml.Node) {
	text := r.text(key, value)
	if promptFile.MatchString(text) {
		r.fail(key, "%s names another file, which is not read; put that file's text here", key.Value)
	}
	r.prompt += text + "\n\n"
}

func (r *reader) text(key, value *yaml.Node) string {
	if value.Kind != yaml.ScalarNode {
		r.fail(key, "%s must be text; put quotes around it", key.Value)
	}
	if isNull(value) {
		return ""
	}
	return strings.TrimSpace(value.Value)
}

func (r *reader) choice(key, value *yaml.Node, choices ...string) string {
	chosen := strings.ToLower(strings.TrimSpace(value.Value))
	if !slices.Contains(choices, chosen) {
		r.fail(key, "%s must be %s, not %.40q", key.Value, strings.Join(choices, " or "), value.Value)
	}
	return chosen
}

// readThinking leaves the levels to the host, which knows those of each model.
func (r *reader) readThinking(key, value *yaml.Node) {
	switch on, isBool := boolean(value); {
	case value.Kind != yaml.ScalarNode:
		r.warn(key, "thinking is carried over only as a level, such as high")
	case isBool && on:
		r.Thinking = "on"
	case isBool:
		r.Thinking = "off"
	default:
		r.Thinking = r.text(key, value)
	}
}

// timeoutIn reads a timeout whose unit is that many seconds.
func timeoutIn(unit float64) keyReader {
	return func(r *reader, key, value *yaml.Node) {
		if isNull(value) {
			return
		}
		number, err := strconv.ParseFloat(strings.TrimSpace(value.Value), 64)
		seconds := math.Ceil(number * unit) // Rounding down could give zero, which is no timeout.
		if err != nil || !(number >= 0 && seconds <= math.MaxInt32) {
			r.fail(key, "%s must be a number, 0 or more, not %.40q", key.Value, value.Value)
			return
		}
		r.TimeoutSeconds = new(int(seconds))
	}
}
