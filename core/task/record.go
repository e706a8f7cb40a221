package task

import (
	"crypto/sha256"
	"encoding/hex"
	"regexp"

	"github.com/clawcrew/clawcrew/core/text"
)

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

// IDForKey returns the task id that a caller's key stands for. A key that is
// already an id stands for itself.
func IDForKey(key string) string {
	if idPattern.MatchString(key) {
		return key
	}
	sum := sha256.Sum256([]byte(key))
	return hex.EncodeToString(sum[:4])
}

// TrackerLink returns the task's tracker link, or "".
func (r *Record) TrackerLink() string {
	if r.Tracker == nil {
		return ""
	}
	return *r.Tracker
}
