// Package toolpolicy is the one reading of the host's tool policy: its tools,
// groups and profiles, and which tools its config lets an agent call.
//
// It reads what holds for every turn of an agent. A provider's, a sender's or a
// sandbox's policy can take more away.
package toolpolicy

import (
	"cmp"
	"slices"
	"strings"
)

// Policy is the host's `tools` block, for all agents or for one.
type Policy struct {
	Profile   string   `json:"profile"`
	Allow     []string `json:"allow"`
	AlsoAllow []string `json:"alsoAllow"`
	Deny      []string `json:"deny"`
}

// Tool is a tool of the host's, which needs only its name, or of a plugin's.
type Tool struct {
	Name string
	// Plugin is the id of the plugin that supplies it.
	Plugin string
	// Optional and Profiles are as in the plugin's manifest.
	Optional bool
	Profiles []string
}

// Cause is why a tool is hidden.
type Cause int

// The zero Cause is that of a tool which is offered.
const (
	Offered Cause = iota
	Denied
	NotAllowed
	NotInProfile
	NotOptedIn
)

// Verdict is what the config makes of one tool.
type Verdict struct {
	Cause Cause
	// Own says that the list to change is the agent's, and not the gateway's.
	Own bool
	// Profile is the one in force, for NotInProfile.
	Profile string
}

// Judge tells whether an agent with its own policy, under the gateway's, is offered a tool.
func Judge(gateway, own Policy, tool Tool) Verdict {
	for i, policy := range []Policy{gateway, own} {
		switch {
		case tool.listedIn(policy.Deny):
			return Verdict{Cause: Denied, Own: i == 1}
		case len(policy.Allow) > 0 && !tool.allowedBy(slices.Concat(policy.Allow, policy.AlsoAllow)):
			return Verdict{Cause: NotAllowed, Own: i == 1}
		}
	}
	// An agent's profile and its alsoAllow each replace the gateway's.
	profile, alsoAllow := cmp.Or(own.Profile, gateway.Profile), gateway.AlsoAllow
	if own.AlsoAllow != nil {
		alsoAllow = own.AlsoAllow
	}
	switch {
	case profile == "full",
		tool.allowedBy(profiles[profile]),
		slices.Contains(tool.Profiles, profile),
		tool.allowedBy(alsoAllow):
	case profile != "":
		return Verdict{NotInProfile, own.AlsoAllow != nil, profile}
	case tool.Optional && !tool.listedIn(slices.Concat(gateway.Allow, gateway.AlsoAllow, own.Allow)):
		return Verdict{Cause: NotOptedIn, Own: own.AlsoAllow != nil}
	}
	return Verdict{}
}

func (t Tool) listedIn(list []string) bool {
	return slices.ContainsFunc(list, func(entry string) bool {
		entry = strings.ToLower(strings.TrimSpace(entry))
		return t.Plugin != "" && entry == t.Plugin || Matches(entry, t.Name) || MatchesAny(names[entry], t.Name)
	})
}

// allowedBy follows the host in letting apply_patch through wherever write is.
func (t Tool) allowedBy(list []string) bool {
	return t.listedIn(list) || t.Name == "apply_patch" && Tool{Name: "write"}.listedIn(list)
}
