package presetfile

import (
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/clawcrew/clawcrew/core/preset"
)

// maxNames bounds a list of tools, which every tool call is checked against.
const maxNames = 1000

// toolName is an entry that can name a tool. Any other would deny nothing.
var toolName = regexp.MustCompile(`^[\w*./:@-]+(\s*\([^()]*(\([^()]*\)[^()]*)*\))?$`)

// entry is one tool's name, and where it stands.
type entry struct {
	name string
	at   *yaml.Node
}

func (r *reader) readTools(key, value *yaml.Node) {
	if value.Kind == yaml.MappingNode {
		r.readToolMap(key, value)
	} else {
		r.allow(r.list(key, value), r.dialect)
	}
}

// readAgents reads Copilot's list of the agents that this one may start. Codex has a table of limits on them there.
func (r *reader) readAgents(key, value *yaml.Node) {
	if value.Kind == yaml.MappingNode {
		stricter(withhold("task"), "the child cannot spawn")(r, key, value)
		return
	}
	names := []string{}
	for _, agent := range r.list(key, value) {
		names = append(names, agent.name)
	}
	if len(names) == 0 {
		withhold("task")(r, key, value)
	}
	if !slices.Contains(names, "*") {
		r.Agents = names
	}
}

// finishLimits applies what depends on every key, and warns of what is left open.
func (r *reader) finishLimits() {
	tools := &r.Tools
	if len(r.Agents) > 0 && tools.Allow != nil && tools.Permits("sessions_spawn") {
		tools.Allow = append(tools.Allow, "spawn_agent") // Only that tool can start a preset.
	}
	if r.readOnly {
		*tools = tools.ReadOnly()
	}
	tools.Deny = slices.Compact(slices.Sorted(slices.Values(tools.Deny)))
	slices.Sort(tools.Allow)
	tools.Allow = slices.Compact(tools.Allow)
	if r.Err() != nil {
		return
	}
	if r.Confined && tools.Permits("exec") {
		r.warn(
			r.confinedAt,
			"%q holds the child to its working folder, which a shell could leave, so it has a shell only in a sandbox",
			r.confinedAt.Value,
		)
	}
	for _, tool := range preset.WorkspaceTools() {
		if slices.Contains(tools.Allow, tool) && !tools.Permits("read") {
			r.note(
				r.toolsLine,
				preset.Warning,
				tool+" shows what is in files, so it is withheld unless read is permitted too",
			)
		}
	}
	for _, hole := range tools.Loopholes() {
		r.note(r.toolsLine, preset.Warning, hole)
	}
}

// readToolMap reads allow and deny, or else opencode's map of booleans.
func (r *reader) readToolMap(parent, tools *yaml.Node) {
	if len(tools.Content) == 0 {
		r.fail(parent, "tools has no value; write [] for no tools, or remove the key for all")
	}
	native := false
	for key := range pairs(tools) {
		native = native || fold(key.Value) == "allow" || fold(key.Value) == "deny"
	}
	var on, off []entry
	for key, value := range pairs(tools) {
		switch enabled, isBool := boolean(value); {
		case fold(key.Value) == "allow":
			r.allow(r.list(key, value), preset.Native)
		case fold(key.Value) == "deny":
			r.deny(r.list(key, value), preset.Native)
		case native || !isBool:
			r.failUnderTools(key, native)
		case enabled:
			on = append(on, entry{key.Value, key})
		default:
			off = append(off, entry{key.Value, key})
		}
	}
	r.switches(on, off, r.dialect)
}

func (r *reader) failUnderTools(key *yaml.Node, native bool) {
	switch nearest := preset.Nearest(key.Value, []string{"allow", "deny"}, 1)[0]; {
	case preset.Distance(fold(key.Value), nearest) <= 2:
		r.fail(key, "unknown key %q under tools; did you mean %q?", key.Value, nearest)
	case native:
		r.fail(key, "unknown key %q under tools; only allow and deny go together there", key.Value)
	default:
		r.fail(key, "unknown key %q under tools; write allow, deny, or a tool's name with true or false", key.Value)
	}
}

// switches applies tools that are each turned on or off. A tool that is not
// named is on, unless "*" is off.
func (r *reader) switches(on, off []entry, dialect preset.Dialect) {
	named := slices.DeleteFunc(slices.Clone(off), func(e entry) bool { return e.name == "*" })
	if len(named) < len(off) {
		r.allow(on, dialect)
	}
	r.deny(named, dialect)
}

// list reads a list of names, or a string of them.
func (r *reader) list(key, value *yaml.Node) []entry {
	var entries []entry
	for _, item := range items(value) {
		if item.Kind != yaml.ScalarNode {
			r.fail(item, "%s must be a list of tools' names, or a string of them with commas between", key.Value)
			return nil
		}
		for _, name := range splitNames(item) {
			entries = append(entries, entry{name, item})
		}
	}
	if len(entries) > maxNames {
		r.fail(key, "%s lists more than %d tools", key.Value, maxNames)
		return nil
	}
	if entries == nil && value.Kind != yaml.SequenceNode {
		r.fail(key, "%s has no value; write [] for an empty list, or remove the key", key.Value)
	}
	return entries
}

// splitNames splits at commas outside parentheses.
func splitNames(item *yaml.Node) []string {
	if isNull(item) {
		return nil
	}
	var names []string
	depth, start, text := 0, 0, item.Value+","
	for i, char := range text {
		switch {
		case char == '(':
			depth++
		case char == ')':
			depth = max(depth-1, 0)
		case char == ',' && depth == 0, i == len(text)-1:
			if name := strings.TrimSpace(text[start:i]); name != "" {
				names = append(names, name)
			}
			start = i + 1
		}
	}
	return names
}

// lacksComma finds names that something else joins, and one that follows another's brackets.
var lacksComma = regexp.MustCompile(`^[^(]*[;|，、]|\)[\s;]+[\w*][^()]*(?:\([^()]*\))?$`)

// allow narrows the allow list. Under two allow lists, a tool must be in both.
func (r *reader) allow(entries []entry, dialect preset.Dialect) {
	for _, e := range entries {
		if name, _, _ := strings.Cut(e.name, "("); len(strings.Fields(name)) > 1 || lacksComma.MatchString(e.name) {
			r.fail(e.at, "%.80q is not a tool's name, so it would allow nothing; put commas between names", e.name)
		}
	}
	allowed := preset.Policy{Allow: r.translate(entries, dialect, preset.Allowed)}
	if earlier := (preset.Policy{Allow: r.Tools.Allow}); earlier.Allow != nil {
		both := preset.Limits{earlier, allowed}
		allowed.Allow = slices.DeleteFunc(
			append(slices.Clone(allowed.Allow), earlier.Allow...),
			func(name string) bool { return !both.Permits(name) },
		)
	}
	r.Tools.Allow = allowed.Allow
}

func (r *reader) deny(entries []entry, dialect preset.Dialect) {
	for _, e := range entries {
		if !toolName.MatchString(e.name) {
			r.fail(e.at, "%.80q is not a tool's name, so it would deny nothing; put commas between names", e.name)
			return
		}
	}
	r.Tools.Deny = append(r.Tools.Deny, r.translate(entries, dialect, preset.Denied)...)
}

func (r *reader) translate(
	entries []entry,
	dialect preset.Dialect,
	meaning func(string, preset.Dialect) ([]string, string),
) []string {
	names := []string{}
	for _, e := range entries {
		tools, warning := meaning(e.name, dialect)
		if warning != "" {
			r.warn(e.at, "%.300s", warning)
		}
		names = append(names, tools...)
	}
	return names
}
