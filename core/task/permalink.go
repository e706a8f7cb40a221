package task

import (
	"net/url"
	"regexp"
	"strings"
	"time"
)

// FleetMind's record may say where a task was asked for by nothing but a Slack permalink, in delegation_thread.

var (
	permalinkPath = regexp.MustCompile(`/archives/([A-Z0-9]+)/p(\d+)(\d{6})/?$`)
	messageTime   = regexp.MustCompile(`^\d+\.\d{6}$`)
)

const examplePermalink = "https://team.slack.com/archives/C0123456789/p1767225600000100"

// parsePermalink returns the thread of the message that a link names.
func parsePermalink(link string) (Route, bool) {
	u, err := url.Parse(strings.Trim(link, "<> \t\r\n")) // Slack hands links to an agent in angle brackets.
	if err != nil {
		return Route{}, false
	}
	parts := permalinkPath.FindStringSubmatch(u.Path)
	if parts == nil {
		return Route{}, false
	}
	route := Route{Provider: Slack, Conversation: parts[1], Thread: parts[2] + "." + parts[3]}
	// A link to a reply names the reply in its path, and the thread here.
	if parent := u.Query().Get("thread_ts"); messageTime.MatchString(parent) {
		route.Thread = parent
	}
	return route, true
}

// SetRoute gives the task a permalink for its receipts, if it has no route yet.
func SetRoute(permalink string) Event {
	return event(func(t Task, _ string, _ time.Time) (Task, error) {
		if _, ok := parsePermalink(permalink); !ok {
			return Task{}, refuse(BadInput, "the thread is not a Slack message permalink, such as %s", examplePermalink)
		}
		if err := checkText("thread", permalink); err != nil {
			return Task{}, err
		}
		if t.Permalink == permalink {
			return t, nil
		}
		if _, routed := t.Route(); routed {
			return Task{}, refuse(BadInput, "task %s has a route already, which its receipts keep to", t.ID)
		}
		t.Permalink = permalink
		t.revise()
		return t, t.CheckSize()
	})
}
