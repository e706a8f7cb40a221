package forge_test

import (
	"strings"
	"testing"
	"time"

	"github.com/clawcrew/clawcrew/core/pull"
	"github.com/clawcrew/clawcrew/fleetmind/internal/forge"
	"github.com/clawcrew/clawcrew/fleetmind/testbed/forgetest"
	"github.com/clawcrew/clawcrew/fleetmind/testbed/github"
)

// states returns the state of each check of a commit, by its workflow's file and its name.
func (f fixture) states(client forge.Forge, commit string) map[string]pull.State {
	states := map[string]pull.State{}
	for _, check := range got(client.Checks(f.Context(), commit)).in(f) {
		states[strings.TrimPrefix(check.Workflow, ".github/workflows/")+":"+check.Name] = check.State
	}
	return states
}

func TestGitHubsFineGrainedTokenReadsAPrivateRepositorysJobs(t *testing.T) {
	f := newFixture(t, forge.GitHub)
	f.people.MakePrivate()
	commit := f.people.Tip(forgetest.Main)
	f.people.SetCheck(commit, "test", pull.Failed, "")
	f.people.GitHub.AddAppCheck(commit, "DCO", "action_required")
	f.equal("lacks", got(f.forge.Lacks(f.Context(), true)).in(f), []string{})
	want := map[string]pull.State{"test.yml:test": pull.Failed}
	f.equal("checks", f.states(f.forge, commit), want)
	f.people.Proxy.Requests()
	f.equal("checks again", f.states(f.forge, commit), want)
	f.equal("requests", len(f.people.Proxy.Requests()), 2)

	want[":DCO"] = pull.ActionRequired
	classic := f.withToken(f.people.GitHub.ClassicToken(bot, "repo"))
	f.equal("checks, with a classic token", f.states(classic, commit), want)
}

func TestGitHubHidesNoFailureAndInventsNone(t *testing.T) {
	f := newFixture(t, forge.GitHub)
	commit := f.people.Tip(forgetest.Main)
	run := func(workflow, event string, jobs ...github.Job) int64 {
		return f.people.GitHub.AddRun(github.Run{Commit: commit, Workflow: workflow, Event: event, Jobs: jobs})
	}
	job := func(name, conclusion string, minutes time.Duration) github.Job {
		return github.Job{Name: name, Conclusion: conclusion, Took: minutes * time.Minute}
	}
	flaky := run("first.yml", "push", job("test", "failure", 1))
	run("second.yml", "push", job("test", "success", 1))
	run("events.yml", "push", job("test", "failure", 1))
	run("events.yml", "pull_request", job("test", "success", 1))
	run("replaced.yml", "push", job("test", "cancelled", 0))
	run("replaced.yml", "pull_request", job("test", "success", 1))
	run("slow.yml", "push", job("test", "cancelled", 10), job("all", "failure", 11))
	run("matrix.yml", "push", job("linux", "failure", 2), job("mac", "cancelled", 3))
	run("queued.yml", "push")
	f.people.GitHub.AddRun(github.Run{Commit: commit, Workflow: "invalid.yml", Conclusion: "startup_failure"})
	f.people.SetCheck(strings.Repeat("1", 40), "of another commit", pull.Failed, "")
	want := map[string]pull.State{
		"first.yml:test":      pull.Failed,
		"second.yml:test":     pull.Passed,
		"events.yml:test":     pull.Failed,
		"replaced.yml:test":   pull.Passed,
		"slow.yml:test":       pull.Failed,
		"slow.yml:all":        pull.Failed,
		"matrix.yml:linux":    pull.Failed,
		"matrix.yml:mac":      pull.Cancelled,
		"queued.yml:queued":   pull.Pending,
		"invalid.yml:invalid": pull.Failed,
	}
	f.equal("checks", f.states(f.forge, commit), want)

	f.people.GitHub.Rerun(flaky, job("test", "success", 1))
	want["first.yml:test"] = pull.Passed
	f.equal("checks after a re-run", f.states(f.forge, commit), want)
}

func TestLogIsCutAtItsError(t *testing.T) {
	f := newFixture(t, forge.GitHub)
	commit := f.people.Tip(forgetest.Main)
	noise := strings.Repeat("a line of no interest, which is too long to fit in the limit beside another\n", 2000)
	for name, c := range map[string]struct{ log, want string }{
		"clean-up": {
			noise + "FAIL sum\n##[error]Exit 1\nPost job cleanup.\n" + noise + "##[error]No cache\n",
			"FAIL sum\n##[error]Exit 1",
		},
		"several errors": {
			noise + "##[error]a.go:1\n##[error]a.go:2\n##[error]Exit 1\n" + noise,
			"##[error]a.go:1\n##[error]a.go:2\n##[error]Exit 1",
		},
		"two steps": {
			noise + "FAIL sum\n##[error]Exit 1\n##[group]Run upload\n" + noise + "##[error]No files\n" + noise,
			"FAIL sum\n##[error]Exit 1\n…\n##[error]No files",
		},
		"long line": {
			strings.Repeat("x", 100000) + "\n##[error]Exit 1\n" + noise,
			"##[error]Exit 1",
		},
		"Gitea's runner": {
			noise + "FAIL sum\n  ❌  Failure - Main make\n⭐ Run Post checkout\n" + noise,
			"FAIL sum\n  ❌  Failure - Main make",
		},
	} {
		f.people.SetCheck(commit, "test", pull.Failed, c.log)
		check := got(f.forge.Checks(f.Context(), commit)).in(f)[0]
		f.equal(name, got(f.forge.LogEnd(f.Context(), check, 70)).in(f), c.want)
	}
}
