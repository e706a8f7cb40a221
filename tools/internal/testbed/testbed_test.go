package testbed

import (
	"net/http"
	"os/exec"
	"strings"
	"testing"

	"github.com/clawcrew/clawcrew/core/pull"
	"github.com/clawcrew/clawcrew/tools/internal/workspace"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestForgeDoesWhatPeopleDoAndEndsAtClose(t *testing.T) {
	forge, err := StartForge(t.Context(), "stats")
	must(t, err)
	_, err = workspace.Output(exec.Command("git", "ls-remote", "--exit-code", forge.Remote, "main"))
	must(t, err)

	issue, err := forge.OpenIssue(Stranger, "A wish", "Please.")
	must(t, err)
	must(t, forge.Label(Maintainer, issue, "wanted"))
	if closed, err := forge.IsClosed(issue); closed || err != nil {
		t.Errorf("a new issue: closed is %v, %v", closed, err)
	}
	if comments, err := forge.Comments(issue); len(comments) > 0 || err != nil {
		t.Errorf("a new issue has the comments %v, %v", comments, err)
	}
	if pulls, err := forge.Pulls(); len(pulls) > 0 || err != nil {
		t.Errorf("a new repository has the pull requests %v, %v", pulls, err)
	}

	if err := forge.RequestChanges(Maintainer, 99, "No.", pull.Comment{Path: "a", Line: 1}); err == nil {
		t.Error("a review of a pull request that is not there succeeded")
	}
	if found, err := forge.HasBranch("main"); !found || err != nil {
		t.Errorf("after a call that failed: found is %v, %v", found, err)
	}

	must(t, forge.Close())
	if response, err := http.Get(forge.Page); err == nil {
		response.Body.Close()
		t.Error("Gitea still answers")
	}
}

func TestFleetStopsAndResumesNATS(t *testing.T) {
	fleet, err := StartFleet(t.Context())
	must(t, err)
	defer func() { must(t, fleet.Close()) }()

	must(t, fleet.StopNATS())
	if err := fleet.Publish("subject", "data"); err == nil {
		t.Error("a stopped server took a message")
	}
	must(t, fleet.ResumeNATS())
	must(t, fleet.Publish("subject", "data"))

	err = fleet.UpdateItem(map[string]any{"TableName": "missing", "Key": map[string]any{}})
	if err == nil || !strings.Contains(err.Error(), "ResourceNotFound") {
		t.Errorf("DynamoDB's answer about a table that is not there: %v", err)
	}
}
