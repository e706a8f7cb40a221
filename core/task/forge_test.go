package task_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/clawcrew/clawcrew/core/proof"
	"github.com/clawcrew/clawcrew/core/task"
)

func inPull(t *testing.T) *life {
	l := inRepo(t).must(task.OnBranch("plan-0000000a", "fleetmind/plan-0000000a"))
	l.DefaultLifecycle = true
	return l
}

// flagged returns a proof with 60 lost tests, and after them one flag of each of some kinds.
func flagged(kinds ...proof.FlagKind) proof.Proof {
	var flags []proof.Flag
	for n := range 60 {
		flags = append(flags, proof.Flag{Kind: proof.TestLost, Path: fmt.Sprint("Test", n)})
	}
	for _, kind := range kinds {
		flags = append(flags, proof.Flag{Kind: kind, Path: "file", Reason: "is a test, and is gone"})
	}
	p := proof.Proof{Commit: "c", Passed: true}
	p.AddFlags(flags)
	return p
}

func TestOnlyReasonsAboutTestsAreLeftToTheForge(t *testing.T) {
	stageAfter := func(l *life, p proof.Proof) task.Stage {
		return l.must(ships("c"), task.RecordProof(p, task.Rules{AutoMerge: true})).Stage()
	}
	same(t, "tests alone", stageAfter(inPull(t), flagged(proof.TestRenamed, proof.TestEdited)), task.StageLanding)
	for _, kind := range []proof.FlagKind{proof.ProtectedFile, proof.StrayFile, proof.LentHost, "", "of a later release"} {
		same(t, "with "+string(kind), stageAfter(inPull(t), flagged(kind)), task.StageSignoff)
	}
	onlyCounted := flagged()
	onlyCounted.FlagCounts[proof.ProtectedFile] = 1
	same(t, "with a flag that is not listed", stageAfter(inPull(t), onlyCounted), task.StageSignoff)
	uncounted := flagged()
	uncounted.FlagCounts = nil
	same(t, "with no counts", stageAfter(inPull(t), uncounted), task.StageSignoff)

	noPull := inRepo(t)
	noPull.DefaultLifecycle = true
	same(t, "with no pull request", stageAfter(noPull, flagged()), task.StageSignoff)
	asked := inPull(t)
	asked.DefaultLifecycle = false
	same(t, "when a sign-off was asked for", stageAfter(asked, flagged()), task.StageSignoff)
}

func TestInAPullRequestWorkGoesBackOnlyOnceForLostTests(t *testing.T) {
	loses := task.RecordProof(proof.Proof{Commit: "c", Problem: "Lost.", LosesTests: true}, task.Rules{})
	same(t, "at first", inPull(t).must(ships("c")).MayLoseTests(), false)
	same(t, "shipped again", inPull(t).must(ships("c"), loses, ships("d")).MayLoseTests(), true)
	same(t, "with no pull request", inRepo(t).must(ships("c"), loses, ships("d")).MayLoseTests(), false)
}

func TestAShipsTitleNamesTheWholeChange(t *testing.T) {
	titled := func(title string) task.Event {
		return asks(
			task.Move{
				Action:  task.Ship,
				Worker:  "forge",
				Note:    "Done.",
				Title:   title,
				Content: task.Content{Commit: "c"},
			},
		)
	}
	fails := func(untidy bool) task.Event {
		return task.RecordProof(proof.Proof{Commit: "c", Problem: "No.", Untidy: untidy}, task.Rules{})
	}
	same(t, "replaced", inRepo(t).must(titled("a"), fails(false), titled(" b\n")).ShipTitle, "b")
	same(t, "not given again", inRepo(t).must(titled("a"), fails(false), titled("")).ShipTitle, "a")
	same(t, "after tidying", inRepo(t).must(titled("a"), fails(true), titled("Tidy")).ShipTitle, "a")
	for _, title := range []string{"two\nlines", strings.Repeat("x", 101)} {
		_, err := task.Next(inRepo(t).Task, titled(title), "op", epoch)
		same(t, "refused", errors.Is(err, task.BadInput), true)
	}
}
