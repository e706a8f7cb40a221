package task

import (
	"slices"
	"time"

	"github.com/clawcrew/clawcrew/core/budget"
)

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

// Metered is a reading of what the task's run has spent. A repeated or older one changes nothing.
func RecordSpend(r budget.Reading) Event {
	return event(func(t Task, _ string, _ time.Time) (Task, error) { return t.WithReading(r), nil })
}

// WithReading returns the task as Metered would leave it.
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
	if more.Tokens == 0 && more.Unreported == 0 {
		return t
	}
	readings = append(readings, budget.Reading{r.Meter, last.Plus(more)})
	t.Spend = &budget.Spend{t.Used().Plus(more), readings[max(len(readings)-maxReadings, 0):]}
	t.revise()
	return t
}
