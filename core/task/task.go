package task

import (
	"encoding/json"

	"github.com/clawcrew/clawcrew/core/budget"
)

// Format is the version of the clawcrew_* attributes that this release writes.
// A record that names none has version 1.
const Format = 4

// Task is a record and our bookkeeping on it.
type Task struct {
	Record
	Format int `json:"clawcrew_version,omitempty"`
	// Revision counts our writes. FleetMind's own tools leave it alone.
	Revision int `json:"clawcrew_revision,omitempty"`
	// Digest identifies the content that the task was created with.
	Digest  string  `json:"clawcrew_digest,omitempty"`
	History []Entry `json:"clawcrew_history,omitempty"`
	Thread  *Thread `json:"clawcrew_thread,omitempty"`
	Foreign Foreign `json:"clawcrew_foreign,omitempty"`

	// Plan is the id of the plan that it belongs to. A task that another tool has made has none.
	Plan string `json:"clawcrew_plan,omitempty"`
	// After names the tasks that must finish before this one starts.
	After   []string `json:"clawcrew_after,omitempty"`
	Planner *Planner `json:"clawcrew_planner,omitempty"`
	// MaxTokens and MaxCost are the task's own budget, and Granted says that a person has raised it.
	MaxTokens int64         `json:"clawcrew_max_tokens,omitempty"`
	MaxCost   float64       `json:"clawcrew_max_cost,omitempty"`
	Granted   bool          `json:"clawcrew_granted,omitempty"`
	Spend     *budget.Spend `json:"clawcrew_spend,omitempty"`
	// Model takes the place of its worker's own. Escalated, if set, takes the place of both in its last round.
	Model     string `json:"clawcrew_model,omitempty"`
	Escalated string `json:"clawcrew_escalated,omitempty"`
	// Renewal is set once its worker's session has had to be replaced.
	Renewal *Renewal `json:"clawcrew_renewal,omitempty"`

	State State `json:"clawcrew_state"`
	// Unread is what people and the PM have written to the worker since it last heard from them.
	Unread string `json:"clawcrew_unread,omitempty"`
	// Trail has the latest deeds of its runs, oldest first.
	Trail []Deed `json:"clawcrew_trail,omitempty"`
	// DefaultLifecycle says that nobody chose the lifecycle.
	DefaultLifecycle bool `json:"clawcrew_default_lifecycle,omitempty"`

	RepoWork
	Format2

	// Unsaved says that Load has changed the task, so that the store's copy differs although the Revision is the same.
	Unsaved bool `json:"-"`
}

// revise marks the task as changed by this release.
func (t *Task) revise() {
	t.Revision++
	t.Format = Format
	t.State.Seen = t.fingerprint()
	t.Unsaved = false
}

// Foreign holds the attributes that another program has put in a stored record. Only the ledger reads them. They
// travel with the record so that an export carries them too.
type Foreign map[string]json.RawMessage
