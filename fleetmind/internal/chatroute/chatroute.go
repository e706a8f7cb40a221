// Package chatroute knows how the host's chat channels differ: how each names a conversation, where a worker's
// thread goes, and how fast one may post.
package chatroute

import (
	"regexp"
	"strings"
	"time"

	"github.com/clawcrew/clawcrew/core/task"
)

const (
	discord  = "discord"
	telegram = "telegram"
)

var slackUser = regexp.MustCompile(`^[UW][A-Z0-9]+$`)

// Named returns the chat that a name of the form channel:id stands for. A person's id stands for the direct chat
// with them.
func Named(name string) (task.Route, bool) {
	channel, id, _ := strings.Cut(name, ":")
	if channel == "" || id == "" {
		return task.Route{}, false
	}
	if needsUserPrefix(channel, id) {
		id = "user:" + id
	}
	return task.Route{Provider: channel, Conversation: id}, true
}

// needsUserPrefix reports whether an id is a person's, on a channel where their direct chat has another.
func needsUserPrefix(channel, id string) bool {
	switch channel {
	case task.Slack:
		return slackUser.MatchString(id)
	case discord:
		return !strings.Contains(id, ":")
	}
	return false
}

// WorkerThread returns the Slack thread that a task's worker works in: the one that was opened for it, or else the
// one that the task was planned in.
func WorkerThread(t *task.Task) (task.Route, bool) {
	if hasOwnThread(t) {
		return t.Thread.Route, true
	}
	if route, ok := t.Route(); ok && route.Provider == task.Slack && route.Thread != "" {
		return route, true
	}
	return task.Route{}, false
}

// WantsHomeThread reports whether a worker with a home channel should open a thread there. As in FleetMind, a task
// with only a permalink stays where it is.
func WantsHomeThread(t *task.Task) bool {
	fromSlack := t.Context != nil && t.Context.Provider == task.Slack
	return fromSlack && !hasOwnThread(t)
}

func hasOwnThread(t *task.Task) bool { return t.Thread != nil && t.Thread.Worker == t.Worker }

// WithCommandHint adds to a message that names a command how to type it on Slack, which keeps to itself any slash
// command that the app's manifest lacks.
func WithCommandHint(message string, to task.Route) string {
	if to.Provider == task.Slack && strings.Contains(message, "/fleetmind") {
		return message + "\nOn Slack, write that to me without the slash."
	}
	return message
}

// Gap returns the least time between two posts to a chat, given that of an ordinary one.
func Gap(to task.Route, ordinary time.Duration) time.Duration {
	if to.Provider == telegram && strings.HasPrefix(to.Conversation, "-") {
		return 3 * ordinary // A group takes 20 a minute.
	}
	return ordinary
}
