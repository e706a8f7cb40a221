// Package task is the life of a delegated task as pure values: its state,
// change and landing, the events that lead from one record to the next, the table of
// commands, and the receipts and routes that carry word of them.
package task

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"time"

	"github.com/clawcrew/clawcrew/core/budget"
	"github.com/clawcrew/clawcrew/core/text"
)

// Status is where a task stands. FleetMind's readers reject any other value.
type Status string

// The statuses.
const (
	Delegated Status = "delegated"
	Accepted  Status = "accepted"
	Shipped   Status = "shipped"
	SignedOff Status = "signed_off"
	Blocked   Status = "blocked"
	Merged    Status = "merged"
	Abandoned Status = "abandoned"
)

// OpenStatuses returns the statuses that are not final.
func OpenStatuses() []Status { return []Status{Delegated, Accepted, Shipped, SignedOff, Blocked} }

// Statuses returns every status, the open ones first.
func Statuses() []Status { return append(OpenStatuses(), Merged, Abandoned) }

// Lifecycle says whether shipped work needs sign-off before it is merged.
type Lifecycle string

// The lifecycles.
const (
	RequiresSignoff Lifecycle = "requires-human-signoff"
	ShippedIsDone   Lifecycle = "shipped-is-done"
)

// StaleAfter is how long an open task may go untouched before it is stale.
const StaleAfter = 7 * 24 * time.Hour

// Retention is how long after its making DynamoDB may expire an item.
const Retention = 365 * 24 * time.Hour

// Stamp is a time as FleetMind stores it. It stays text, so that a conditional
// write can name exactly what it read.
type Stamp string

// At returns the stamp of t: whole seconds, in UTC.
func At(t time.Time) Stamp { return Stamp(t.UTC().Format(time.RFC3339)) }

// Time returns the stamp's time, or the zero time if it has none.
func (s Stamp) Time() time.Time {
	if s == "" {
		return time.Time{}
	}
	t, _ := time.Parse(time.RFC3339, string(s)) // zero on failure
	return t
}

// Record is a task as its readers see it: FleetMind's fields in FleetMind's
// order, then the texts that only this plugin keeps.
type Record struct {
	PK               string           `json:"PK"`
	ID               string           `json:"task_id"`
	Version          string           `json:"v"`
	Project          string           `json:"project"`
	Status           Status           `json:"status"`
	ProjectKey       string           `json:"GSI1PK"`
	StatusKey        string           `json:"GSI2PK"`
	DelegatedBy      string           `json:"delegated_by"`
	Worker           string           `json:"worker"`
	DelegatedAt      Stamp            `json:"delegated_at"`
	AcceptedAt       Stamp            `json:"accepted_at,omitempty"`
	ShippedAt        Stamp            `json:"shipped_at,omitempty"`
	SignedOffAt      Stamp            `json:"signed_off_at,omitempty"`
	MergedAt         Stamp            `json:"merged_at,omitempty"`
	BlockedAt        Stamp            `json:"blocked_at,omitempty"`
	UnblockedAt      Stamp            `json:"unblocked_at,omitempty"`
	UnblockedReason  string           `json:"unblocked_reason,omitempty"`
	AbandonedAt      Stamp            `json:"abandoned_at,omitempty"`
	LastNagAt        Stamp            `json:"last_nag_at,omitempty"`
	Lifecycle        Lifecycle        `json:"lifecycle"`
	DefinitionOfDone string           `json:"definition_of_done"`
	Permalink        string           `json:"delegation_thread"`
	EnvelopeTS       string           `json:"delegation_envelope_ts"`
	Context          *DeliveryContext `json:"delivery_context,omitempty"`
	Tracker          *string          `json:"tracker_link"`
	Title            string           `json:"title,omitempty"`
	Description      string           `json:"description,omitempty"`
	Requestor        string           `json:"requestor,omitempty"`
	S3Key            string           `json:"task_s3_key"`
	ExpiresAt        int64            `json:"expires_at,omitempty"`
	UpdatedAt        Stamp            `json:"updated_at,omitempty"`
	UpdatedBy        string           `json:"updated_by,omitempty"`
	Updates          []map[string]any `json:"update_history,omitempty"`

	Summary       string `json:"ship_summary,omitempty"`
	BlockedReason string `json:"blocked_reason,omitempty"`
	ReworkReason  string `json:"rework_reason,omitempty"`
}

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
	// Model takes the place of its worker's own. Escalated is the one that its latest round has in place of both.
	Model     string `json:"clawcrew_model,omitempty"`
	Escalated string `json:"clawcrew_escalated,omitempty"`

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
	t.Format, t.State.Seen, t.Unsaved = Format, t.fingerprint(), false
}

// Open reports whether the task is neither merged nor abandoned.
func (t *Task) Open() bool { return t.Status != Merged && t.Status != Abandoned }

