package scope

import (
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
	s := session{agent: parts[1], kind: background}
	rest := parts[2:]
	switch rest[0] {
	case "subagent", "acp":
		s.kind = child
	case "cron", "hook":
		s.kind = background
	case "main":
		isThread := len(rest) > 2 && rest[1] == "thread"
		if len(rest) == 1 || isThread {
			s.kind = mainSession
		}
	default:
		s.kind, s.peer = chatKind(rest)
		isDashboard := rest[0] == "dashboard" && len(rest) > 1 && rest[1] != ""
		if s.kind == background && isDashboard {
			s.kind = dashboard
		}
	}
	return s
}

// chatKind reads the parts of a key that follow the agent. It also returns the peer of a direct message.
func chatKind(parts []string) (kind, string) {
	const deepest = 2 // The word for the kind comes after at most a channel and an account.
	for i, part := range parts[:min(len(parts), deepest+1)] {
		switch part {
		case "thread", "":
			return background, ""
		case "group", "channel":
			return shared, ""
		case "direct":
			peer, _, _ := strings.Cut(strings.Join(parts[i+1:], ":"), ":thread:")
			if peer == "" {
				return malformed, ""
			}
			return direct, peer
		}
	}
	return background, ""
}
