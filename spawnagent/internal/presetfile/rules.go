package presetfile

import (
	"cmp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/clawcrew/clawcrew/core/preset"
	"github.com/clawcrew/clawcrew/core/toolpolicy"
)

// rule allows, asks about or denies the uses of a tool that fit a pattern. The tool may be a pattern too.
type rule struct {
	tool, pattern, effect string
	at                    *yaml.Node
}

func (u rule) whole() bool { return u.pattern == "*" || u.pattern == "**" || u.pattern == "**/*" }

// readPermissions reads the rules of opencode, as a map or a list, or those of Kiro.
func (r *reader) readPermissions(key, value *yaml.Node) {
	if list := field(value, "rules"); list != nil && len(value.Content) == 2 {
		value = list
	}
	var rules []rule
	switch value.Kind {
	case yaml.SequenceNode:
		for _, item := range value.Content {
			rules = append(rules, r.listedRules(item)...)
		}
	case yaml.MappingNode:
		for tool, patterns := range pairs(value) {
			if patterns.Kind != yaml.MappingNode {
				rules = append(rules, r.newRule(tool, tool.Value, "*", patterns.Value))
				continue
			}
			for pattern, effect := range pairs(patterns) {
				rules = append(rules, r.newRule(tool, tool.Value, pattern.Value, effect.Value))
			}
		}
	default:
		rules = append(rules, r.newRule(key, "*", "*", value.Value))
	}
	if len(rules) > maxNames {
		r.fail(key, "%s has more than %d rules", key.Value, maxNames)
		return
	}
	r.applyRules(rules)
}

func (r *reader) newRule(at *yaml.Node, tool, pattern, effect string) rule {
	if effect = strings.ToLower(effect); effect != "allow" && effect != "ask" && effect != "deny" {
		r.fail(at, "the permission for %q must be allow, ask or deny, or a map of patterns to those", tool)
	}
	return rule{strings.ToLower(tool), pattern, effect, at}
}

// listedRules reads one item of a list. Kiro's are applied at once: their order means nothing.
func (r *reader) listedRules(item *yaml.Node) []rule {
	text := func(name string) string { return cmp.Or(field(item, name), &yaml.Node{}).Value }
	switch resource := field(item, "resource"); {
	case text("capability") != "":
		// What Kiro does not allow it asks about, so a rule that allows a part limits the rest.
		u := r.newRule(item, text("capability"), "*", text("effect"))
		if field(item, "match", "exclude") != nil || u.effect == "ask" {
			r.warnOfPart(item, u.tool)
		} else if u.effect == "allow" {
			return nil
		}
		r.deny([]entry{{u.tool, item}}, preset.Kiro)
	case text("action") != "" && resource == nil && len(item.Content) == 4:
		return []rule{r.newRule(item, text("action"), "*", text("effect"))}
	case text("action") != "" && resource != nil && len(item.Content) == 6:
		return []rule{r.newRule(item, text("action"), resource.Value, text("effect"))}
	default:
		r.fail(item, "a rule in a list must have action, resource and effect, or capability and effect")
	}
	return nil
}

func (r *reader) warnOfPart(at *yaml.Node, tool string) {
	r.warn(
		at,
		"a rule that asks first, or covers part of a tool, cannot be enforced, so all of %.80s is withheld",
		tool,
	)
}

// applyRules decides each tool that a rule names. The rules for "*" decide the rest.
func (r *reader) applyRules(rules []rule) {
	var on, off []entry
	for i, first := range rules {
		if slices.ContainsFunc(rules[:i], func(earlier rule) bool { return earlier.tool == first.tool }) {
			continue
		}
		switch got := decide(rules, first.tool); {
		case first.tool == "external_directory":
			if !got.allowed {
				confine(r, first.at, nil)
			}
		case first.tool == "doom_loop":
			r.warn(first.at, "the rule for doom_loop is not carried over, and has no effect here")
		case got.allowed:
			on = append(on, entry{first.tool, first.at})
		default:
			if got.partly {
				r.warnOfPart(first.at, first.tool)
			}
			off = append(off, entry{first.tool, first.at})
			if got.readsGit {
				on = append(on, entry{preset.GitTool, first.at})
			}
			if got.barsGit {
				off = append(off, entry{preset.GitTool, first.at})
			}
		}
	}
	r.switches(on, off, preset.OpenCode)
}

// verdict is what the rules make of one tool.
type verdict struct {
	// allowed says that every use is, and partly that some uses are, or are asked about.
	allowed, partly bool
	// readsGit and barsGit say that a rule for the shell singles out the commands that read git.
	readsGit, barsGit bool
}

// decide lets the last rule that matches win.
func decide(rules []rule, tool string) verdict {
	got := verdict{allowed: true}
	for _, u := range rules {
		git := preset.ReadsGit(tool, u.pattern)
		switch {
		case !toolpolicy.Matches(u.tool, tool):
		case u.whole():
			got = verdict{allowed: u.effect == "allow", partly: u.effect == "ask"}
		case u.effect == "allow":
			got.partly, got.readsGit = !got.allowed, got.readsGit || git
		default:
			got.allowed, got.partly = false, got.partly || got.allowed || u.effect == "ask"
			got.barsGit = got.barsGit || git
		}
	}
	return got
}
