package github

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"
)

// issue is an issue, or the part of a pull request that is one.
type issue struct {
	number              int
	author, title, body string
	closed              bool
	created, updated    time.Time
	labels              []string
	events              []object
	comments            []*comment
	// versions has the oldest first, and is empty until the body is edited.
	versions []object
	pull     *pullRequest
}

func (i *issue) state() string {
	if i.closed {
		return "closed"
	}
	return "open"
}

func (i *issue) nodeID() string { return fmt.Sprint("node-", i.number) }

// matches reports whether the issue is in the state that a list asks for.
func (i *issue) matches(c *call) bool {
	state := cmp.Or(c.FormValue("state"), "open")
	return state == "all" || state == i.state()
}

func (i *issue) record(c *call, event string, details object) {
	i.updated = now()
	details["event"] = event
	details["actor"] = account(c.user)
	details["created_at"] = i.updated
	i.events = append(i.events, details)
}

func (s *Server) showIssue(i *issue) object {
	labels := []object{}
	for _, label := range i.labels {
		labels = append(labels, object{"name": label})
	}
	shown := object{
		"number": i.number, "node_id": i.nodeID(), "user": account(i.author), "title": i.title, "body": i.body,
		"state": i.state(), "labels": labels, "created_at": i.created, "updated_at": i.updated,
		"comments": len(i.comments),
	}
	kind := "issues"
	if i.pull != nil {
		kind = "pull"
		shown["pull_request"] = object{}
	}
	shown["html_url"] = fmt.Sprintf("%s/%s/%s/%s/%d", s.URL, s.owner, s.name, kind, i.number)
	return shown
}

// inOrder sorts a list that has the oldest first as a request asks, which by default is the other way.
func inOrder(c *call, items []object) []object {
	if c.FormValue("direction") != "asc" {
		slices.Reverse(items)
	}
	return items
}

func (s *Server) listIssues(c *call) (int, any) {
	var found []object
	wanted := c.FormValue("labels")
	isWanted := func(label string) bool { return strings.EqualFold(label, wanted) }
	for _, i := range s.issues {
		hasLabel := wanted == "" || slices.ContainsFunc(i.labels, isWanted)
		if i.matches(c) && hasLabel {
			found = append(found, s.showIssue(i))
		}
	}
	return http.StatusOK, page(c, inOrder(c, found))
}

func (s *Server) addIssue(c *call, title, body string) *issue {
	i := &issue{number: len(s.issues) + 1, author: c.user, title: title, body: body, created: now(), updated: now()}
	s.issues = append(s.issues, i)
	return i
}

func (s *Server) createIssue(c *call) (int, any) {
	in := input[struct{ Title, Body string }](c)
	if in.Title == "" {
		return invalid("title is required")
	}
	return http.StatusCreated, s.showIssue(s.addIssue(c, in.Title, in.Body))
}

func (s *Server) getIssue(c *call) (int, any) { return http.StatusOK, s.showIssue(c.issue) }

func (s *Server) editIssue(c *call) (int, any) {
	i := c.issue
	in := input[struct{ Title, Body, State *string }](c)
	switch {
	case c.user != i.author && !s.writes(c.user):
		return notFound()
	case in.Title != nil && len([]rune(*in.Title)) > maxTitle:
		return invalid("title is too long")
	}
	if in.Title != nil && *in.Title != i.title {
		i.record(c, "renamed", object{"rename": object{"from": i.title, "to": *in.Title}})
		i.title = *in.Title
	}
	if in.Body != nil && *in.Body != i.body {
		if i.versions == nil {
			i.versions = []object{version(i.author, i.created, i.body)}
		}
		i.body = *in.Body
		i.updated = now()
		i.versions = append(i.versions, version(c.user, i.updated, i.body))
	}
	if in.State != nil && *in.State != i.state() {
		i.closed = !i.closed
		event := "reopened"
		if i.closed {
			event = "closed"
		}
		i.record(c, event, object{})
	}
	return s.getIssue(c)
}

const maxTitle = 256

// DeleteOldVersions deletes the text of each earlier version of an issue, as its author may.
func (s *Server) DeleteOldVersions(number int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	versions := s.issues[number-1].versions
	for _, version := range versions[:max(len(versions)-1, 0)] {
		version["deletedAt"] = now()
		version["diff"] = nil
	}
}

func (s *Server) listEvents(c *call) (int, any) { return http.StatusOK, page(c, c.issue.events) }

func (s *Server) addLabels(c *call) (int, any) {
	for _, label := range input[struct{ Labels []string }](c).Labels {
		if !slices.Contains(c.issue.labels, label) {
			c.issue.labels = append(c.issue.labels, label)
			c.issue.record(c, "labeled", object{"label": object{"name": label}})
		}
	}
	return http.StatusOK, s.showIssue(c.issue)["labels"]
}

func (s *Server) removeLabel(c *call) (int, any) {
	at := slices.Index(c.issue.labels, c.PathValue("label"))
	if at < 0 {
		return notFound()
	}
	c.issue.labels = slices.Delete(c.issue.labels, at, at+1)
	c.issue.record(c, "unlabeled", object{"label": object{"name": c.PathValue("label")}})
	return http.StatusOK, s.showIssue(c.issue)["labels"]
}
