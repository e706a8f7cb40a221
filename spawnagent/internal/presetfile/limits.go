package presetfile

import (
	"cmp"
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

func (r *reader) readLimit(name string, key, value *yaml.Node) {
	r.toolsLine = cmp.Or(r.toolsLine, r.offset+key.Line)
	switch {
	case strings.HasPrefix(name, "permission"):
		r.readPermissions(key, value)
	case name == "tools" && value.Kind == yaml.MappingNode:
		r.readToolMap(key, value)
	case name == "tools" || name == "allowedtools":
		r.allow(r.list(key, value), r.dialect)
	default:
		r.deny(r.list(key, value), r.dialect)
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

// readPermissions reads opencode's rules, each an action or a map of patterns to actions.
func (r *reader) readPermissions(parent, rules *yaml.Node) {
	if rules.Kind != yaml.MappingNode {
		rules = &yaml.Node{Content: []*yaml.Node{{Value: "*", Line: parent.Line}, rules}}
	}
	var on, off []entry
	closed := false // Whether a tool is withheld unless a rule allows all of it.
	for key, rule := range pairs(rules) {
		closed = closed || key.Value == "*" && r.verdict(key, rule) != allowsAll
	}
	for key, rule := range pairs(rules) {
		verdict := deniesAll
		if key.Value != "*" {
			verdict = r.verdict(key, rule)
		} else if !closed {
			continue
		}
		switch {
		case verdict == allowsAll:
			on = append(on, entry{key.Value, key})
		case verdict == allowsPart && !closed:
		case key.Value == "external_directory" || key.Value == "doom_loop":
			r.warn(key, "the rule for %s is not carried over, and has no effect here", key.Value)
		case verdict == deniesAll:
			off = append(off, entry{key.Value, key})
		default:
			r.warn(key, "a rule that asks first, or covers part of a tool, cannot be enforced, so all of %s is withheld", key.Value)
			off = append(off, entry{key.Value, key})
		}
	}
	r.switches(on, off, preset.OpenCode)
}

// verdict is what one rule makes of its tool.
type verdict int

const (
	allowsAll verdict = iota
	allowsPart
	deniesAll
	unenforceable
)

func (r *reader) verdict(key, rule *yaml.Node) verdict {
	if rule.Kind != yaml.MappingNode {
		rule = &yaml.Node{Content: []*yaml.Node{{Value: "*"}, rule}}
	}
	actions, whole := map[string]bool{}, false
	for pattern, value := range pairs(rule) {
		action := strings.ToLower(value.Value)
		if action != "allow" && action != "ask" && action != "deny" {
			r.fail(key, "the permission for %q must be allow, ask or deny, or a map of patterns to those", key.Value)
		}
		actions[action] = true
		whole = whole || pattern.Value == "*" || pattern.Value == "**" || pattern.Value == "**/*"
	}
	switch restricts := actions["ask"] || actions["deny"]; {
	case !restricts && whole:
		return allowsAll
	case !restricts:
		return allowsPart
	case whole && len(actions) == 1 && actions["deny"]:
		return deniesAll
	}
	return unenforceable
}

// list reads a list of names, or a string of them.
func (r *reader) list(key, value *yaml.Node) []entry {
	items := value.Content
	if value.Kind != yaml.SequenceNode {
		items = []*yaml.Node{value}
	}
	var entries []entry
	for _, item := range items {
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

// allow narrows the allow list. Under two allow lists, a tool must be in both.
func (r *reader) allow(entries []entry, dialect preset.Dialect) {
	allowed := preset.Policy{Allow: r.translate(entries, dialect, preset.Allowed)}
	if earlier := (preset.Policy{Allow: r.Tools.Allow}); earlier.Allow != nil {
		both := preset.Limits{earlier, allowed}
		allowed.Allow = slices.DeleteFunc(append(slices.Clone(allowed.Allow), earlier.Allow...), func(name string) bool { return !both.Permits(name) })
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

func (r *reader) translate(entries []entry, dialect preset.Dialect, meaning func(string, preset.Dialect) ([]string, string)) []string {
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
