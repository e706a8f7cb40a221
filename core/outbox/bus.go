package outbox

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/core/text"
)

// The kinds of event, besides those named for an Action.
const (
	// Delegation tells a worker of a new task.
	Delegation task.Action = "delegation"
	// Wake tells a worker service that an old task needs it. It is ours alone.
	Wake task.Action = "wake"
)

// BusEvent is a message on NATS, with FleetMind's fields in FleetMind's order. It
// is only a hint: whoever hears it reads the ledger.
type BusEvent struct {
	Version          string                `json:"v"`
	Kind             task.Action           `json:"event"`
	TaskID           string                `json:"task_id"`
	Project          string                `json:"project,omitempty"`
	Worker           string                `json:"worker"`
	DelegatedBy      string                `json:"delegated_by,omitempty"`
	At               task.Stamp            `json:"at"`
	DefinitionOfDone string                `json:"definition_of_done,omitempty"`
	Tracker          string                `json:"tracker_link,omitempty"`
	Description      string                `json:"description,omitempty"`
	Requestor        string                `json:"requestor,omitempty"`
	Permalink        *string               `json:"delegation_thread,omitempty"`
	EnvelopeTS       *string               `json:"delegation_envelope_ts,omitempty"`
	Context          *task.DeliveryContext `json:"delivery_context,omitempty"`
	ReceiptID        string                `json:"terminal_event_id,omitempty"`
	// FleetMind's PM is woken with a ship's Message and a block's Reason.
	Message string `json:"message,omitempty"`
	Reason  string `json:"reason,omitempty"`
}

// EventFor returns the event that announces an entry of the task's history, if any does.
func EventFor(t *task.Task, e task.Entry) (BusEvent, bool) {
	event := BusEvent{Version: "1.0", TaskID: t.ID, Project: t.Project, Worker: e.Worker, At: e.At}
	switch {
	case delegates(t, e):
		event.Kind = Delegation
		event.describe(t)
	case e.Action == task.Ack: // FleetMind's PM extends a task's deadline on hearing it.
		event.Kind = task.Ack
		event.DelegatedBy = t.DelegatedBy
	case reports(t, e) == task.Ship:
		event.Kind = task.Ship
		event.ReceiptID = e.Op
		event.Message = t.Summary
	case reports(t, e) == task.Block:
		event.Kind = task.Block
		event.ReceiptID = e.Op
		event.Reason = t.BlockedReason
	case wakesService(t, e):
		event.Kind = Wake
	default:
		return BusEvent{}, false
	}
	return event, true
}

// delegates reports whether an entry hands the task to a worker, who may start on it.
func delegates(t *task.Task, e task.Entry) bool {
	assigns := e.Action == task.Create || e.Action == task.Reassign
	return e.Action == task.Release || (assigns && t.Status != task.Blocked)
}

// wakesService reports whether an entry gives the worker's service something to do.
func wakesService(t *task.Task, e task.Entry) bool {
	switch e.Action {
	case task.Unblock, task.Rework, task.Answer, task.Update, task.Allow:
		return true
	case task.Ship, task.Signoff, task.Abandon: // to check, to land and to clean up
		return t.InRepo
	default:
		return false
	}
}

// describe adds what FleetMind's worker reads of a new task.
func (e *BusEvent) describe(t *task.Task) {
	e.DelegatedBy = t.DelegatedBy
	e.DefinitionOfDone = t.DefinitionOfDone
	e.Description = t.Description
	e.Tracker = t.TrackerLink()
	e.Requestor = t.Requestor
	e.Context = t.Context
	e.Permalink = new(t.Permalink)
	e.EnvelopeTS = new(t.EnvelopeTS)
}

// ForWorker reports whether the event is meant for a worker, and not for the PM.
func (e *BusEvent) ForWorker() bool { return e.Kind == Delegation || e.Kind == Wake }

// Subject returns the NATS subject that the event is published on.
func (e *BusEvent) Subject(prefix string) string {
	if e.ForWorker() {
		return workerSubject(prefix, e.Kind, e.Worker)
	}
	return prefix + ".task." + e.TaskID + "." + string(e.Kind)
}

// WorkerSubjects returns the subjects that a worker's service listens on.
func WorkerSubjects(prefix, worker string) []string {
	return []string{workerSubject(prefix, Delegation, worker), workerSubject(prefix, Wake, worker)}
}

// PMSubjects returns the subjects that the PM's service listens on.
func PMSubjects(prefix string) []string {
	return []string{prefix + ".task.*." + string(task.Ship), prefix + ".task.*." + string(task.Block)}
}

// workerSubject leaves a worker id that is a literal subject as it is, as
// FleetMind does, and percent-escapes whatever would make it something else.
func workerSubject(prefix string, kind task.Action, worker string) string {
	emptyToken := strings.Contains("."+worker+".", "..")
	var b strings.Builder
	for _, c := range []byte(worker) {
		unprintable := c <= ' ' || c == 0x7f
		wildcard := c == '*' || c == '>'
		if unprintable || wildcard || (c == '.' && emptyToken) {
			fmt.Fprintf(&b, "%%%02X", c)
		} else {
			b.WriteByte(c)
		}
	}
	return prefix + "." + string(kind) + "." + b.String()
}

// Encode returns the event's bytes on the wire.
func (e *BusEvent) Encode() []byte { return text.JSON(e, "") }

// ParseBusEvent reads an event. It keeps only what says where to look, because
// nothing else in an event is trusted.
func ParseBusEvent(data []byte) (BusEvent, error) {
	var e struct {
		Kind      task.Action `json:"event"`
		TaskID    string      `json:"task_id"`
		ReceiptID string      `json:"terminal_event_id"`
	}
	if err := json.Unmarshal(data, &e); err != nil {
		return BusEvent{}, err
	}
	if e.Kind == "" || len(e.Kind) > task.MaxName || len(e.ReceiptID) > task.MaxName {
		return BusEvent{}, errors.New("event is missing, or it or terminal_event_id is too long")
	}
	if err := task.CheckID(e.TaskID); err != nil {
		return BusEvent{}, err
	}
	return BusEvent{Kind: e.Kind, TaskID: e.TaskID, ReceiptID: e.ReceiptID}, nil
}
