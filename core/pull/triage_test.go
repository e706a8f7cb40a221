package pull_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/clawcrew/clawcrew/core/pull"
)

func TestOnlyWhatCodeCanMendIsForAWorker(t *testing.T) {
	failed := func(name, workflow string) pull.Check {
		return pull.Check{Name: name, Workflow: workflow, State: pull.Failed}
	}
	for _, c := range []struct {
		check  pull.Check
		onBase bool
		advice string
	}{
		{check: failed("test", ".github/workflows/pull_request.yml")},
		{check: failed("lint", ".github/workflows/pr.yml")},
		{check: failed("clang-tidy", "")},
		{check: failed("subtitles", "")},
		{check: failed("test (labels)", ""), onBase: true},
		{check: failed("DCO", ""), onBase: true, advice: "Signed-off-by"},
		{check: pull.Check{Name: "DCO", State: pull.ActionRequired}, advice: "Signed-off-by"},
		{check: failed("license/cla", ""), advice: "agreement"},
		{check: failed("main", ".github/workflows/pr_title.yml"), advice: "Edit the title"},
		{check: failed("Semantic Pull Request", ""), advice: "Edit the title"},
		{check: failed("ci / commitlint", ""), advice: "Reword"},
		{check: failed("require-label", ""), advice: "a label"},
		{check: pull.Check{Name: "deploy", State: pull.ActionRequired}, advice: "waits for you"},
		{check: pull.Check{Name: "test", State: pull.Cancelled}, advice: "Run it again"},
	} {
		var base []pull.Check
		if c.onBase {
			base = []pull.Check{{Name: c.check.Name, State: pull.Passed}}
		}
		ofCode, advice := pull.Triage(pull.Troubled([]pull.Check{c.check}), base)
		forWorker := len(ofCode) == 1
		if forWorker != (c.advice == "") || !strings.Contains(fmt.Sprint(advice), c.advice) {
			t.Errorf("%+v: got %v and %v", c.check, ofCode, advice)
		}
	}
}

func TestJobThatAFailureHasCancelledTroublesNobody(t *testing.T) {
	troubled := pull.Troubled([]pull.Check{
		{Name: "linux", Workflow: "ci.yml", State: pull.Failed},
		{Name: "mac", Workflow: "ci.yml", State: pull.Cancelled},
	})
	if len(troubled) != 1 || troubled[0].Name != "linux" {
		t.Errorf("got %v", troubled)
	}
}

func TestBlameWaitsForAJobThatTheBaseHasYetToStart(t *testing.T) {
	head := []pull.Check{{Name: "test", Workflow: "ci.yml", State: pull.Failed}}
	for workflow, want := range map[string]bool{"ci.yml": false, "docs.yml": true} {
		_, decided := pull.Ours(head, []pull.Check{{Name: "build", Workflow: workflow, State: pull.Pending}})
		if decided != want {
			t.Errorf("while %s runs, decided is %v", workflow, decided)
		}
	}
}
