package setup

import (
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/clawcrew/clawcrew/fleetmind/internal/forge"
	"github.com/clawcrew/clawcrew/fleetmind/testbed/forgetest"
)

func TestPullRequestsAreSetUpOnlyWithATokenThatCanDoTheJob(t *testing.T) {
	hosted, a := forgetest.New(t, forge.GitHub), newTeam(newRepository(t))
	if out, err := exec.Command("sh", "-ec", `cd "$0"; git remote add origin "$1"; git push -q origin trunk`, a.Repo, hosted.Options.Remote).
		CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	a.PullRequests, a.ForgeURL, a.IssueLabel = "GitHub", hosted.Options.URL, "go"
	for token, want := range map[string]string{"": "GITHUB_TOKEN is not set", "made-up-token": "token", hosted.GitHub.Token(forgetest.Reader): "lacks: "} {
		t.Setenv("GITHUB_TOKEN", token)
		out, settings, err := a.run(t)
		if err == nil || settings != nil || !strings.Contains(err.Error(), want) ||
			token != "" && strings.Contains(out+err.Error(), token) {
			t.Errorf("with the token %q: %v, and %d settings", token, err, len(settings))
		}
	}
	t.Setenv("GITHUB_TOKEN", hosted.Options.Token)
	out, settings, err := a.run(t)
	for _, want := range []string{`.projects.calc.remote = "origin"`, `.projects.calc.pullRequests = {"forge":"github","issueLabel":"go","url":"` + a.ForgeURL + `"}`} {
		if !slices.Contains(settings, want) || strings.Contains(out, hosted.Options.Token) {
			t.Errorf("%v: no %s in %q, or the token is in: %s", err, want, settings, out)
		}
	}
}
