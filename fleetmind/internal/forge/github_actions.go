package forge

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/google/go-github/v93/github"

	"github.com/clawcrew/clawcrew/core/pull"
)

// actionsChecks returns the jobs of GitHub Actions on a commit, from the latest run of each workflow for each event.
func (g *githubForge) actionsChecks(ctx context.Context, commit string) (checks []pull.Check, err error) {
	options := &github.ListWorkflowRunsOptions{HeadSHA: commit, ExcludePullRequests: true, ListOptions: githubPage}
	runs, err := collect(g.rest.Actions.ListRepositoryWorkflowRunsIter(ctx, g.owner, g.name, options))
	if statusOf(err) == http.StatusNotFound {
		return nil, nil // It is an Enterprise server without Actions.
	}
	if err != nil {
		return nil, err
	}
	type trigger struct {
		workflow int64
		event    string
	}
	latest := map[trigger]*github.WorkflowRun{}
	for _, run := range runs {
		started := trigger{workflow: run.GetWorkflowID(), event: run.GetEvent()}
		if run.GetID() > latest[started].GetID() {
			latest[started] = run
		}
	}
	for _, run := range latest {
		ofRun, err := g.runChecks(ctx, run)
		if err != nil {
			return nil, err
		}
		checks = append(checks, ofRun...)
	}
	return checks, nil
}

// runChecks returns the jobs of a run. It asks for those of an ended run only once.
func (g *githubForge) runChecks(ctx context.Context, run *github.WorkflowRun) ([]pull.Check, error) {
	key := attempt{run: run.GetID(), number: run.GetRunAttempt(), conclusion: run.GetConclusion()}
	if checks := g.ended.get(key); checks != nil {
		return checks, nil
	}
	options := &github.ListWorkflowJobsOptions{Filter: "latest", ListOptions: githubPage}
	jobs, err := collect(g.rest.Actions.ListWorkflowJobsIter(ctx, g.owner, g.name, run.GetID(), options))
	if err != nil {
		return nil, err
	}
	checks := checksOfRun(run, jobs)
	isPending := func(check pull.Check) bool { return check.State == pull.Pending }
	if !slices.ContainsFunc(checks, isPending) {
		g.ended.put(key, checks)
	}
	return checks, nil
}

func checksOfRun(run *github.WorkflowRun, jobs []*github.WorkflowJob) (checks []pull.Check) {
	for _, job := range jobs {
		check := pull.Check{
			Name:     job.GetName(),
			Workflow: run.GetPath(),
			State:    stateOf(job.GetConclusion()),
			TimedOut: timedOut(job, jobs),
			URL:      job.GetHTMLURL(),
			Job:      job.GetID(),
		}
		if check.TimedOut {
			check.State = pull.Failed
		}
		checks = append(checks, check)
	}
	// The run stands for itself where no job shows its state: it is queued, its file is invalid, or it needs approval.
	whole := pull.Check{
		Name:     cmp.Or(run.GetName(), run.GetPath()),
		Workflow: run.GetPath(),
		State:    stateOf(run.GetConclusion()),
		URL:      run.GetHTMLURL(),
	}
	isPending := func(check pull.Check) bool { return check.State == pull.Pending }
	isBetweenJobs := whole.State == pull.Pending && !slices.ContainsFunc(checks, isPending)
	if len(checks) == 0 || isBetweenJobs {
		checks = append(checks, whole)
	}
	return checks
}

// shortestLimit is the least that a job's timeout-minutes can be.
const shortestLimit = time.Minute

// timedOut reports whether a job seems to have reached its time limit. The Actions API calls that cancelled,
// as it does a job that a person has stopped, or that another's failure has. So it goes by the times.
func timedOut(job *github.WorkflowJob, all []*github.WorkflowJob) bool {
	if job.GetConclusion() != "cancelled" {
		return job.GetConclusion() == "timed_out"
	}
	ended := job.GetCompletedAt().Time
	failedBefore := func(other *github.WorkflowJob) bool {
		return other.GetConclusion() == "failure" && !other.GetCompletedAt().After(ended)
	}
	wasBrief := !ended.IsZero() && ended.Sub(job.GetStartedAt().Time) < shortestLimit
	return !wasBrief && !slices.ContainsFunc(all, failedBefore)
}

// attempt identifies one attempt of a run, as far as it has come.
type attempt struct {
	run        int64
	number     int
	conclusion string
}

// maxEndedRuns bounds endedRuns, which starts afresh when it is full.
const maxEndedRuns = 512

// endedRuns keeps the jobs of the attempts that have ended, which do not change.
type endedRuns struct {
	mu     sync.Mutex
	checks map[attempt][]pull.Check
}

func (e *endedRuns) get(key attempt) []pull.Check {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.checks[key]
}

func (e *endedRuns) put(key attempt, checks []pull.Check) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.checks == nil || len(e.checks) >= maxEndedRuns {
		e.checks = map[attempt][]pull.Check{}
	}
	e.checks[key] = checks
}
