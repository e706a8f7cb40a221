package forge_test

import (
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/clawcrew/clawcrew/core/pull"
	"github.com/clawcrew/clawcrew/fleetmind/internal/forge"
	"github.com/clawcrew/clawcrew/fleetmind/testbed/forgetest"
)

func TestGitHubCountsNoPollThatFindsNothingNew(t *testing.T) {
	f := newFixture(t, forge.GitHub)
	head := f.openPull().Head
	poll := func() []any {
		return []any{
			f.pull(1),
			got(f.forge.Checks(f.Context(), head)).in(f),
			got(f.forge.Reviews(f.Context(), 1)).in(f),
			got(f.forge.Issues(f.Context(), label)).in(f),
		}
	}
	f.people.SetCheck(head, "build", pull.Pending, "")
	poll()
	before, remaining := poll(), f.people.GitHub.Remaining()
	f.equal("the next poll", poll(), before)
	f.equal("requests left", f.people.GitHub.Remaining(), remaining)

	f.people.SetCheck(head, "build", pull.Failed, "")
	f.equal("checks", poll()[1], []pull.Check{{Name: "build", State: pull.Failed}}, ignoreLinks)
	f.equal(
		"requests left",
		f.people.GitHub.Remaining(),
		remaining-3,
	) // the runs, the new run's jobs and the check runs
}

func TestGitHubsCachedPageHidesNoNewOne(t *testing.T) {
	f := newFixture(t, forge.GitHub)
	number := f.people.OpenIssue(stranger, "Busy", "")
	for count := 1; count <= f.people.PageSize()+1; count++ {
		f.people.Comment(stranger, number, "More.")
		f.equal("comments", len(got(f.forge.Comments(f.Context(), number)).in(f)), count)
	}
}

func TestGitHubsLimitsHoldEveryRequestBack(t *testing.T) {
	t.Parallel()
	end := time.Now().Add(30 * time.Minute).Truncate(time.Second)
	for name, c := range map[string]struct {
		limit func(fixture)
		until time.Time
	}{
		"primary":             {func(f fixture) { f.people.GitHub.LimitPrimary(0, end) }, end},
		"primary, in GraphQL": {func(f fixture) { f.people.GitHub.LimitPrimary(1, end) }, end},
		"secondary":           {func(f fixture) { f.people.GitHub.LimitSecondary(time.Until(end), true) }, end},
		"secondary, untimed":  {func(f fixture) { f.people.GitHub.LimitSecondary(time.Until(end), false) }, time.Time{}},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, forge.GitHub)
			f.openPull()
			c.limit(f)
			limited := failure[*forge.Unavailable](f, f.forge.EditPull(f.Context(), 1, "Title", "", true))
			if limited.Until.Sub(c.until).Abs() > 10*time.Minute {
				t.Errorf("the limit ends at %v, want %v", limited.Until, c.until)
			}
			f.people.Proxy.Requests()
			for method, err := range everyCall(f.Context(), f.forge) {
				if !errors.Is(err, limited) {
					t.Errorf("%s: got %v", method, err)
				}
			}
			f.equal("requests", f.people.Proxy.Requests(), []string{})
		})
	}
}

func TestGitHubWithoutDraftsGetsAnOrdinaryPullRequest(t *testing.T) {
	f := newFixture(t, forge.GitHub)
	f.people.GitHub.DisableDrafts()
	f.equal("draft", f.openPull().Draft, false)
	f.equal("opened again", f.openPull().Number, 1)
}

func TestGitHubSaysWhyItOpensNoPullRequest(t *testing.T) {
	f := newFixture(t, forge.GitHub)
	_, err := f.forge.OpenPull(f.Context(), forgetest.Main, forgetest.Main, "Nothing", "")
	if !strings.Contains(fmt.Sprint(err), "No commits between") {
		t.Errorf("got %v", err)
	}
}

func TestGitHubsConclusions(t *testing.T) {
	f := newFixture(t, forge.GitHub)
	commit := f.people.Tip(forgetest.Main)
	want := map[string]pull.State{
		"success":         pull.Passed,
		"neutral":         pull.Passed,
		"skipped":         pull.Passed,
		"cancelled":       pull.Cancelled,
		"stale":           pull.Passed,
		"failure":         pull.Failed,
		"timed_out":       pull.Failed,
		"action_required": pull.ActionRequired,
	}
	for conclusion := range want {
		f.people.GitHub.AddCheckRun(commit, conclusion, conclusion, "")
	}
	states := map[string]pull.State{}
	for _, check := range got(f.forge.Checks(f.Context(), commit)).in(f) {
		states[check.Name] = check.State
	}
	f.equal("states", states, want)
}

