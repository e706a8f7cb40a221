package task

import (
	"net/url"
	"regexp"
	"strings"
	"time"
)

// Slack is the name of the host's Slack channel.
const Slack = "slack"

// Route is a place to post: a conversation on one of the host's channels.
type Route struct {
	Provider     string `json:"provider"`
	Account      string `json:"accountId,omitempty"`
	Conversation string `json:"conversationId"`
	Thread       string `json:"threadId,omitempty"`
}

// ChatOf returns the chat that channel:id names. Where a person's id is not that of their chat, it is the direct one with them.
func ChatOf(name string) (Route, bool) {
	channel, id, _ := strings.Cut(name, ":")
	if channel == Slack && slackUser.MatchString(id) || channel == "discord" && !strings.Contains(id, ":") {
		id = "user:" + id
	}
	return Route{Provider: channel, Conversation: id}, channel != "" && id != ""
}

// DeliveryContext is where a task was asked for.
type DeliveryContext struct {
	Route
	MessageID string            `json:"messageId,omitempty"`
	ActorIDs  map[string]string `json:"actorIds,omitempty"`
}

// Thread is a thread that was opened for one worker's work on a task.
type Thread struct {
	Worker string `json:"worker"`
	Route  Route  `json:"route"`
}

var (
	permalinkPath = regexp.MustCompile(`/archives/([A-Z0-9]+)/p(\d+)(\d{6})/?$`)
	slackUser     = regexp.MustCompile(`^[UW][A-Z0-9]+$`)
	slackTime     = regexp.MustCompile(`^\d+\.\d{6}$`)
)

func parsePermalink(link string) (Route, bool) {
	u, err := url.Parse(strings.Trim(link, "<> \t\r\n")) // Slack hands links to an agent in angle brackets.
	if err != nil {
		return Route{}, false
	}
	m := permalinkPath.FindStringSubmatch(u.Path)
	if m == nil {
		return Route{}, false
	}
	route := Route{Provider: Slack, Conversation: m[1], Thread: m[2] + "." + m[3]}
	// A link to a reply names the reply in its path, and the thread here.
	if parent := u.Query().Get("thread_ts"); slackTime.MatchString(parent) {
		route.Thread = parent
	}
	return route, true
}

// Routed reports whether the draft says where its receipts go.
func (d *Draft) Routed() bool {
	_, linked := parsePermalink(d.Permalink)
	return linked || d.Context != nil
}

func checkPermalink(link string) error {
	if _, ok := parsePermalink(link); !ok {
		return refuse(
			BadInput,
			"the thread is not a Slack message permalink, such as https://team.slack.com/archives/C0123456789/p1767225600000100",
		)
	}
	return checkText("thread", link)
}

// SetRoute gives the task a permalink for its receipts, if it has no route yet.
func SetRoute(permalink string) Event {
	return event(func(t Task, _ string, _ time.Time) (Task, error) { return t.withRoute(permalink) })
}

func (t Task) withRoute(permalink string) (Task, error) {
	if err := checkPermalink(permalink); err != nil || t.Permalink == permalink {
		return t, err
	}
	if _, ok := t.Route(); ok {
		return Task{}, refuse(BadInput, "task %s has a route already, which its receipts keep to", t.ID)
	}
	t.Permalink = permalink
	t.revise()
	return t, t.CheckSize()
}

// Route returns where the task's receipts go: its delivery context, else its
// permalink. With neither there is no route.
func (t *Task) Route() (Route, bool) {
	if c := t.Context; c != nil && c.Provider != "" && c.Conversation != "" {
		return c.Route, true
	}
	return parsePermalink(t.Permalink)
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
