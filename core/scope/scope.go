// Package scope decides, from a session key alone, whether a session is one
// that Headcrab acts in.
package scope

import (
	"errors"
	"slices"
	"strings"
	"unicode"
)

// Selector picks sessions. The zero Selector picks none.
type Selector struct {
	kind kind
	peer string // "*" is anyone
}

// The selectors that name no one in particular.
var (
	AnyDM       = Selector{kind: direct, peer: "*"}
	MainSession = Selector{kind: mainSession}
	Dashboard   = Selector{kind: dashboard}
)

// ErrSelector is the error for a text that is no selector. It does not quote the text, which may be a person's id.
var ErrSelector = errors.New(
	`not "dm:*", "session:main", "session:dashboard" or "dm:<id>", where an id has no colon, space or "*" and is not "any"`,
)

// ParseSelector reads "dm:*", "dm:<id>", "session:main" or "session:dashboard".
// An id is compared in any letter case, since the host lowers the ids in its keys.
func ParseSelector(text string) (Selector, error) {
	peer, isDM := strings.CutPrefix(text, "dm:")
	peer = strings.ToLower(peer)
	switch {
	case text == "session:main":
		return MainSession, nil
	case text == "session:dashboard":
		return Dashboard, nil
	case text == "dm:*":
		return AnyDM, nil
	case isDM && IsID(peer) && peer != "any":
		return Selector{kind: direct, peer: peer}, nil
	}
	return Selector{}, ErrSelector
}

// IsID reports whether text can name one agent or one person.
func IsID(text string) bool {
	return text != "" && !strings.ContainsFunc(text, func(r rune) bool {
		return r == ':' || r == '*' || unicode.IsSpace(r) || !unicode.IsPrint(r)
	})
}

// Scope is the sessions of some agents that some selectors pick.
type Scope struct {
	Agents    []string
	Selectors []Selector
}

// Verdict says whether a session is in scope, and why.
type Verdict int

// The verdicts. Only the ones whose names start with Selected are in scope.
const (
	SelectedDM Verdict = iota + 1
	SelectedPeer
	SelectedMain
	Malformed
	Child
	Shared
	Background
	OtherAgent
	UnselectedDM
	UnselectedMain
	SelectedDashboard
	UnselectedDashboard
)

// In reports whether the session is in scope.
func (v Verdict) In() bool {
	return v == SelectedDM || v == SelectedPeer || v == SelectedMain || v == SelectedDashboard
}

// Judge says whether the session with a key is in scope, and why.
func (s Scope) Judge(key string) Verdict {
	session := parseKey(key)
	switch {
	case session.kind == malformed:
		return Malformed
	case session.kind == child:
		return Child
	case session.kind == shared:
		return Shared
	case session.kind == background:
		return Background
	case !s.Covers(session.agent):
		return OtherAgent
	case session.kind == mainSession && s.SelectsMain():
		return SelectedMain
	case session.kind == mainSession:
		return UnselectedMain
	case session.kind == dashboard && s.SelectsDashboard():
		return SelectedDashboard
	case session.kind == dashboard:
		return UnselectedDashboard
	case slices.Contains(s.Selectors, AnyDM):
		return SelectedDM
	case slices.Contains(s.Selectors, Selector{kind: direct, peer: session.peer}):
		return SelectedPeer
	}
	return UnselectedDM
}

// Covers reports whether an agent's sessions can be in scope.
func (s Scope) Covers(agent string) bool {
	return slices.ContainsFunc(s.Agents, func(id string) bool { return strings.EqualFold(id, agent) })
}

// SelectsMain reports whether the scope has the main session.
func (s Scope) SelectsMain() bool { return slices.Contains(s.Selectors, MainSession) }

// SelectsDashboard reports whether the scope has the Control UI's sessions.
func (s Scope) SelectsDashboard() bool { return slices.Contains(s.Selectors, Dashboard) }

// SelectsDMs reports whether the scope has any direct message's own session.
func (s Scope) SelectsDMs() bool {
	return slices.ContainsFunc(s.Selectors, func(selector Selector) bool { return selector.kind == direct })
}
