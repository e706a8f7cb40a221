package task_test

import (
	"errors"
	"testing"

	"github.com/clawcrew/clawcrew/core/proof"
	"github.com/clawcrew/clawcrew/core/task"
)

func reviewedBy(reviewer string) task.Rules {
	return task.Rules{Reviewer: reviewer, Gates: []task.Step{task.StepReview}, AutoMerge: true}
}

func withDigest(rules task.Rules, gate task.Step, digest string) task.Rules {
	rules.GateDigests = map[task.Step]string{gate: digest}
	return rules
}

func reviews(reviewer string, verdict task.Verdict) task.Event {
	move := task.Move{Action: task.Review, Verdict: verdict, Note: "because"}
	return task.Actor{Name: reviewer, Agent: true}.Request(move)
}

func TestAGatesResultHoldsOnlyUnderTheSettingsThatTheGateHad(t *testing.T) {
	const lint task.Step = "lint"
	ann := reviewedBy("ann")
	linted := task.Rules{Gates: []task.Step{lint}, AutoMerge: true}
	for name, c := range map[string]struct {
		before, after task.Rules
		want          task.Step
	}{
		"the same reviewer":    {ann, ann, task.StepLand},
		"another reviewer":     {ann, reviewedBy("bob"), task.StepReview},
		"no reviewer":          {ann, task.Rules{AutoMerge: true}, task.StepLand},
		"a review of format 3": {ann, withDigest(ann, task.StepReview, "1"), task.StepLand},
		"other review settings": {
			withDigest(ann, task.StepReview, "1"), withDigest(ann, task.StepReview, "2"), task.StepReview,
		},
		"the same settings": {withDigest(linted, lint, "1"), withDigest(linted, lint, "1"), task.StepLand},
		"other settings":    {withDigest(linted, lint, "1"), withDigest(linted, lint, "2"), lint},
		"unknown settings":  {linted, withDigest(linted, lint, "2"), lint},
	} {
		t.Run(name, func(t *testing.T) {
			l := inRepo(t).must(ships("c"), passes("c", c.before)).gateEnds(task.Pass(""))
			same(t, "stage", l.Stage(), task.StageLanding)
			if c.want != task.StepLand && l.Change.ProvenFor("", c.after) {
				t.Error("it would land without being judged again")
			}
			step, _ := l.must(passes("c", c.after)).Next()
			same(t, "next step", step, c.want)
			same(t, "approved", l.Change.ApprovedBy != "", c.want == task.StepLand)
			same(t, "proven", l.Change.ProvenFor("", c.after), true)
		})
	}
}

func TestASignOffSurvivesANewReviewerOnlyIfThatOneApproves(t *testing.T) {
	signedOff := func() *life {
		ann, bob := reviewedBy("ann"), reviewedBy("bob")
		ann.AutoMerge = false
		l := inRepo(t).must(ships("c"), passes("c", ann), reviews("ann", task.Approve))
		return l.must(asks(task.Move{Action: task.Signoff}), passes("c", bob))
	}
	same(t, "the old reviewer is heard", signedOff().try(reviews("ann", task.Approve)), false)
	same(t, "approver", signedOff().must(reviews("bob", task.Approve)).Change.ApprovedBy, "someone")
	same(t, "after no verdict", signedOff().gateEnds(task.AskPerson("unsure")).Stage(), task.StageSignoff)
	same(t, "after a refusal", signedOff().must(reviews("bob", task.Changes)).Stage(), task.StageWorking)
}

func TestAChangeOfFormat3WithAnotherReviewersApprovalIsReviewedAgain(t *testing.T) {
	l := inRepo(t).must(ships("c"), passes("c", reviewedBy("ann")), reviews("ann", task.Approve))
	l.Format = 3
	l.Change.Rules.Reviewer = "bob" // Format 3 stored new rules, and kept the old results.
	same(t, "loading", l.Load(), nil)
	same(t, "proven", l.Change.ProvenFor("", reviewedBy("bob")), false)
	same(t, "stage", l.must(passes("c", reviewedBy("bob"))).Stage(), task.StageReview)
}

const lostTestsOfFormat3 = "Tests that passed on the branch no longer do. They are missing"

func TestOnlyAPersonInsistsOnWorkThatLosesTests(t *testing.T) {
	turnedDownThrice := func(failure proof.Proof) *life {
		l := inRepo(t)
		for range 3 {
			l.must(ships(failure.Commit), task.RecordProof(failure, task.Rules{}))
			same(t, "insisted on, before a person has answered", l.InsistedOn(), false)
		}
		return l.must(asks(task.Move{Action: task.Answer, Note: "Go on."}))
	}
	l := turnedDownThrice(proof.Proof{Commit: "c", Problem: "In any words.", LosesTests: true})
	same(t, "after the answer", l.InsistedOn(), true)
	same(t, "after the next ship", l.must(ships("d")).InsistedOn(), true)
	l.must(asks(task.Move{Action: task.Rework, Note: lostTestsOfFormat3}))
	same(t, "after a rework in the checks' words", l.InsistedOn(), false)

	l = turnedDownThrice(proof.Proof{Commit: "c", Problem: lostTestsOfFormat3})
	same(t, "for another failure", l.InsistedOn(), false)
}

func TestFormat3KeepsItsCauseForLostTests(t *testing.T) {
	l := inRepo(t)
	l.Format = 3
	l.ReworkReason = lostTestsOfFormat3
	same(t, "loading", l.Load(), nil)
	same(t, "insisted on, unsaved", []bool{l.InsistedOn(), l.Unsaved}, []bool{true, true})
	l.must(ships("c"))
	same(t, "once it is written", []any{l.Format, l.InsistedOn()}, []any{4, true})
}

func TestNextRefusesAStateThatWouldNotLoad(t *testing.T) {
	// A folder puts the task in a repository, where work that has no proof cannot await a sign-off.
	shipped := in(t, task.Shipped, task.RequiresSignoff)
	_, err := task.Next(shipped, task.SetFolder(task.Folder{Path: "folder"}), "op", epoch)
	if !errors.Is(err, task.BadState) {
		t.Errorf("got %v, want a refusal for a bad state", err)
	}
}
