package task

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
)

// The kinds of event, besides those named for an Action.
const (
	// Delegation tells a worker of a new task.
	Delegation Action = "delegation"
	// Wake tells a worker service that an old task needs it. It is ours alone.
	Wake Action = "wake"
)

// BusEvent is a message on NATS, with FleetMind's fields in FleetMind's order. It
// is only a hint: whoever hears it reads the ledger.
type BusEvent struct {
	Version          string           `json:"v"`
	Kind             Action           `json:"event"`
	TaskID           string           `json:"task_id"`
	Project          string           `json:"project,omitempty"`
	Worker           string           `json:"worker"`
	DelegatedBy      string           `json:"delegated_by,omitempty"`
	At               Stamp            `json:"at"`
	DefinitionOfDone string           `json:"definition_of_done,omitempty"`
	Tracker          string           `json:"tracker_link,omitempty"`
	Description      string           `json:"description,omitempty"`
	Requestor        string           `json:"requestor,omitempty"`
	Permalink        *string          `json:"delegation_thread,omitempty"`
	EnvelopeTS       *string          `json:"delegation_envelope_ts,omitempty"`
	Context          *DeliveryContext `json:"delivery_context,omitempty"`
	ReceiptID        string           `json:"terminal_event_id,omitempty"`
	// FleetMind's PM is woken with a ship's Message and a block's Reason.
	Message string `json:"message,omitempty"`
	Reason  string `json:"reason,omitempty"`
}

// EventFor returns the event that announces an entry of the task's history, if any does.
func (t *Task) EventFor(e Entry) (BusEvent, bool) {
	ev := BusEvent{Version: "1.0", Kind: e.Action, TaskID: t.ID, Project: t.Project, Worker: e.Worker, At: e.At}
	switch r := transitionFor(e.Action); {
	case t.Status == Blocked && (e.Action == Create || e.Action == Reassign):
		return BusEvent{}, false // It must not start yet.
	case e.Action == Create, e.Action == Reassign, e.Action == Release:
		ev.Kind, ev.DelegatedBy, ev.Context = Delegation, t.DelegatedBy, t.Context
		ev.DefinitionOfDone, ev.Description = t.DefinitionOfDone, t.Description
		ev.Tracker, ev.Requestor = t.TrackerLink(), t.Requestor
		ev.Permalink, ev.EnvelopeTS = new(t.Permalink), new(t.EnvelopeTS)
	case e.Action == Ack: // FleetMind's PM extends a task's deadline on hearing it.
		ev.DelegatedBy = t.DelegatedBy
	case t.reports(e) == Ship:
		ev.Kind, ev.ReceiptID, ev.Message = Ship, e.Op, t.Summary
	case t.reports(e) == Block:
		ev.Kind, ev.ReceiptID, ev.Reason = Block, e.Op, t.BlockedReason
	case r != nil && r.wakes,
		e.Action == Answer,
		e.Action == Update,
		t.InRepo && (e.Action == Ship || e.Action == Signoff || e.Action == Abandon):
		ev.Kind = Wake
	default:
		return BusEvent{}, false
	}
	return ev, true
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
	return []string{prefix + ".task.*." + string(Ship), prefix + ".task.*." + string(Block)}
}

// workerSubject leaves a worker id that is a literal subject as it is, as
// FleetMind does, and percent-escapes whatever would make it something else.
func workerSubject(prefix string, kind Action, worker string) string {
	emptyToken := strings.Contains("."+worker+".", "..")
	var b strings.Builder
	for _, c := range []byte(worker) {
		if c <= ' ' || c == 0x7f || c == '*' || c == '>' || c == '.' && emptyToken {
			fmt.Fprintf(&b, "%%%02X", c)
		} else {
			b.WriteByte(c)
		}
	}
	return prefix + "." + string(kind) + "." + b.String()
}

// Encode returns the event's bytes on the wire.
func (e *BusEvent) Encode() []byte { return JSON(e, "") }

// ParseBusEvent reads an event. It keeps only what says where to look, because
// nothing else in an event is trusted.
func ParseBusEvent(data []byte) (BusEvent, error) {
	var e struct {
		Kind      Action `json:"event"`
		TaskID    string `json:"task_id"`
		ReceiptID string `json:"terminal_event_id"`
	}
	if err := json.Unmarshal(data, &e); err != nil {
		return BusEvent{}, err
	}
	if e.Kind == "" || len(e.Kind) > maxName || len(e.ReceiptID) > maxName {
		return BusEvent{}, errors.New("event is missing, or it or terminal_event_id is too long")
	}
	if err := CheckID(e.TaskID); err != nil {
		return BusEvent{}, err
	}
	return BusEvent{Kind: e.Kind, TaskID: e.TaskID, ReceiptID: e.ReceiptID}, nil
}
