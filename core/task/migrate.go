package task

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/clawcrew/clawcrew/core/proof"
)

// Format2 has the attributes that formats 1 and 2 kept in place of a state, a change and a landing.
// Each stayed stored after a move had voided it, with something by which to tell. Load empties them.
type Format2 struct {
	OldClaim    *oldClaim    `json:"clawcrew_claim,omitempty"`
	OldHold     *oldHold     `json:"clawcrew_hold,omitempty"`
	OldBlocker  *oldBlocker  `json:"clawcrew_blocker,omitempty"`
	OldStopping *Stopping    `json:"clawcrew_stopping,omitempty"`
	OldShipment *oldShipment `json:"clawcrew_shipment,omitempty"`
}

type (
	oldClaim struct {
		Claim
		Basis string `json:"basis"`
		Step  Step   `json:"step,omitempty"`
	}
	oldHold struct {
		Hold
		Basis string `json:"basis"`
	}
	oldBlocker struct {
		Cause BlockCause `json:"cause"`
		At    Stamp      `json:"at"`
	}
	oldShipment struct {
		At         Stamp        `json:"at"`
		Op         string       `json:"op,omitempty"`
		Commit     string       `json:"commit,omitempty"`
		Proof      *proof.Proof `json:"proof,omitempty"`
		Reviewer   string       `json:"reviewer,omitempty"`
		Review     *Result      `json:"review,omitempty"`
		AutoMerge  bool         `json:"autoMerge,omitempty"`
		ApprovedBy string       `json:"approvedBy,omitempty"`
		Landing    string       `json:"landing,omitempty"`
		Landed     string       `json:"landed,omitempty"`
	}
)

// migrate brings a task of an older format up to the current one, in memory. Its next write stores the result.
func (t *Task) migrate() {
	if t.State.Stage == "" {
		t.migrateToState()
	}
	if t.Format < 4 {
		t.migrateRejection()
		t.maskOldTrail()
	}
}

// oldLostTests starts the reason for which formats 2 and 3 sent back work that had lost tests. They kept no cause.
const oldLostTests = "Tests that passed on the branch no longer do."

func (t *Task) migrateRejection() {
	if t.SentBackFor == "" && strings.HasPrefix(t.ReworkReason, oldLostTests) {
		t.SentBackFor = ForLostTests
		t.Unsaved = true
	}
}

// migrateToState gives a state to a task of format 1 or 2, or to one that only FleetMind's tools have written.
func (t *Task) migrateToState() {
	old := t.Format2
	t.Format2 = Format2{}
	t.Unsaved = true
	t.State = State{Stopping: old.OldStopping, Seen: t.fingerprint()}
	if blocker := old.OldBlocker; blocker != nil && t.Status == Blocked && blocker.At == t.BlockedAt {
		t.State.Paused = &Paused{Cause: blocker.Cause}
	}
	if old.OldShipment != nil {
		t.migrateShipment(old.OldShipment)
	}
	t.State.Stage = t.stageOfRecord()

	// A claim or a hold was valid for as long as the fields in its basis stayed the same.
	basis := fmt.Sprint(t.Worker, "|", t.AcceptedAt, "|", t.UnblockedAt, "|", t.ShippedAt, "|", t.BlockedAt)
	if claim := old.OldClaim; claim != nil && claim.Basis == basis {
		sameStep := cmp.Or(claim.Step, StepWork) == t.step()
		if sameStep && t.Stage() != StageQueued {
			t.State.Claim = &claim.Claim
		}
	}
	if hold := old.OldHold; hold != nil && hold.Basis == fmt.Sprint(t.Status, "|", basis) {
		t.State.Hold = &hold.Hold
	}
}

// migrateShipment splits a shipment into a landing, and a change that is current, rejected or void.
func (t *Task) migrateShipment(s *oldShipment) {
	if commit := cmp.Or(s.Landed, s.Landing); commit != "" && s.Proof != nil {
		t.Landing = &Landing{Branch: s.Proof.Branch, From: s.Proof.Base, Commit: commit, Done: s.Landed != ""}
	}
	change := s.change()
	ofLatestShip := s.At == t.ShippedAt && (t.lastShip() == "" || t.lastShip() == s.Op)
	switch {
	case s.Landed != "" || ofLatestShip:
		t.Change = change
	case t.ShippedAt == "":
		change.ApprovedBy = ""
		t.Rejected = change
	}
}

func (s *oldShipment) change() *Change {
	c := &Change{At: s.At, Op: s.Op, Content: Content{Commit: s.Commit}, Proof: s.Proof}
	if s.Proof != nil {
		// These rules have no digest, so the change is checked again before it lands.
		c.Rules = &Rules{Reviewer: s.Reviewer, AutoMerge: s.AutoMerge}
		if s.Reviewer != "" {
			c.Rules.Gates = []Step{StepReview}
		}
	}
	if s.Review != nil {
		c.Results = []Result{{Gate: StepReview, By: s.Review.By, Verdict: s.Review.Verdict, Notes: s.Review.Notes}}
	}
	if c.passedChecks() && !slices.ContainsFunc(c.Results, Result.refuses) {
		c.ApprovedBy = s.ApprovedBy
	}
	return c
}
