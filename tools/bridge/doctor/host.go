package doctor

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/clawcrew/clawcrew/tools/bridge"
)

// TestedHost is the OpenClaw release that the end-to-end tests run on.
const TestedHost = "2026.9.6"

// Host checks the host's version. With the binary run alone it warns that the
// host went unchecked; the other checks in this package then find nothing.
func Host(setup *bridge.Setup, info bridge.Info) []Finding {
	return []Finding{checkHost(setup, info)}
}

func checkHost(setup *bridge.Setup, info bridge.Info) Finding {
	const check = "host"
	const installTested = "install OpenClaw " + TestedHost
	const installEither = installTested + ", or a release of this plugin that is tested on yours"

	if setup.HostConfig == nil {
		fix := "run `openclaw " + info.Command + " doctor`"
		return Warn(check, "run alone, this command cannot see the gateway's config", fix)
	}
	host := "OpenClaw " + setup.HostVersion
	if len(setup.Missing) > 0 {
		return Fail(check, host+" lacks what this plugin calls: "+strings.Join(setup.Missing, ", "), installEither)
	}

	// A suffix such as -1 marks a repackaging of the same release.
	release, _, _ := strings.Cut(setup.HostVersion, "-")
	if slices.Compare(numbers(release), numbers(TestedHost)) > 0 {
		message := host + " is newer than the tested " + TestedHost + ". It has all that this plugin calls"
		return Warn(check, message, "nothing, unless something fails; then "+installTested)
	}
	if release != TestedHost {
		return Fail(check, host+" is outside the tested range, which is "+TestedHost, installEither)
	}
	return Pass(check, host+" is in the tested range")
}

func numbers(version string) (parts []int) {
	for part := range strings.SplitSeq(version, ".") {
		n, _ := strconv.Atoi(part) // A part that is not a number counts as 0.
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
	grant := func(key string) Setting {
		return Setting{Path: "plugins.entries." + info.ID + ".hooks." + key, Value: true}
	}
	refused := func(key string) []Finding {
		message := key + " is set to false, so the host drops the prompt hook"
		return []Finding{Fail(check, message, grant(key).Command())}
	}
	switch {
	case hooks.AllowConversationAccess.Off:
		return refused("allowConversationAccess")
	case hooks.AllowPromptInjection.Off:
		return refused("allowPromptInjection")
	case !hooks.AllowConversationAccess.On:
		const message = "allowConversationAccess is not granted, so the host drops the prompt hook"
		setting := grant("allowConversationAccess")
		return []Finding{Fail(check, message, setting.Command()).MendedBy(setting)}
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
		if slices.Contains(known, id) {
			continue
		}
		choices := strings.Join(known, ", ")
		message := fmt.Sprintf("%s names %q, which is not a configured agent (there are: %s)", key, id, choices)
		// The host's own command adds what a second agent needs, and an edit by hand does not.
		// --fix makes no agent, since the id may be mistyped, or be that of another gateway's agent.
		findings = append(findings, Fail("agents", message, Set("agents.entries."+id, struct{}{})))
	}
	if findings == nil {
		return []Finding{Pass("agents", key+" names only configured agents")}
	}
	return findings
}