// Entry is one move in a task's history.
type Entry struct {
	// Op is the move's operation id, by which a retry knows that it has happened.
	Op     string `json:"op"`
	At     Stamp  `json:"at"`
	Action Action `json:"action"`
	By     string `json:"by"`
	// Worker is who had the task after the move.
	Worker string `json:"worker"`
	// Note is the start of the move's reason or summary.
	Note string `json:"note,omitempty"`
	// Ready marks where a ship in a repository gets its receipt: when it needs a person, or else when it lands.
	Ready bool `json:"ready,omitempty"`
	// Told marks an entry that the task's conversation gets a notice of.
	Told bool `json:"told,omitempty"`
	// WakesPM marks an entry that the PM is woken for.
	WakesPM bool `json:"wakesPm,omitempty"`
}

var idPattern = regexp.MustCompile(`^[0-9a-f]{8}$`)

// CheckID refuses what is not a task id.
func CheckID(id string) error {
	if !idPattern.MatchString(id) {
		return refuse(BadInput, "%q is not a task id; an id is 8 lowercase hex digits", text.Head(id, 40))
	}
	return nil
}

// Key returns the primary key of the task with this id.
func Key(id string) string { return "TASK#" + id }

// StatusKey returns the StatusIndex partition of the tasks in a status.
func StatusKey(s Status) string { return "STATUS#" + string(s) }

// ProjectKey returns the ProjectStatusIndex partition of a project's tasks in a status.
func ProjectKey(project string, s Status) string { return "PROJECT#" + project + "#" + StatusKey(s) }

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
		return fmt.Errorf(
			"delegated_at %q is not a time such as 2026-01-01T09:00:00Z",
			text.Head(string(t.DelegatedAt), 40),
		)
	}
	return nil
}

// checkState refuses a stored state that no event could have led to.
func (t *Task) checkState() error {
	switch c, p := t.Change, t.State.Paused; {
	case t.State.Stage != t.stageOfRecord():
		return fmt.Errorf(
			"its stage is %q, where its status and its change make it %q",
			text.Head(string(t.State.Stage), 40),
			t.stageOfRecord(),
		)
	case c != nil && c.ApprovedBy != "" && (c.Rules == nil || c.Proof == nil || !c.Proof.Passed):
		return errors.New("its change is approved, and has no proof that passed")
	case p != nil && (t.Status != Blocked || p.Resume != "" && c == nil):
		return errors.New("it is paused, and is not blocked or has nothing to resume")
	}
	return nil
}

func TooNew(format int) error {
	return fmt.Errorf("its clawcrew_version is %d, and this release knows up to %d; upgrade the plugin", format, Format)
}

// Did returns the history entry of an operation, if the task has one.
func (t *Task) Did(op string) (Entry, bool) {
	i := slices.IndexFunc(t.History, func(e Entry) bool { return e.Op == op })
	if i < 0 {
		return Entry{}, false
	}
	return t.History[i], true
}

// Touched returns when anyone last did anything to the task.
func (t *Task) Touched() time.Time {
	stamps := []Stamp{
		t.DelegatedAt, t.AcceptedAt, t.ShippedAt, t.SignedOffAt, t.MergedAt,
		t.BlockedAt, t.UnblockedAt, t.AbandonedAt, t.LastNagAt, t.UpdatedAt, "",
	}
	for _, e := range slices.Backward(t.History) {
		if e.Action != Stall && e.Action != News { // These notices are not activity.
			stamps[len(stamps)-1] = e.At
			break
		}
	}
	var last time.Time
	for _, s := range stamps {
		if at := s.Time(); at.After(last) {
			last = at
		}
	}
	return last
}

// Stale reports whether the task is open and has gone untouched for StaleAfter. Waiting for other tasks, or in our queue, does not count.
func (t *Task) Stale(now time.Time) bool {
	return t.Open() && !t.Waiting() && now.Sub(t.lastAlive()) > StaleAfter
}

func (t *Task) lastAlive() time.Time {
	if queued := t.State.QueuedOn.Time(); queued.After(t.Touched()) {
		return queued
	}
	return t.Touched()
}

// Latest returns the last entry of the history that has one of the actions.
func (t *Task) Latest(actions ...Action) (Entry, bool) {
	for _, e := range slices.Backward(t.History) {
		if slices.Contains(actions, e.Action) {
			return e, true
		}
	}
	return Entry{}, false
}

// Witness returns the ship or block that the record shows, if it shows one. The
// entry has no Op when the move was not ours, and so left no receipt.
func (t *Task) Witness(event Action) (Entry, bool) {
	at := map[Action]Stamp{Ship: t.ShippedAt, Block: t.BlockedAt}[event]
	if at.Time().IsZero() {
		return Entry{}, false
	}
	for _, e := range slices.Backward(t.History) {
		if e.Action == event && e.At == at {
			return e, true
		}
		if e.Action == Unblock || e.Action == Rework || e.Action == Reassign {
			break // whatever came before was undone
		}
	}
	return Entry{At: at, Action: event, Worker: t.Worker}, true
}
