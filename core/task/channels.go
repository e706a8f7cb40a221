package task

import (
	"regexp"
	"strings"
)

// ChatOf returns the chat that channel:id names. Where a person's id is not that of their chat, it is the direct one
// with them.
func ChatOf(name string) (Route, bool) {
	channel, id, _ := strings.Cut(name, ":")
	if channel == Slack && slackUser.MatchString(id) || channel == "discord" && !strings.Contains(id, ":") {
		id = "user:" + id
	}
	return Route{Provider: channel, Conversation: id}, channel != "" && id != ""
}

// WorkerThread returns the Slack thread that the worker works in: the one
// opened for it, else the one that the task was planned in.
func (t *Task) WorkerThread() (Route, bool) {
	if t.Thread != nil && t.Thread.Worker == t.Worker {
		return t.Thread.Route, true
	}
	if r, ok := t.Route(); ok && r.Provider == Slack && r.Thread != "" {
		return r, true
	}
	return Route{}, false
}

// WantsHomeThread reports whether a worker with a home channel should open a
// thread there. As in FleetMind, a task with only a permalink stays where it is.
func (t *Task) WantsHomeThread() bool {
	return t.Context != nil && t.Context.Provider == Slack && (t.Thread == nil || t.Thread.Worker != t.Worker)
}

var slackUser = regexp.MustCompile(`^[UW][A-Z0-9]+$`)
