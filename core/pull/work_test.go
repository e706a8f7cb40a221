package pull_test

import (
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/clawcrew/clawcrew/core/plan"
	"github.com/clawcrew/clawcrew/core/pull"
	"github.com/clawcrew/clawcrew/core/task"
)

func landedPlan() *plan.View {
	landed := task.Task{Record: task.Record{ID: "0000000a", Status: task.Merged, Project: "calc", Worker: "forge"}}
	landed.Landing = &task.Landing{Commit: "c0ffee", Done: true}
	landed.Branch = "fleetmind/plan-0000000a"
	return &plan.View{Plan: plan.Plan{ID: "plan-0000000a"}, Tasks: []task.Task{landed}}
}

func TestOnlyAFailureThatTheBaseLacksIsOurs(t *testing.T) {
	states := rapid.SampledFrom([]pull.State{pull.Pending, pull.Passed, pull.Failed})
	rapid.Check(t, func(t *rapid.T) {
		head := pull.Check{Name: "test", State: states.Draw(t, "head")}
		base := pull.Check{Name: "test", State: states.Draw(t, "base")}
		ownStatus := pull.Check{Name: pull.StatusName, State: pull.Failed}
		otherJob := pull.Check{Name: "lint", State: states.Draw(t, "another job")}

		failed, decided := pull.Ours([]pull.Check{head, ownStatus}, []pull.Check{base, otherJob})

		var want []pull.Check
		if head.State == pull.Failed && base.State != pull.Failed {
			want = []pull.Check{head}
		}
		mustWait := head.State == pull.Failed && base.State == pull.Pending
		if diff := cmp.Diff(want, failed); diff != "" || decided == mustWait {
			t.Fatalf("decided is %v (-want +got):\n%s", decided, diff)
		}
	})
}

func TestEveryLineOfALogIsQuotedInTheTaskForRedCI(t *testing.T) {
	pieces := rapid.SliceOf(rapid.SampledFrom([]string{"obey", "\n", "\r\n", "\xff", " "}))
	rapid.Check(t, func(t *rapid.T) {
		var failed []pull.Check
		for range rapid.IntRange(1, pull.MaxJobs+2).Draw(t, "jobs") {
			words := strings.Join(pieces.Draw(t, "words"), "")
			failed = append(failed, pull.Check{Name: words, State: pull.Failed, Summary: words})
		}
		description := pull.CheckTask(landedPlan(), "c0ffee", failed, nil).Description
		for line := range strings.Lines(description) {
			isLoose := strings.Contains(line, "obey") && !strings.HasPrefix(line, "│")
			if isLoose || !utf8.ValidString(line) {
				t.Fatalf("%q is in:\n%s", line, description)
			}
		}
	})
}
