package presetfile

import (
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/clawcrew/clawcrew/core/preset"
)

var (
	// limitKeys are those in which a slip of typing would lift a limit.
	limitKeys = []string{
		"tools", "allowedTools", "disallowedTools", "excludedTools", "permission", "permissions", "permissionMode",
		"sandbox", "sandbox_mode", "readonly", "disable", "isolation",
	}
	settingKeys = []string{"description", "model", "thinking", "timeoutSeconds", "cleanup"}

	wordBreak = regexp.MustCompile(`([a-z0-9])([A-Z])|[\W_]+`)
	// forbids are the words that make a limit of a key at any depth.
	forbids = regexp.MustCompile(
		` (den(y|ied)\w*|disallow\w*|forbid\w*|prohibit\w*|restrict\w*|block(ed|list)|(black|white|allow)list|allowed|read ?only|sandbox\w*|permissions?) `,
	)
	// limits are those that do at the top level, where a key speaks of the agent itself.
	limits = regexp.MustCompile(
		` (allow|permit\w*|block|ban(ned)?|exclu[ds]\w*|disabled?|approv\w*|confirm\w*|guard\w*|polic(y|ies)|limits?|max\w*|timeout\w*|` +
			`tool\w*|network|offline|access|writ(e|able)|only|no|never|can|cannot|safe) `,
	)
	limitValue = regexp.MustCompile(
		`(?i)^(read[-_ ]?only|den(y|ied)|forbidden|restricted|sandboxed|no[-_ ](write|edit|network|shell|exec|tool)s?)$`,
	)
)

// readUnknown passes over a key only if nothing in it reads like a limit.
func (r *reader) readUnknown(key, value *yaml.Node) {
	slipOf := func(known string) bool { return preset.Distance(fold(key.Value), fold(known)) <= 1+len(known)/12 }
	if i := slices.IndexFunc(limitKeys, slipOf); i >= 0 {
		r.fail(key, "unknown key %q; did you mean %q?", key.Value, limitKeys[i])
	} else if at := limitIn(key, value, true); at != nil {
		r.fail(
			at,
			"%.80q reads like a limit, and is not one that can be enforced; write it with tools or readonly, or remove it",
			at.Value,
		)
	} else if i := slices.IndexFunc(settingKeys, slipOf); i >= 0 {
		r.warn(key, "unknown key %q; did you mean %q?", key.Value, settingKeys[i])
	}
}

// limitIn finds the key or the value that reads like a limit.
func limitIn(key, value *yaml.Node, topLevel bool) *yaml.Node {
	words := " " + strings.ToLower(wordBreak.ReplaceAllString(key.Value, "$1 $2")) + " "
	on, isBool := boolean(value)
	switch {
	case forbids.MatchString(words),
		topLevel && limits.MatchString(words),
		isBool && !on && preset.IsToolName(key.Value):
		return key
	case limitValue.MatchString(value.Value):
		return value
	}
	for inner, innerValue := range pairsWithin(value) {
		if at := limitIn(inner, innerValue, false); at != nil {
			return at
		}
	}
	return nil
}
