package task

import "fmt"

// Cause is the kind of a refusal. Test for one with errors.Is.
type Cause string

// The causes.
const (
	NoSuchTask  Cause = "no such task"
	WrongWorker Cause = "wrong worker"
	WrongStatus Cause = "wrong status"
	OwnWork     Cause = "own work"
	IDTaken     Cause = "id taken"
	BadInput    Cause = "bad input"
	TooLarge    Cause = "too large"
	NotAllowed  Cause = "not allowed"
	WorkChanged Cause = "work changed"
	// BadState is a bug of ours: the event would have left a record that cannot be loaded.
	BadState Cause = "bad state"
)

func (c Cause) Error() string { return string(c) }

// Refusal is a definite no: nothing was written, and asking again will not help.
type Refusal struct {
	Cause   Cause
	message string
}

func (r *Refusal) Error() string { return string(r.Cause) + ": " + r.message }
func (r *Refusal) Unwrap() error { return r.Cause }

// Message is the refusal without its cause, which is a word for programs.
func (r *Refusal) Message() string { return r.message }

func refuse(c Cause, format string, args ...any) error {
	return &Refusal{Cause: c, message: fmt.Sprintf(format, args...)}
}

// Refuse returns a refusal, for a rule that needs more than one task to decide.
func Refuse(c Cause, format string, args ...any) error { return refuse(c, format, args...) }

// NotFound returns the refusal for an id that the ledger does not hold.
func NotFound(id string) error {
	return refuse(NoSuchTask, "task %s was not found in the ledger; check the id", id)
}
