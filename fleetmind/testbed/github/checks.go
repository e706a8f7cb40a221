package github

import (
	"cmp"
	"net/http"
	"slices"
)

type status struct {
	commit, context string
	shown           object
}

// appCheck is a check run of an app other than GitHub Actions.
type appCheck struct {
	id                       int64
	commit, name, conclusion string
}

// AddAppCheck reports a check run of an app other than GitHub Actions, which the Actions API does not show.
func (s *Server) AddAppCheck(commit, name, conclusion string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.appChecks = append(s.appChecks, appCheck{id: s.nextID(), commit: commit, name: name, conclusion: conclusion})
}

// listCheckRuns lists the jobs of GitHub Actions too, with no word of their workflows.
func (s *Server) listCheckRuns(c *call) (int, any) {
	commit := s.commitOf(c.PathValue("ref"))
	if commit == "" {
		return invalid("No commit found for SHA")
	}
	var found []object
	add := func(app string, id int64, name, conclusion string) {
		shown := object{"id": id, "name": name, "head_sha": commit, "app": object{"slug": app}}
		shown["output"] = object{"title": nil, "summary": nil}
		found = append(found, withConclusion(shown, conclusion))
	}
	for _, check := range slices.Backward(s.appChecks) {
		if check.commit == commit {
			add("another-app", check.id, check.name, check.conclusion)
		}
	}
	for _, run := range slices.Backward(s.runs) {
		if run.Commit != commit {
			continue
		}
		for _, job := range run.Jobs {
			add("github-actions", job.id, job.Name, job.Conclusion)
		}
	}
	return http.StatusOK, object{"total_count": len(found), "check_runs": page(c, found)}
}

// withConclusion adds the status and the conclusion, of which there is none before the end.
func withConclusion(shown object, conclusion string) object {
	shown["status"] = "in_progress"
	shown["conclusion"] = nil
	if conclusion != "" {
		shown["status"] = "completed"
		shown["conclusion"] = conclusion
	}
	return shown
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
