package task

import (
	"errors"
	"fmt"
	"slices"

	"github.com/clawcrew/clawcrew/core/text"
)

// Load readies a task that has been read from a store or an export, or says why it cannot be used. It
// migrates an older format, and takes in any move that another tool has made, so that no other code need look for one.
func (t *Task) Load() error {
	if err := t.checkRecord(); err != nil {
		return err
	}
	t.migrate()
	if t.State.Seen != t.fingerprint() {
		t.takeInMove()
	}
	return t.checkState()
}

// checkStorable makes the checks that Load will make when the task is next read.
func (t *Task) checkStorable() error {
	if err := t.checkRecord(); err != nil {
		return err
	}
	return t.checkState()
}

// checkRecord refuses a record whose format is too new, or whose FleetMind fields make no sense.
func (t *Task) checkRecord() error {
	switch {
	case t.Format > Format:
		return TooNew(t.Format)
	case !idPattern.MatchString(t.ID) || t.PK != Key(t.ID):
		return fmt.Errorf("task_id %q is not the 8 hex digits in its PK", text.Head(t.ID, 40))
	case !slices.Contains(Statuses(), t.Status):
		return fmt.Errorf("unknown status %q", text.Head(string(t.Status), 40))
	case t.Lifecycle != RequiresSignoff && t.Lifecycle != ShippedIsDone && t.Lifecycle != "":
		return fmt.Errorf("unknown lifecycle %q", text.Head(string(t.Lifecycle), 40))
	case t.Project == "" || t.Worker == "":
		return errors.New("project or worker is missing")
	case t.DelegatedAt.Time().IsZero():
		given := text.Head(string(t.DelegatedAt), 40)
		return fmt.Errorf("delegated_at %q is not a time such as 2026-01-01T09:00:00Z", given)
	}
	return nil
}

// checkState refuses a state that contradicts the rest of the task.
func (t *Task) checkState() error {
	if implied := t.stageOfRecord(); t.State.Stage != implied {
		stored := text.Head(string(t.State.Stage), 40)
		return fmt.Errorf("its stage is %q, where its status and its change make it %q", stored, implied)
	}
	if c := t.Change; c != nil && c.ApprovedBy != "" && !c.passedChecks() {
		return errors.New("its change is approved, and has no proof that passed")
	}
	if paused := t.State.Paused; paused != nil {
		nothingToResume := paused.Resume != "" && t.Change == nil
		if t.Status != Blocked || nothingToResume {
			return errors.New("it is paused, and is not blocked or has nothing to resume")
		}
	}
	return nil
}

// TooNew returns the error for a record that a later release has written.
func TooNew(format int) error {
	return fmt.Errorf("its clawcrew_version is %d, and this release knows up to %d; upgrade the plugin", format, Format)
}
