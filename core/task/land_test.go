package task_test

import (
	"fmt"
	"maps"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/clawcrew/clawcrew/core/task"
)

// The test keeps its own account of what has been proved, reviewed and signed off, and trusts no field of the task for that.
func TestOnlyProvenAndApprovedWorkIsEverDueToLand(t *testing.T) {
	landings := 0
	rapid.Check(t, func(t *rapid.T) {
		terms := task.Terms{Reviewer: rapid.SampledFrom([]string{"", "reviewer"}).Draw(t, "reviewer"), AutoMerge: rapid.Bool().Draw(t, "autoMerge")}
		current := in(t, task.Accepted, task.RequiresSignoff).Adopted()
		var ship struct {
			commit                               string
			passed, flagged, approved, signedOff bool
		}
		for i := range 150 {
			op, now := fmt.Sprint("op-", i), epoch.Add(time.Duration(i)*time.Second)
			switch kind := rapid.SampledFrom([]string{"move", "move", "move", "move", "proof", "other tool"}).Draw(t, "kind"); kind {
			case "move":
				actor := actors[rapid.SampledFrom(slices.Sorted(maps.Keys(actors))).Draw(t, "actor")]
				action := rapid.SampledFrom([]task.Action{task.Ship, task.Signoff, task.Merge, task.Review, task.Rework, task.Unblock}).Draw(t, "action")
				verdict := rapid.SampledFrom([]task.Verdict{task.Approve, task.Changes}).Draw(t, "verdict")
				next, err := current.Do(actor, task.Move{Action: action, Note: "because", Change: task.Change{Commit: op}, Verdict: verdict}, op, now)
				if err != nil {
					continue
				}
				if current = next; action == task.Ship {
					ship.commit, ship.passed, ship.flagged, ship.approved, ship.signedOff = op, false, false, false, false
				}
				ship.approved = ship.approved || action == task.Review && verdict == task.Approve && actor.Name == "reviewer"
				ship.signedOff = ship.signedOff || (action == task.Signoff || action == task.Merge) && actor.Person()
			case "proof":
				proof := task.Proof{Commit: rapid.SampledFrom([]string{ship.commit, "older"}).Draw(t, "commit"), Passed: rapid.Bool().Draw(t, "passed")}
				if rapid.Bool().Draw(t, "flagged") {
					proof.Flags = []task.Flag{{Path: "Makefile"}}
				}
				next, err := current.Proved(proof, terms, op, now)
				same(t, "error", err, nil)
				if next.Revision != current.Revision && proof.Commit == ship.commit {
					ship.passed, ship.flagged = proof.Passed, proof.Flags != nil
				}
				current = next
			case "other tool":
				if current.Status == task.Shipped {
					current.Status = task.SignedOff
				} else if current.Status == task.Accepted && i%5 == 0 {
					current.Status, current.ShippedAt, ship.passed = task.Shipped, task.At(now), false
				}
			}
			if step, _ := current.Next(); step == task.StepLand {
				landings++
				if !ship.passed || terms.Reviewer != "" && !ship.approved || !ship.signedOff && (!terms.AutoMerge || ship.flagged) || current.Shipment.Commit != ship.commit {
					t.Fatalf("under %+v, it is due to land with %+v", terms, ship)
				}
			}
			if current.Status == task.Merged {
				t.Fatal("it is merged with no landing")
			}
		}
	})
	if landings == 0 {
		t.Error("no life came as far as a landing")
	}
}
