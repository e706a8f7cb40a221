package presetfile

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/clawcrew/clawcrew/core/preset"
)

// This file reads the blocks in which other programs guard or switch off single tools.

// guardEvents are the hooks that can stop a tool's call.
var guardEvents = map[string]string{
	"pretooluse": "", "beforetool": "", "permissionrequest": "",
	// These name their tool, and their matcher is for its arguments.
	"beforeshellexecution": "shell", "beforereadfile": "read", "beforemcpexecution": "bundle-mcp",
}

// readHooks takes a map of events to hooks, or Kiro's list of hooks that each name a trigger.
func (r *reader) readHooks(key, value *yaml.Node) {
	if value.Kind == yaml.ScalarNode && !isNull(value) {
		r.fail(key, "hooks must be written out here, since one in another file may guard a tool")
	}
	for _, hook := range items(value) {
		if trigger := field(hook, "trigger", "event"); trigger != nil {
			r.readHook(trigger, hook)
			continue
		}
		if inner := field(hook, "hooks"); inner != nil { // As a file of hooks has them.
			r.readHooks(key, inner)
			continue
		}
		for event, hooks := range pairs(hook) {
			for _, one := range items(hooks) {
				r.readHook(event, one)
			}
		}
	}
}

func (r *reader) readHook(event, hook *yaml.Node) {
	tool, guards := "", false
	for name, named := range guardEvents {
		if preset.Distance(fold(event.Value), name) <= 1 {
			tool, guards = named, true
		}
	}
	if !guards || inBackground(hook) {
		r.warn(event, "the %.40s hook is not carried over, and does not run here", event.Value)
		return
	}
	names := matchedTools(cmp.Or(tool, cmp.Or(field(hook, "matcher"), &yaml.Node{}).Value))
	r.warn(
		event,
		"a %s hook may be a guard, and cannot run here, so what it matches is withheld: %.200s",
		event.Value,
		strings.Join(names, ", "),
	)
	for _, name := range names {
		r.deny([]entry{{name, event}}, r.dialect)
	}
}

// inBackground reports whether all of a hook's commands are async. Claude Code does not wait for those, so they can refuse nothing.
func inBackground(hook *yaml.Node) bool {
	commands := items(cmp.Or(field(hook, "hooks"), hook))
	return len(commands) > 0 && !slices.ContainsFunc(commands, func(command *yaml.Node) bool {
		async, _ := boolean(cmp.Or(field(command, "async"), &yaml.Node{}))
		kind := field(command, "type") // Only a command can be async.
		return !async || kind != nil && kind.Value != "command"
	})
}

// plainMatcher is a list of tools' names, which may hold wildcards.
var plainMatcher = regexp.MustCompile(`^\^?\(?((?:[\w@/*-]+[|,] ?)*[\w@/*-]+)\)?\$?$`)

// matchedTools takes a matcher that is absent, or that is any other regular expression, for every tool.
func matchedTools(matcher string) []string {
	found := plainMatcher.FindStringSubmatch(strings.ReplaceAll(strings.TrimSpace(matcher), ".*", "*"))
	if found == nil {
		return []string{"*"}
	}
	return strings.FieldsFunc(found[1], func(r rune) bool { return strings.ContainsRune("|, ", r) })
}

// readToolSettings reads Kiro's lists of the paths and commands that a tool may take.
func (r *reader) readToolSettings(key, value *yaml.Node) {
	if value.Kind != yaml.MappingNode {
		r.fail(key, "%s must be a map of tools to their settings", key.Value)
	}
	for tool := range pairs(value) {
		r.warnOfPart(tool, tool.Value)
		r.deny([]entry{{tool.Value, tool}}, preset.Kiro)
	}
}

// features gives the tool behind each of Codex's switches.
var features = map[string]string{
	"shelltool": "shell", "unifiedexec": "shell", "multiagent": "task", "collab": "task", "apps": "bundle-mcp",
	"websearch": "web_search", "websearchrequest": "web_search", "websearchcached": "web_search",
	"memories": "group:memory", "imagegeneration": "image_generate", "browseruse": "browser", "computeruse": "computer",
}

func (r *reader) readFeatures(_, value *yaml.Node) {
	for feature, state := range pairs(value) {
		switch on, isBool := boolean(state); {
		case (on || !isBool) && fold(feature.Value) != "networkproxy":
		case features[fold(feature.Value)] != "":
			r.deny([]entry{{features[fold(feature.Value)], feature}}, preset.Unclear)
		default:
			r.fail(
				feature,
				"the feature %.80q may be a limit, and is not one that can be enforced; remove it",
				feature.Value,
			)
		}
	}
}

// readServers starts no MCP server. The host may have one of the same name, so a server's limits hold for that.
func (r *reader) readServers(key, value *yaml.Node) {
	notCarried(r, key, value)
	for server, settings := range pairsWithin(value) {
		deny := func(tool string) {
			tools, _ := preset.Denied("mcp__"+server.Value+"__"+tool, r.dialect)
			r.Tools.Deny = append(r.Tools.Deny, tools...)
		}
		for name, setting := range pairs(settings) {
			switch on, _ := boolean(setting); fold(name.Value) {
			case "enabled", "disabled":
				if on == (fold(name.Value) == "disabled") {
					deny("*")
				}
			case "disabledtools", "excludetools":
				for _, tool := range r.list(name, setting) {
					deny(tool.name)
				}
			case "tools", "enabledtools", "includetools":
				if !slices.ContainsFunc(items(setting), func(tool *yaml.Node) bool { return tool.Value == "*" }) {
					r.warnOfPart(name, "the server "+server.Value)
					deny("*")
				}
			}
		}
	}
}
