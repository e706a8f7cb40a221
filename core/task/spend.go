package task

import (
	"slices"
	"time"

	"github.com/clawcrew/clawcrew/core/budget"
)

// maxReadings is how many meters a task remembers.
const maxReadings = 6

// Used returns what the task has taken so far.
func (t *Task) Used() budget.Usage {
	if t.Spend == nil {
		return budget.Usage{}
	}
	return t.Spend.Usage
}

// Tokens returns how many tokens the task is known to have taken.
func (t *Task) Tokens() int64 { return t.Used().Tokens }

// RecordSpend counts a reading of what the task's run has spent. A repeated or older reading changes nothing.
func RecordSpend(r budget.Reading) Event {
	return event(func(t Task, _ string, _ time.Time) (Task, error) { return t.WithReading(r), nil })
}

// WithReading returns the task as RecordSpend would leave it.
func (t Task) WithReading(r budget.Reading) Task {
	var readings []budget.Reading
	if t.Spend != nil {
		readings = slices.Clone(t.Spend.Readings)
	}
	var last budget.Usage
	if i := slices.IndexFunc(readings, func(old budget.Reading) bool { return old.Meter == r.Meter }); i >= 0 {
		last = readings[i].Usage
		readings = slices.Delete(readings, i, i+1)
	}
	more := r.Since(last)
	if more.NoCalls() {
		return t
	}
	readings = append(readings, budget.Reading{Meter: r.Meter, Usage: last.Plus(more)})
	t.Spend = &budget.Spend{Usage: t.Used().Plus(more), Readings: lastFew(readings, maxReadings)}
	t.revise()
	return t
}
