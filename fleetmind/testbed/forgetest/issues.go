package forgetest

import (
	"fmt"
	"net/http"
	"net/url"
	"time"
)

func issuePath(number int) string { return fmt.Sprint("/issues/", number) }

// OpenIssue returns the number of a new issue.
func (r *Repo) OpenIssue(user, title, body string) int {
	var issue struct{ Number int }
	r.Call(user, http.MethodPost, "/issues", object{"title": title, "body": body}, &issue)
	return issue.Number
}

// EditIssue changes the text of an issue. Forges keep times in whole seconds, so it takes a second of its own.
func (r *Repo) EditIssue(user string, number int, title, body string) {
	NextSecond()
	r.Call(user, http.MethodPatch, issuePath(number), object{"title": title, "body": body}, nil)
	NextSecond()
}

// NextSecond waits until the clock shows another second.
func NextSecond() {
	next := time.Now().Truncate(time.Second).Add(time.Second)
	time.Sleep(time.Until(next))
}

// CloseIssue closes an issue as Maintainer.
func (r *Repo) CloseIssue(number int) {
	r.Call(Maintainer, http.MethodPatch, issuePath(number), object{"state": "closed"}, nil)
}

// IsClosed reports whether an issue or a pull request is closed.
func (r *Repo) IsClosed(number int) bool {
	var issue struct{ State string }
	r.Call(Maintainer, http.MethodGet, issuePath(number), nil, &issue)
	return issue.State == "closed"
}

// Label puts a label on an issue or a pull request.
func (r *Repo) Label(user string, number int, label string) {
	id := r.labelID(label)
	r.asLabeller(user, http.MethodPost, issuePath(number)+"/labels", object{"labels": []any{id}})
}

// Unlabel takes a label off.
func (r *Repo) Unlabel(user string, number int, label string) {
	id := url.PathEscape(fmt.Sprint(r.labelID(label)))
	r.asLabeller(user, http.MethodDelete, issuePath(number)+"/labels/"+id, nil)
}

// asLabeller lets Reader and Stranger label too, as a template or the triage role would.
// They can write for that one request, while the proxy holds back everyone else's.
func (r *Repo) asLabeller(user, method, path string, in any) {
	nonWriters := map[string]Access{Reader: Read, Stranger: NoAccess}
	if usual, ok := nonWriters[user]; ok {
		r.Proxy.turn.Lock()
		defer r.Proxy.turn.Unlock()
		r.Grant(user, Write)
		defer r.Grant(user, usual)
	}
	r.Call(user, method, path, in, nil)
}

// labelID returns what the API knows a label by: its name on GitHub, and its number on Gitea,
// where it must be made first.
func (r *Repo) labelID(name string) any {
	if r.GitHub != nil {
		return name
	}
	type label struct {
		ID   int
		Name string
	}
	for _, known := range list[label](r, "/labels?") {
		if known.Name == name {
			return known.ID
		}
	}
	var made label
	r.Call(Maintainer, http.MethodPost, "/labels", object{"name": name, "color": "#336699"}, &made)
	return made.ID
}
