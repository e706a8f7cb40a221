package forgetest

import (
	"net/http"
	"strings"

	"github.com/clawcrew/clawcrew/core/pull"
)

var statusWords = map[pull.State]string{pull.Pending: "pending", pull.Passed: "success", pull.Failed: "failure"}

// SetCheck reports a job of CI. On GitHub that is a check run with a log. On Gitea it is a status,
// whose description is the log's last line; gitea.Server.FailJob makes a job with a log there.
func (r *Repo) SetCheck(commit, name string, state pull.State, log string) {
	if r.GitHub != nil {
		conclusion := statusWords[state]
		if state == pull.Pending {
			conclusion = "" // A check run has none until it ends.
		}
		r.GitHub.AddCheckRun(commit, name, conclusion, log)
		return
	}
	log = strings.TrimSpace(log)
	lastLine := log[strings.LastIndex(log, "\n")+1:]
	r.SetStatus(commit, name, state, lastLine)
}

// SetStatus sets a commit status, as a CI outside the forge does.
func (r *Repo) SetStatus(commit, name string, state pull.State, description string) {
	status := object{"context": name, "state": statusWords[state], "description": description}
	r.Call(Maintainer, http.MethodPost, "/statuses/"+commit, status, nil)
}

// Statuses returns every status that was ever set on a commit, newest first.
func (r *Repo) Statuses(commit string) (statuses []pull.Check) {
	// GitHub has a state, and Gitea a status.
	type status struct{ Context, State, Status, Description string }
	for _, s := range list[status](r, "/commits/"+commit+"/statuses?sort=leastindex&") {
		check := pull.Check{Name: s.Context, Summary: s.Description}
		for state, word := range statusWords {
			if word == either(r, s.State, s.Status) {
				check.State = state
			}
		}
		statuses = append(statuses, check)
	}
	return statuses
}
