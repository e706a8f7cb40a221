package presetfile

import (
	"iter"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"go.yaml.in/yaml/v3"

	"github.com/clawcrew/clawcrew/core/preset"
)

// maxName keeps one preset from filling a list that a model reads.
const maxName = 128

// Keys are compared without letter case, hyphens or underscores.
var separators = strings.NewReplacer("-", "", "_", "")

func fold(key string) string { return separators.Replace(strings.ToLower(key)) }

var (
	// notCarried are settings of other programs that have no effect here.
	notCarried = strings.Fields(`maxturns steps maxsteps temperature topp mcpservers agents handoffs hooks skills memory
		disablemodelinvocation disable infer permissionmode isolation effort reasoningeffort readonly prompt`)
	// limitKeys are those in which a slip of typing would lift a limit.
	limitKeys    = []string{"tools", "allowedTools", "disallowedTools", "permission", "permissions", "sandbox"}
	settingKeys  = []string{"description", "model", "thinking", "timeoutSeconds", "cleanup"}
	opencodeMode = []string{"subagent", "primary", "all"}
)

func pairs(mapping *yaml.Node) iter.Seq2[*yaml.Node, *yaml.Node] {
	return func(yield func(key, value *yaml.Node) bool) {
		for pair := range slices.Chunk(mapping.Content, 2) {
			if !yield(pair[0], pair[1]) {
				return
			}
		}
	}
}

func isNull(node *yaml.Node) bool { return node.Tag == "!!null" }

func (r *reader) readFields(root *yaml.Node) {
	if _, copilot := stemOf(r.Path); copilot {
		r.dialect = preset.Copilot
	}
	for key, value := range pairs(root) {
		if r.dialect == preset.Unclear && fold(key.Value) == "mode" && slices.Contains(opencodeMode, strings.ToLower(value.Value)) {
			r.dialect = preset.OpenCode
		}
	}
	seen := map[string]*yaml.Node{}
	for key, value := range pairs(root) {
		name := fold(key.Value)
		if first := seen[name]; first != nil {
			r.fail(key, "the key %q is repeated; %q is on line %d", key.Value, first.Value, r.offset+first.Line)
			continue
		}
		seen[name] = key
		r.readField(name, key, value)
	}
	switch {
	case r.Name != "":
	case r.dialect != preset.Unclear && r.Stem != "":
		r.Name = r.Stem // These formats name an agent by its file.
	default:
		r.note(r.offset, preset.Error, "the header has no name; add a line such as \"name: "+r.Stem+"\"")
	}
	r.Tools.Deny = slices.Compact(slices.Sorted(slices.Values(r.Tools.Deny)))
	slices.Sort(r.Tools.Allow)
	r.Tools.Allow = slices.Compact(r.Tools.Allow)
	if r.Err() == nil {
		for _, hole := range r.Tools.Loopholes() {
			r.note(r.toolsLine, preset.Warning, hole)
		}
	}
}

func (r *reader) readField(name string, key, value *yaml.Node) {
	switch name {
	case "name":
		if r.Name = r.text(key, value); len(r.Name) > maxName || strings.ContainsFunc(r.Name, unicode.IsControl) {
			r.fail(key, "the name must be one line of at most %d bytes", maxName)
			r.Name = r.Stem
		}
	case "description":
		r.Description = r.text(key, value)
	case "model":
		if value.Kind == yaml.SequenceNode && len(value.Content) > 0 {
			if len(value.Content) > 1 {
				r.warn(key, "only the first model of the list is used")
			}
			value = value.Content[0]
		}
		r.Model = r.text(key, value)
	case "thinking":
		r.readThinking(key, value)
	case "timeoutseconds", "runtimeoutseconds":
		r.readTimeout(key, value, 1)
	case "timeoutmins":
		r.readTimeout(key, value, 60)
	case "mode":
		if !slices.Contains(opencodeMode, strings.ToLower(value.Value)) && (r.dialect != preset.Copilot || value.Value != "agent") {
			r.Mode = r.choice(key, value, "run", "session")
		}
	case "cleanup":
		r.Cleanup = r.choice(key, value, "delete", "keep")
	case "sandbox":
		r.Sandbox = r.choice(key, value, "inherit", "require")
	case "tools", "allowedtools", "disallowedtools", "excludetools", "deniedtools", "permission", "permissions":
		r.readLimit(name, key, value)
	case "allow", "deny", "tools.allow", "tools.deny":
		r.fail(key, "%q is at the top level, where it limits nothing; indent allow: and deny: under tools:", key.Value)
	default:
		r.readUnknown(name, key)
	}
}

func (r *reader) readUnknown(name string, key *yaml.Node) {
	slipOf := func(known string) bool { return preset.Distance(name, strings.ToLower(known)) <= 1+len(known)/12 }
	if i := slices.IndexFunc(limitKeys, slipOf); i >= 0 {
		r.fail(key, "unknown key %q; did you mean %q?", key.Value, limitKeys[i])
	} else if i := slices.IndexFunc(settingKeys, slipOf); i >= 0 {
		r.warn(key, "unknown key %q; did you mean %q?", key.Value, settingKeys[i])
	} else if slices.Contains(notCarried, name) || strings.Contains(name, "tool") || strings.HasPrefix(name, "timeout") {
		r.warn(key, "%q is not carried over, and has no effect here", key.Value)
	}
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

func (r *reader) readTimeout(key, value *yaml.Node, unit float64) {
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

// boolean also takes the older YAML spellings, such as no and off.
func boolean(node *yaml.Node) (value, ok bool) {
	if node.Kind != yaml.ScalarNode || isNull(node) {
		return false, false
	}
	err := node.Decode(&value)
	return value, err == nil
}
