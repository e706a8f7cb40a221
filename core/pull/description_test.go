package pull_test

import (
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/clawcrew/clawcrew/core/plan"
	"github.com/clawcrew/clawcrew/core/proof"
	"github.com/clawcrew/clawcrew/core/pull"
	"github.com/clawcrew/clawcrew/core/task"
)

// landing returns the nth task to land on a plan's branch.
func landing(n int, tests proof.Tests, flags ...proof.Flag) task.Task {
	t := task.Task{Record: task.Record{ID: fmt.Sprint(n), Status: task.Merged, Title: fmt.Sprint("Task ", n)}}
	t.Branch = "fleetmind/plan-0000000a"
	t.Landing = &task.Landing{From: fmt.Sprint("c", n-1), Commit: fmt.Sprint("c", n), Done: true}
	t.Change = &task.Change{Proof: &proof.Proof{Passed: true, Tests: &tests, Commands: []proof.CommandRun{{}}}}
	t.Change.Proof.AddFlags(flags)
	return t
}

func lost(name string) proof.Flag {
	return proof.Flag{Kind: proof.TestLost, Path: name, Reason: "is now missing"}
}

func planOf(tasks ...task.Task) *plan.View {
	return &plan.View{
		Plan:  plan.Plan{ID: "plan-0000000a", Request: "Do it.", Issue: &plan.Issue{Number: 7}},
		Tasks: tasks,
	}
}

func TestTheStatusFailsWhileATestIsLost(t *testing.T) {
	undo := landing(6, proof.Tests{})
	undo.Git = &task.GitWork{Undo: []task.Undone{{Task: "5"}}}
	v := planOf( // A plan lists its tasks in another order than they land in.
		landing(4, proof.Tests{New: proof.SomeOf([]string{"TestA"})}),
		landing(2, proof.Tests{}, lost("TestA"), lost("TestB")),
		landing(1, proof.Tests{}, proof.Flag{Kind: proof.TestRenamed, Path: "TestR"}),
		landing(3, proof.Tests{}),
		landing(5, proof.Tests{Revived: proof.SomeOf([]string{"TestB"})}),
		undo,
	)
	want := map[string]string{
		"1": "passed", "2": "failed 2 lost tests: TestA, TestB", "3": "failed 2 lost tests: TestA, TestB",
		"4": "failed 1 lost test: TestB", "5": "passed", "6": "failed 1 lost test: TestB",
	}
	for _, landed := range v.Tasks {
		state, description := pull.Status(v, &landed)
		if got := fmt.Sprint(state, " ", description); !strings.HasPrefix(got, want[landed.ID]) {
			t.Errorf("commit %s has %q, want %q", landed.ID, got, want[landed.ID])
		}
	}
	_, body, _ := strings.Cut(pull.Body(v), "\n\n")
	const lead = "## Tests to look at\n\n- In c1:\n  - TestR .\n- In c2:\n  - TestB is now missing.\n\n## Request"
	if !strings.HasPrefix(body, lead) {
		t.Errorf("got:\n%s", body)
	}
}

func TestLostTestsThatTheProofCouldNotListStillCount(t *testing.T) {
	var flags []proof.Flag
	var names []string
	for n := range 21 {
		names = append(names, fmt.Sprint("Test", n))
		flags = append(flags, lost(names[n]))
	}
	v := planOf(landing(1, proof.Tests{}, flags...), landing(2, proof.Tests{New: proof.SomeOf(names[:20])}))
	if state, description := pull.Status(v, &v.Tasks[1]); state != pull.Failed || description != "1 lost test" {
		t.Errorf("got %s, %q", state, description)
	}
}

func TestADescriptionSaysThatATaskWaitsAndNamesNoneOfItsFiles(t *testing.T) {
	waiting := landing(2, proof.Tests{}, proof.Flag{Kind: proof.ProtectedFile, Path: "private.lock"})
	waiting.Landing = nil
	waiting.DefaultLifecycle = true
	waiting.Status = task.Shipped
	waiting.State.Stage = task.StageChecking
	before := pull.Digest(planOf(waiting))
	waiting.State.Stage = task.StageSignoff
	body := pull.Body(planOf(waiting))
	if !strings.Contains(body, "is not pushed until then.** It changes a protected file") ||
		strings.Contains(body, "private") {
		t.Errorf("got:\n%s", body)
	}
	if pull.Digest(planOf(waiting)) == before {
		t.Error("the description would not be written again")
	}
}

func TestAPersonsLinesSurviveALanding(t *testing.T) {
	first := landing(1, proof.Tests{}, lost("TestA"))
	early := pull.Body(planOf(first))
	v := planOf(first, landing(2, proof.Tests{}))
	lines := strings.Split(early, "\n")
	begin := lines[0]
	end := lines[len(lines)-1]
	withoutBegin := strings.TrimPrefix(early, begin+"\n\n")
	ourParts := []string{
		early,
		withoutBegin,
		strings.TrimSuffix(early, "\n\n"+end),
		strings.TrimSuffix(withoutBegin, "\n\n"+end),
		// As the released version wrote it.
		"## Request\n\n> Do it.\n\n## Tasks\n\n### Task 1 (c1)\n\n- Passed: make\n\n## What needed a person\n\nNothing.\n\n" +
			"## Cost\n\n12,000 tokens, for FleetMind plan-0000000a.\n\nCloses #7",
	}
	theirs := rapid.SliceOfN(rapid.SampledFrom([]string{
		"Mine.", "", "- [ ] deploy", "## Tasks\nMine", "Closes #8", "> " + begin + "\n> " + end, "`" + end + "`",
		"```\n" + begin + "\nx\n" + end + "\n```",
	}), 0, 3)
	rapid.Check(t, func(t *rapid.T) {
		lineEnd := rapid.SampledFrom([]string{"\n", "\r\n"}).Draw(t, "line end")
		stored := strings.NewReplacer("\n", lineEnd).Replace
		before := stored(strings.Join(append(theirs.Draw(t, "before"), ""), "\n"))
		after := stored(strings.Join(append([]string{"", ""}, theirs.Draw(t, "after")...), "\n"))
		got := pull.Describe(v, before+stored(rapid.SampledFrom(ourParts).Draw(t, "ours"))+after)
		if want := before + pull.Body(v) + after; got != want || pull.Describe(v, got) != got {
			t.Fatalf("got:\n%s\nwant:\n%s", got, want)
		}
	})
}

func TestADescriptionThatAPersonHasReplacedGetsOurPartOnce(t *testing.T) {
	v := planOf(landing(1, proof.Tests{}))
	for _, theirs := range []string{"All mine.", "```\nnever closed", "> " + strings.ReplaceAll(pull.Body(v), "\n", "\n> ")} {
		got := pull.Describe(v, pull.Describe(v, theirs))
		if got != theirs+"\n\n"+pull.Body(v) {
			t.Errorf("got:\n%s", got)
		}
	}
}
