package github

import (
	"cmp"
	"fmt"
	"hash/crc32"
	"io"
	"net/http"
	"slices"
	"strings"
	"time"
)

// Run is one run of a workflow of GitHub Actions.
type Run struct {
	Commit string
	// Workflow is the name of its file, such as ci.yml.
	Workflow string
	// Event is what started it. Without it, push.
	Event string
	// Conclusion is for a run that has no jobs. That of any other follows from its jobs.
	Conclusion string
	Jobs       []Job

	id      int64
	attempt int
	started time.Time
}

// Job is one job of a run. One with no conclusion is still running, and one with no log has lost it.
// A job that has timed out has the conclusion "cancelled".
type Job struct {
	Name, Conclusion, Log string
	// Took is the time from the run's start to the job's end.
	Took time.Duration

	id int64
}

// AddRun reports a run, and returns its id.
func (s *Server) AddRun(run Run) int64 {
	s.mu.Lock()
	defer s.mu.Unlock()
	run.id = s.nextID()
	s.startAttempt(&run, run.Jobs)
	s.runs = append(s.runs, &run)
	return run.id
}

// Rerun gives a run another attempt, whose jobs take the place of the earlier ones.
func (s *Server) Rerun(id int64, jobs ...Job) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.startAttempt(s.runNumbered(fmt.Sprint(id)), jobs)
}

func (s *Server) startAttempt(run *Run, jobs []Job) {
	run.attempt++
	run.started = now()
	run.Jobs = slices.Clone(jobs)
	for i := range run.Jobs {
		run.Jobs[i].id = s.nextID()
	}
}

// AddCheckRun reports a run of a workflow that has one job, and is named for it.
func (s *Server) AddCheckRun(commit, name, conclusion, log string) {
	s.AddRun(Run{Commit: commit, Workflow: name + ".yml", Jobs: []Job{{Name: name, Conclusion: conclusion, Log: log}}})
}

func (r *Run) conclusion() string {
	if len(r.Jobs) == 0 {
		return r.Conclusion
	}
	for _, conclusion := range []string{"", "failure", "cancelled"} {
		if slices.ContainsFunc(r.Jobs, func(job Job) bool { return job.Conclusion == conclusion }) {
			return conclusion
		}
	}
	return r.Jobs[0].Conclusion
}

func (s *Server) runNumbered(id string) *Run {
	for _, run := range s.runs {
		if fmt.Sprint(run.id) == id {
			return run
		}
	}
	return nil
}

func (s *Server) runPage(run *Run) string {
	return fmt.Sprintf("%s/%s/%s/actions/runs/%d", s.URL, s.owner, s.name, run.id)
}

func (s *Server) listWorkflowRuns(c *call) (int, any) {
	var found []object
	commit := c.FormValue("head_sha")
	for _, run := range slices.Backward(s.runs) {
		if commit != "" && run.Commit != commit {
			continue
		}
		shown := object{
			"id":          run.id,
			"name":        strings.TrimSuffix(run.Workflow, ".yml"),
			"path":        ".github/workflows/" + run.Workflow,
			"workflow_id": crc32.ChecksumIEEE([]byte(run.Workflow)),
			"event":       cmp.Or(run.Event, "push"),
			"head_sha":    run.Commit,
			"run_attempt": run.attempt,
			"updated_at":  run.started,
			"html_url":    s.runPage(run),
		}
		found = append(found, withConclusion(shown, run.conclusion()))
	}
	return http.StatusOK, object{"total_count": len(found), "workflow_runs": page(c, found)}
}

// listJobs lists the jobs of a run's latest attempt.
func (s *Server) listJobs(c *call) (int, any) {
	run := s.runNumbered(c.PathValue("id"))
	if run == nil {
		return notFound()
	}
	var found []object
	for _, job := range run.Jobs {
		shown := object{
			"id":           job.id,
			"run_id":       run.id,
			"name":         job.Name,
			"started_at":   run.started,
			"completed_at": nil,
			"html_url":     fmt.Sprintf("%s/job/%d", s.runPage(run), job.id),
		}
		if job.Conclusion != "" {
			shown["completed_at"] = run.started.Add(job.Took)
		}
		found = append(found, withConclusion(shown, job.Conclusion))
	}
	return http.StatusOK, object{"total_count": len(found), "jobs": page(c, found)}
}

func (s *Server) logOf(id string) string {
	for _, run := range s.runs {
		for _, job := range run.Jobs {
			if fmt.Sprint(job.id) == id {
				return job.Log
			}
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
