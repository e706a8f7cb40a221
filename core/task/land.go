package task

import (
	"cmp"
	"fmt"
	"slices"
	"time"
)

// maxRounds is how many ships in a row may be turned down, before the task is blocked.
const maxRounds = 3

// checkShipment refuses a move that races a landing, or that was meant for other work.
func (t *Task) checkShipment(m *Move) error {
	switch {
	case t.Open() && t.Landing() != "" && m.Action != Signoff && m.Action != Merge:
		return refuse(WrongStatus, "task %s is landing at this moment; look again shortly", t.ID)
	case m.ShipID != "" && m.ShipID != t.ShipID() && t.Open():
		return refuse(WorkChanged, "the work on task %s has changed since then, and it %s; see /fleetmind show %[1]s", t.ID, t.Stage().Predicate())
	}
	return nil
}

// checkProven refuses to sign off work in a repository before its proof and review are in.
func (t *Task) checkProven(m *Move) error {
	if m.Action == Signoff && t.InRepo && t.Stage() != StageSignoff {
		return refuse(WrongStatus, "task %s is still %s; you will be told when it is ready to sign off", t.ID, t.Stage())
	}
	return nil
}

// Adopted returns the task marked as one in a repository.
func (t Task) Adopted() Task {
	if !t.InRepo && t.Open() {
		t.InRepo = true
		t.revise()
	}
	return t
}

// Housed returns the task with its folder.
func (t Task) Housed(f Folder) Task {
	if t.Folder == nil || *t.Folder != f {
		t.Folder, t.InRepo = &f, true
		t.revise()
	}
	return t
}

// Captured returns a shipped task with its change: one that the ship came without, or the same in a better form.
func (t Task) Captured(c Change) Task {
	switch s := t.LiveShipment(); {
	case t.ShipID() == "" || t.Landing() != "" || s != nil && s.Commit == c.Commit && s.Base == c.Base:
		return t
	case s == nil:
		t.Shipment = &Shipment{At: t.ShippedAt, Op: t.lastShip(), Change: c}
	default:
		t.changeShipment(func(s *Shipment) { s.Change = c })
	}
	t.revise()
	return t
}

// Terms are what a project asks of work before it lands.
type Terms struct {
	Reviewer  string
	AutoMerge bool
}

// Proved returns the task as the proof of its shipment leaves it: sent back if it
// failed, and otherwise in review, with a person, or landing. A second proof, made
// because the branch has moved, keeps the approval unless it raises a new flag.
func (t Task) Proved(p Proof, terms Terms, op string, now time.Time) (Task, error) {
	s := t.LiveShipment()
	if _, done := t.Did(op); done || s == nil || s.Commit != p.Commit || t.step() == "" {
		return t, nil
	}
	first := s.Proof == nil
	flagged := !first && slices.ContainsFunc(p.Flags, func(f Flag) bool { return !slices.Contains(s.Proof.Flags, f) })
	t.changeShipment(func(s *Shipment) {
		s.Proof = &p
		if first {
			s.Reviewer, s.AutoMerge = terms.Reviewer, terms.AutoMerge
		} else if flagged {
			s.ApprovedBy = ""
		}
	})
	entry := Entry{Op: op, Action: Prove, By: ServiceName, Note: fmt.Sprintf("%s on %s", Short(p.Commit), Short(p.Base))}
	switch {
	case !p.Passed:
		t.warn(p.Strays)
		return t.TurnedDown(ServiceName, p.Complaint(), op, now)
	case first && terms.Reviewer != "":
		t.Claim, t.Hold = nil, nil
	case first, flagged:
		t.ready(&entry)
	}
	return t.log(entry, now)
}

// warn notes the strays that a worker is about to be told of. The newest stay, if there are too many.
func (t *Task) warn(strays []Flag) {
	warned := slices.Clone(t.Warned)
	for _, stray := range strays {
		warned = append(slices.DeleteFunc(warned, func(path string) bool { return path == stray.Path }), stray.Path)
	}
	t.Warned = warned[max(len(warned)-maxListed, 0):]
}

