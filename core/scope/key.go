package scope

import (
	"slices"
	"strings"
)

// session is what a session key says about its conversation.
type session struct {
	agent string
	kind  kind
	peer  string // of a direct message, without its thread
}

type kind int

const (
	malformed kind = iota
	mainSession
	direct
	dashboard // a session that was opened in the Control UI
	shared    // a group or a channel
	child
	background // cron jobs, webhooks and whatever else the host adds
)

// parseKey reads a key from the left, because everything after the word that
// gives its kind is an id, and an id can hold any word:
//
//	agent:<agent>:main
//	agent:<agent>[:<channel>[:<account>]]:direct:<id>
//	agent:<agent>:dashboard:<id>
//
// Each may be followed by :thread:<id>.
func parseKey(key string) session {
	parts := strings.Split(strings.ToLower(key), ":")
	if len(parts) < 3 || parts[0] != "agent" || parts[1] == "" {
		return session{}
	}
	s, rest := session{agent: parts[1], kind: background}, parts[2:]
	switch rest[0] {
	case "subagent", "acp":
		s.kind = child
	case "cron", "hook":
	case "main":
		if len(rest) == 1 || len(rest) > 2 && rest[1] == "thread" {
			s.kind = mainSession
		}
	default:
		s.kind, s.peer = chatKind(rest)
		if s.kind == background && rest[0] == "dashboard" && len(rest) > 1 && rest[1] != "" {
			s.kind = dashboard
		}
	}
	return s
}

func chatKind(parts []string) (kind, string) {
	const deepest = 2 // after a channel and an account
	at := slices.IndexFunc(parts, func(part string) bool {
		return part == "direct" || part == "group" || part == "channel" || part == "thread" || part == ""
	})
	switch {
	case at < 0 || at > deepest || parts[at] == "thread" || parts[at] == "":
		return background, ""
	case parts[at] != "direct":
		return shared, ""
	}
	peer, _, _ := strings.Cut(strings.Join(parts[at+1:], ":"), ":thread:")
	if peer == "" {
		return malformed, ""
	}
	return direct, peer
}
