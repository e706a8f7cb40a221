package github

import (
	"cmp"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"time"
)

// checkRun is a job of GitHub Actions, in a check suite of its own.
type checkRun struct {
	id                            int64
	commit, name, conclusion, log string
}

type status struct {
	commit, context string
	shown           object
}

// AddCheckRun reports a job of GitHub Actions. One with no conclusion is still running, and one with no log has lost it.
func (s *Server) AddCheckRun(commit, name, conclusion, log string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.runs = append(s.runs, checkRun{id: s.nextID(), commit: commit, name: name, conclusion: conclusion, log: log})
}

func (s *Server) listCheckRuns(c *call) (int, any) {
	commit := s.commitOf(c.PathValue("ref"))
	if commit == "" {
		return invalid("No commit found for SHA")
	}
	var found []object
	for _, run := range slices.Backward(s.runs) {
		if run.commit == commit {
			found = append(found, s.showCheckRun(run))
		}
	}
	return http.StatusOK, object{"total_count": len(found), "check_runs": page(c, found)}
}

func (s *Server) showCheckRun(run checkRun) object {
	shown := object{
		"id":         run.id,
		"name":       run.name,
		"head_sha":   run.commit,
		"status":     "in_progress",
		"conclusion": nil,
		"output":     object{"title": nil, "summary": nil},
		"app":        object{"slug": "github-actions"},
		"html_url":   fmt.Sprintf("%s/%s/%s/actions/runs/%d/job/%[4]d", s.URL, s.owner, s.name, run.id),
	}
	if run.conclusion != "" {
		shown["status"] = "completed"
		shown["conclusion"] = run.conclusion
	}
	return shown
}

func (s *Server) listWorkflowRuns(c *call) (int, any) {
	var found []object
	for _, run := range slices.Backward(s.runs) {
		found = append(found, object{"id": run.id, "head_sha": run.commit})
	}
	return http.StatusOK, object{"total_count": len(found), "workflow_runs": page(c, found)}
}

func (s *Server) logOf(id string) string {
	for _, run := range s.runs {
		if fmt.Sprint(run.id) == id {
			return run.log
		}
	}
	return ""
}

func (s *Server) redirectToLog(c *call) (int, any) {
	if s.logOf(c.PathValue("id")) == "" {
		return failure(http.StatusGone, "Server Error")
	}
	c.reply.Set("Location", s.storage.URL+"/"+c.PathValue("id")+"?sig=synthetic")
	return http.StatusFound, nil
}

// serveLog is the other host, that stores the logs. It refuses a request that brings a token.
func (s *Server) serveLog(w http.ResponseWriter, r *http.Request) {
	if r.Header.Get("Authorization") != "" {
		http.Error(w, "the token has left the forge", http.StatusBadRequest)
		return
	}
	s.mu.Lock()
	log := s.logOf(strings.TrimPrefix(r.URL.Path, "/"))
	s.mu.Unlock()
	w.Header().Set("Content-Type", "text/plain")
	stamp := time.Now().UTC().Format("2006-01-02T15:04:05.0000000Z ")
	stamped := stamp + strings.ReplaceAll(strings.TrimSuffix(log, "\n"), "\n", "\n"+stamp)
	_, _ = io.WriteString(w, "\ufeff"+stamped+"\n") // The client may have gone.
}

// statusesOf returns the statuses of a commit, newest first. onlyLatest keeps one for each name.
func (s *Server) statusesOf(ref string, onlyLatest bool) (found []object) {
	commit := s.commitOf(ref)
	seen := map[string]bool{}
	for _, status := range slices.Backward(s.statuses) {
		superseded := onlyLatest && seen[status.context]
		if status.commit == commit && !superseded {
			found = append(found, status.shown)
			seen[status.context] = true
		}
	}
	return found
}

func (s *Server) listStatuses(c *call) (int, any) {
	return http.StatusOK, page(c, s.statusesOf(c.PathValue("ref"), false))
}

func (s *Server) combinedStatus(c *call) (int, any) {
	latest := s.statusesOf(c.PathValue("ref"), true)
	return http.StatusOK, object{"total_count": len(latest), "statuses": page(c, latest)}
}

func (s *Server) createStatus(c *call) (int, any) {
	in := input[struct {
		State, Context, Description string
		URL                         string `json:"target_url"`
	}](c)
	commit := c.PathValue("ref")
	switch {
	case s.commitOf(commit) != commit:
		return invalid("No commit found for SHA")
	case !slices.Contains([]string{"error", "failure", "pending", "success"}, in.State):
		return invalid("state is not included in the list")
	case len([]rune(in.Description)) > 140:
		return invalid("description is too long (maximum is 140 characters)")
	}
	name := cmp.Or(in.Context, "default")
	shown := object{
		"id":          s.nextID(),
		"state":       in.State,
		"context":     name,
		"description": in.Description,
		"target_url":  in.URL,
	}
	s.statuses = append(s.statuses, status{commit: commit, context: name, shown: shown})
	return http.StatusCreated, shown
}