// WarnedOf reports whether the work has been sent back for each of these strays, so that its worker must mean to keep them.
func (t *Task) WarnedOf(strays []Flag) bool {
	return !slices.ContainsFunc(strays, func(f Flag) bool { return !slices.Contains(t.Warned, f.Path) })
}

// ready approves a shipment that has its proof and review, if it needs no person.
func (t *Task) ready(e *Entry) {
	t.Claim, t.Hold, e.Ready = nil, nil, true
	askedFor := t.Lifecycle != ShippedIsDone && !t.DefaultLifecycle
	t.changeShipment(func(s *Shipment) {
		if s.AutoMerge && !askedFor && len(s.Proof.Flags) == 0 && (s.Review == nil || s.Review.Verdict == Approve) {
			s.ApprovedBy = AutoMerged
		}
	})
}

// TurnedDown returns a shipped task sent back to its worker, or blocked if that was its last round.
func (t Task) TurnedDown(by, reason, op string, now time.Time) (Task, error) {
	if _, done := t.Did(op); done || t.ShipID() == "" {
		return t, nil
	}
	t.changeShipment(func(s *Shipment) { s.ApprovedBy = "" })
	evidence := t.LiveShipment()
	if t.Rounds++; t.Rounds >= maxRounds {
		t.ReworkReason = reason
		t.keepSummary()
		return t.BlockedBy(ByRounds, fmt.Sprintf("Its work was turned down %d times. The last time: %s", t.Rounds, reason), op, now)
	}
	back, err := t.move(ruleFor(Rework), &Move{Action: Rework, By: by, Note: reason}, op, now)
	back.Shipment = evidence
	return back, err
}

func (t Task) review(m *Move, op string, now time.Time) (Task, error) {
	switch {
	case t.step() != StepReview:
		return Task{}, refuse(WrongStatus, "task %s %s, and is not in review", t.ID, t.Stage().Predicate())
	case m.Verdict == Changes:
		if err := checkGiven("note on what to change", m.Note); err != nil {
			return Task{}, err
		}
	case m.Verdict != Approve && m.By != ServiceName:
		return Task{}, refuse(BadInput, "a verdict is %s or %s", Approve, Changes)
	}
	if err := m.check(); err != nil {
		return Task{}, err
	}
	const maxNotes = 16 << 10
	t.changeShipment(func(s *Shipment) { s.Review = &ReviewResult{s.Reviewer, m.Verdict, clip(m.Note, maxNotes)} })
	if m.Verdict == Changes {
		return t.TurnedDown(m.By, "The reviewer asks for changes:\n"+t.Shipment.Review.Notes, op, now)
	}
	entry := Entry{Op: op, Action: Review, By: m.By, Note: cmp.Or(m.Note, string(m.Verdict))}
	t.ready(&entry)
	return t.log(entry, now)
}

// Unreviewed returns a task in review handed to the person, for want of a verdict.
func (t Task) Unreviewed(why, op string, now time.Time) (Task, error) {
	if t.step() != StepReview {
		return t, nil
	}
	return t.Apply(Move{Action: Review, By: ServiceName, Verdict: NoVerdict, Note: why}, op, now)
}

// Intending returns the task with the intent to move the branch to a commit, or
// with none for "". While it has one, it takes no other move.
func (t Task) Intending(commit string) Task {
	if t.Landing() != commit && (commit == "" || t.step() == StepLand) {
		t.changeShipment(func(s *Shipment) { s.Landing = commit })
		t.revise()
	}
	return t
}

// Arrived returns the task merged, once the commit that it intended has been on the branch, where it may
// have another id by now. That holds whatever FleetMind's own tools have made of the task meanwhile.
func (t Task) Arrived(commit, op string, now time.Time) (Task, error) {
	if t.Landing() == "" {
		return t, nil
	}
	t.changeShipment(func(s *Shipment) { s.Landing, s.Landed = "", commit })
	t.enter(Merged)
	t.MergedAt = At(now)
	entry := Entry{Op: op, Action: Land, By: ServiceName, Note: Short(commit), Told: true}
	t.wakePM(&entry)
	return t.log(entry, now)
}
