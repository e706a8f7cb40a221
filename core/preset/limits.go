package preset

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/clawcrew/clawcrew/core/toolpolicy"
)

// Policy is one allow list and one deny list, in the host's names and patterns.
type Policy struct {
	// Allow is nil for every tool, and empty for none.
	Allow []string `json:"allow,omitzero"`
	Deny  []string `json:"deny,omitempty"`
}

// Permits tells whether the policy lets a tool through. Deny wins.
func (p Policy) Permits(tool string) bool {
	tool = strings.ToLower(tool)
	if (tool == SearchTool || tool == GitTool) && !p.Permits("read") {
		return false
	}
	return !toolpolicy.MatchesAny(p.Deny, tool) && (p.Allow == nil || toolpolicy.MatchesAny(p.Allow, tool))
}

// Permitted lists the host's core tools that the policy lets through.
func (p Policy) Permitted() []string {
	return slices.DeleteFunc(CoreTools(), func(tool string) bool { return !p.Permits(tool) })
}

// ReadOnly returns a copy of the policy that lets through only tools that change nothing.
func (p Policy) ReadOnly() Policy {
	p.Allow = slices.DeleteFunc(slices.Clone(readOnlyTools), func(tool string) bool { return !p.Permits(tool) })
	return p
}

// NamedMCP lists the MCP tools that the policy allows by their whole name.
func (p Policy) NamedMCP() []string {
	return slices.DeleteFunc(slices.Clone(p.Allow), func(name string) bool {
		return !toolpolicy.Matches(MCPTools, name) || strings.Contains(name, "*")
	})
}

// Loopholes describes the ways in which a child could undo the policy's limits.
func (p Policy) Loopholes() []string {
	var holes []string
	shells := slices.DeleteFunc([]string{"exec", "terminal"}, func(tool string) bool { return !p.Permits(tool) })
	limitsWriting := !p.Permits("write") || !p.Permits("edit")
	if len(shells) > 0 && limitsWriting {
		const hole = "a shell can write: %s can change the files that write or edit may not; deny exec to prevent it"
		holes = append(holes, fmt.Sprintf(hole, strings.Join(shells, " and ")))
	}
	limitsAnyTool := len(p.Permitted()) < len(CoreTools())
	if p.Permits("sessions_send") && limitsAnyTool {
		const hole = "sessions_send can ask another session to do what this one may not; deny it to prevent that"
		holes = append(holes, hole)
	}
	return holes
}

// Limits are all the policies that bind one session: its preset's, its
// ancestors', and what each parent could call. A tool must pass every one.
type Limits []Policy

// Permits tells whether every policy lets a tool through.
func (l Limits) Permits(tool string) bool {
	return !slices.ContainsFunc(l, func(p Policy) bool { return !p.Permits(tool) })
}

// Visible is an allow list for the host, which takes no deny list from a
// plugin. It holds the permitted tools whose names are known, and the patterns
// for MCP tools, whose names are not.
func (l Limits) Visible() []string {
	names := append(CoreTools(), MCPTools)
	for _, policy := range l {
		names = append(names, policy.Allow...)
	}
	// A pattern passes as a name does, when every allow list has one as wide.
	names = slices.DeleteFunc(names, func(name string) bool {
		isPattern := name == toolpolicy.PluginTools || strings.Contains(name, "*")
		reachesBeyondMCP := isPattern && !strings.Contains(name, "__")
		return reachesBeyondMCP || !l.Permits(name)
	})
	slices.Sort(names)
	return slices.Compact(names)
}

// Ceiling is the policy that holds a child to its parent's tools. The host
// tells only whether the parent has a tool of a given name: has holds those
// answers, and usual is what the host's config alone would give the parent.
//
// An MCP tool is asked about only if a preset names it. The others pass when the
// parent lacks none of usual, as the host then applies the same config to the child.
func Ceiling(has map[string]bool, usual []string) Policy {
	ceiling := Policy{Allow: []string{}}
	for _, tool := range slices.Sorted(maps.Keys(has)) {
		if has[tool] {
			ceiling.Allow = append(ceiling.Allow, tool)
		} else if toolpolicy.Matches(MCPTools, tool) {
			ceiling.Deny = append(ceiling.Deny, tool)
		}
	}
	withheld := func(tool string) bool {
		offered, asked := has[tool]
		return asked && !offered && !slices.Contains(situational, tool)
	}
	if !slices.ContainsFunc(usual, withheld) {
		ceiling.Allow = append(ceiling.Allow, MCPTools)
	}
	return ceiling
}
