package doctor

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/clawcrew/clawcrew/core/toolpolicy"
	"github.com/clawcrew/clawcrew/tools/bridge"
)

// TestedHost is the OpenClaw release that the end-to-end tests run on.
const TestedHost = "2026.9.6"

// Host checks the host's version. With the binary run alone it warns that the
// host went unchecked; the other checks in this file then find nothing.
func Host(setup *bridge.Setup, info bridge.Info) []Finding {
	const check = "host"
	// A suffix such as -1 marks a repackaging of the same release.
	switch release, _, _ := strings.Cut(setup.HostVersion, "-"); {
	case setup.HostConfig == nil:
		return []Finding{
			Warn(
				check,
				"run alone, this command cannot see the gateway's config",
				"run `openclaw "+info.Command+" doctor`",
			),
		}
	case len(setup.Missing) > 0:
		return []Finding{
			Fail(
				check,
				fmt.Sprintf(
					"OpenClaw %s lacks what this plugin calls: %s",
					setup.HostVersion,
					strings.Join(setup.Missing, ", "),
				),
				"install OpenClaw "+TestedHost+", or a release of this plugin that is tested on yours",
			),
		}
	case slices.Compare(numbers(release), numbers(TestedHost)) > 0:
		return []Finding{
			Warn(
				check,
				fmt.Sprintf(
					"OpenClaw %s is newer than the tested %s. It has all that this plugin calls",
					setup.HostVersion,
					TestedHost,
				),
				"nothing, unless something fails; then install OpenClaw "+TestedHost,
			),
		}
	case release != TestedHost:
		return []Finding{Fail(check,
			fmt.Sprintf("OpenClaw %s is outside the tested range, which is %s", setup.HostVersion, TestedHost),
			"install OpenClaw "+TestedHost+", or a release of this plugin that is tested on yours")}
	}
	return []Finding{Pass(check, "OpenClaw "+setup.HostVersion+" is in the tested range")}
}

func numbers(version string) (parts []int) {
	for part := range strings.SplitSeq(version, ".") {
		n, _ := strconv.Atoi(part) // What is no number is older than any.
		parts = append(parts, n)
	}
	return parts
}

// ConversationGrant checks the settings without which the host drops a
// plugin's before_prompt_build hook, and loads the plugin all the same.
func ConversationGrant(setup *bridge.Setup, info bridge.Info) []Finding {
	if setup.HostConfig == nil {
		return nil
	}
	const check = "grant"
	hooks := setup.HostConfig.Plugins.Entries[info.ID].Hooks
	missing := func(key string) []Finding {
		return []Finding{Fail(check, key+" is not granted, so the host drops the prompt hook",
			Set("plugins.entries."+info.ID+".hooks."+key, true))}
	}
	switch {
	case !hooks.AllowConversationAccess:
		return missing("allowConversationAccess")
	case hooks.AllowPromptInjection != nil && !*hooks.AllowPromptInjection:
		return missing("allowPromptInjection")
	}
	return []Finding{Pass(check, "allowConversationAccess is granted")}
}

// Agents checks that the ids under a config key are agents of this gateway.
func Agents(setup *bridge.Setup, key string, ids ...string) []Finding {
	if setup.HostConfig == nil || len(ids) == 0 {
		return nil
	}
	known := setup.HostConfig.AgentIDs()
	var findings []Finding
	for _, id := range ids {
		if !slices.Contains(known, id) {
			// The host's own command adds what a second agent needs, and an edit by hand does not.
			findings = append(findings, Fail(
				"agents",
				fmt.Sprintf(
					"%s names %q, which is not a configured agent (there are: %s)",
					key,
					id,
					strings.Join(known, ", "),
				),
				Set("agents.entries."+id, struct{}{}),
			))
		}
	}
	if findings == nil {
		return []Finding{Pass("agents", key+" names only configured agents")}
	}
	return findings
}

// Tools checks that each of the agents can see the tools.
func Tools(setup *bridge.Setup, info bridge.Info, agents []string, tools ...bridge.ToolSpec) []Finding {
	if setup.HostConfig == nil {
		return nil
	}
	var findings []Finding
	for _, agent := range agents {
		hidden := map[obstacle][]string{}
		for _, tool := range tools {
			if why, ok := hides(setup.HostConfig, agent, info.ID, tool); ok {
				hidden[why] = append(hidden[why], tool.Name)
			}
		}
		for _, why := range slices.SortedFunc(maps.Keys(hidden), func(a, b obstacle) int { return cmp.Compare(a.cause, b.cause) }) {
			findings = append(findings, Fail("tools",
				fmt.Sprintf("agent %s cannot see %s: %s", agent, strings.Join(hidden[why], ", "), why.cause), why.fix))
		}
	}
	if findings == nil && len(agents) > 0 {
		return []Finding{Pass("tools", "visible to "+strings.Join(agents, ", "))}
	}
	return findings
}

type obstacle struct{ cause, fix string }

// hides words the verdict on a plugin's tool, if it is hidden.
func hides(config *bridge.HostConfig, agent, pluginID string, tool bridge.ToolSpec) (obstacle, bool) {
	verdict := config.Judge(
		agent,
		toolpolicy.Tool{Name: tool.Name, Plugin: pluginID, Optional: tool.Optional, Profiles: tool.Profiles},
	)
	ownKey, own := "agents.entries."+agent+".tools", config.Agents.Entries[agent].Tools
	key, policy := "tools", config.Tools
	if verdict.Own {
		key, policy = ownKey, own
	}
	add := func(path string, list []string) string { return Set(path, append(slices.Clone(list), pluginID)) }
	var optIn string
	switch { // The host refuses a block with both allow and alsoAllow.
	case len(policy.Allow) == 0:
		optIn = add(key+".alsoAllow", policy.AlsoAllow)
	case len(own.Allow) == 0:
		optIn = add(ownKey+".alsoAllow", nil)
	default:
		optIn = Set(ownKey+".profile", "full") // The two allow lists still bound it.
	}
	switch verdict.Cause {
	case toolpolicy.Denied:
		return obstacle{"denied by " + key + ".deny", "remove the entry from " + key + ".deny"}, true
	case toolpolicy.NotAllowed:
		return obstacle{"not in " + key + ".allow", add(key+".allow", policy.Allow)}, true
	case toolpolicy.NotInProfile:
		return obstacle{"hidden by the " + verdict.Profile + " profile", optIn}, true
	case toolpolicy.NotOptedIn:
		return obstacle{"optional, and in no allow list", optIn}, true
	}
	return obstacle{}, false
}
