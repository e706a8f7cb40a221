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

// The causes. Offered, the zero value, means that the tool is not hidden.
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
	if cause := gateway.hides(tool); cause != Offered {
		return Verdict{Cause: cause}
	}
	if cause := own.hides(tool); cause != Offered {
		return Verdict{Cause: cause, Own: true}
	}
	// An agent's profile and its alsoAllow each replace the gateway's.
	profile := cmp.Or(own.Profile, gateway.Profile)
	alsoAllow := gateway.AlsoAllow
	hasOwnList := own.AlsoAllow != nil
	if hasOwnList {
		alsoAllow = own.AlsoAllow
	}
	if tool.inProfile(profile) || tool.allowedBy(alsoAllow) {
		return Verdict{Cause: Offered}
	}
	if profile != "" {
		return Verdict{Cause: NotInProfile, Own: hasOwnList, Profile: profile}
	}
	optedIn := tool.listedIn(slices.Concat(gateway.Allow, gateway.AlsoAllow, own.Allow))
	if tool.Optional && !optedIn {
		return Verdict{Cause: NotOptedIn, Own: hasOwnList}
	}
	return Verdict{Cause: Offered}
}

// Denies reports whether the policy's deny list names a tool.
func (p Policy) Denies(tool Tool) bool { return tool.listedIn(p.Deny) }

// hides says whether the policy's deny list or its allow list keeps a tool out.
func (p Policy) hides(tool Tool) Cause {
	switch {
	case p.Denies(tool):
		return Denied
	case len(p.Allow) > 0 && !tool.allowedBy(slices.Concat(p.Allow, p.AlsoAllow)):
		return NotAllowed
	}
	return Offered
}

func (t Tool) inProfile(profile string) bool {
	return profile == "full" || t.allowedBy(profiles[profile]) || slices.Contains(t.Profiles, profile)
}

func (t Tool) listedIn(list []string) bool {
	return slices.ContainsFunc(list, func(entry string) bool {
		entry = strings.ToLower(strings.TrimSpace(entry))
		namesItsPlugin := t.Plugin != "" && entry == t.Plugin
		return namesItsPlugin || Matches(entry, t.Name) || MatchesAny(names[entry], t.Name)
	})
}

// allowedBy follows the host in letting apply_patch through wherever write is.
func (t Tool) allowedBy(list []string) bool {
	write := Tool{Name: "write"}
	if t.Name == "apply_patch" && write.listedIn(list) {
		return true
	}
	return t.listedIn(list)
}