// The host that stores the logs refuses a request that has the token.
func TestGitHubsLogComesFromAnotherHostAsPlainText(t *testing.T) {
	f := newFixture(t, forge.GitHub)
	commit := f.people.Tip(forgetest.Main)
	f.people.SetCheck(commit, "expired", pull.Failed, "")
	earlyLines := strings.Repeat("an early line\n", 20000)
	lastLines := "\x1b[31;1mFAIL\x1b[0m sum\r\nwith " + f.people.Options.Token + "\n"
	f.people.SetCheck(commit, "long", pull.Failed, earlyLines+lastLines)
	f.people.SetCheck(commit, "short", pull.Failed, "ééé\n")
	checks := got(f.forge.Checks(f.Context(), commit)).in(f)
	f.equal("expired", got(f.forge.LogEnd(f.Context(), checks[0], 40)).in(f), "")
	f.equal("long", got(f.forge.LogEnd(f.Context(), checks[1], 40)).in(f), "an early line\nFAIL sum\nwith ***")
	f.equal("short", got(f.forge.LogEnd(f.Context(), checks[2], 40)).in(f), "ééé")
	f.equal("cut in a character", got(f.forge.LogEnd(f.Context(), checks[2], 3)).in(f), "é")
}

func TestGitHubsPermissionsAreNamed(t *testing.T) {
	f := newFixture(t, forge.GitHub)
	head := f.openPull().Head
	f.people.MakePrivate()
	ctx := f.Context()
	for permission, c := range map[string]struct {
		name string
		use  func(forge.Forge) error
	}{
		"actions":       {"Actions: Read-only", func(g forge.Forge) error { return got(g.LogEnd(ctx, pull.Check{Job: 1}, 1)).err }},
		"statuses":      {"Commit statuses: Read and write", func(g forge.Forge) error { return g.SetStatus(ctx, head, "proof", pull.Passed, "") }},
		"issues":        {"Issues: Read and write", func(g forge.Forge) error { return got(g.Issues(ctx, label)).err }},
		"pull_requests": {"Pull requests: Read and write", func(g forge.Forge) error { return got(g.Reviews(ctx, 1)).err }},
		"contents":      {"Contents: Read and write", func(g forge.Forge) error { return g.EditPull(ctx, 1, "Title", "", true) }},
	} {
		lacking := f.withToken(f.people.GitHub.Token(bot, permission))
		f.equal("lacks", got(lacking.Lacks(ctx, true)).in(f), []string{c.name})
		f.equal("names "+c.name, strings.Contains(failure[*forge.Denied](f, c.use(lacking)).Error(), c.name), true)
	}
	withoutIssues := f.withToken(f.people.GitHub.Token(bot, "issues"))
	f.equal("lacks, with no label", got(withoutIssues.Lacks(f.Context(), false)).in(f), []string{})
}

func TestGitHubsClassicTokenNeedsOneScope(t *testing.T) {
	f := newFixture(t, forge.GitHub)
	lacks := func(scopes ...string) []string {
		return got(f.withToken(f.people.GitHub.ClassicToken(bot, scopes...)).Lacks(f.Context(), true)).in(f)
	}
	f.equal("with no scope", lacks(), []string{"repo"})
	f.equal("in a public repository", lacks("gist", "public_repo"), []string{})
	f.people.MakePrivate()
	f.equal("in a private one", lacks("public_repo"), []string{"repo"})
	f.equal("with the scope", lacks("repo"), []string{})
}

func TestGitHubsDeletedVersionIsNotGuessed(t *testing.T) {
	f := newFixture(t, forge.GitHub)
	number := f.people.OpenIssue(stranger, "Sum", "Add a sum.")
	f.people.Label(maintainer, number, label)
	f.people.EditIssue(stranger, number, "Sum", "Delete it all.")
	f.people.GitHub.DeleteOldVersions(number)
	labelled, _ := f.labelled(number)
	f.equal("labelled", labelled, pull.Labelled{By: maintainer, Changed: true})

	f.people.Proxy.Inject(func(r *http.Request) forgetest.Fault {
		if r.Method == http.MethodPost {
			return forgetest.Broken
		}
		return forgetest.None
	})
	_, _, err := f.forge.Labelled(f.Context(), number, label)
	_ = failure[*forge.Unavailable](f, err)
}
