package task

import (
	"fmt"
	"slices"
	"time"
)

// Usage is what some model calls have taken.
type Usage struct {
	Tokens int64 `json:"tokens"`
	// Cost is in US dollars, and 0 where the host knows no price.
	Cost float64 `json:"cost,omitempty"`
	// Unreported counts the calls for which the runtime reported no usage.
	Unreported int `json:"unreported,omitempty"`
}

// Plus returns the sum of two usages.
func (u Usage) Plus(v Usage) Usage {
	return Usage{u.Tokens + v.Tokens, u.Cost + v.Cost, u.Unreported + v.Unreported}
}

// Since returns what has been used since an earlier reading of the same meter.
func (u Usage) Since(earlier Usage) Usage {
	return Usage{max(u.Tokens-earlier.Tokens, 0), max(u.Cost-earlier.Cost, 0), max(u.Unreported-earlier.Unreported, 0)}
}

// String never says 0 for what is not known.
func (u Usage) String() string {
	text := Count(u.Tokens, "token")
	switch {
	case u.Tokens == 0:
		return "unknown"
	case u.Unreported > 0:
		text = "at least " + text
	}
	switch {
	case u.Cost >= 0.005:
		text += fmt.Sprintf(" ($%.2f)", u.Cost)
	case u.Cost > 0:
		text += " (under $0.01)"
	}
	return text
}

// Reading is the running total of one run and its descendants.
type Reading struct {
	Meter string `json:"meter"`
	Usage
}

// Spend is what a task has taken, over all its runs.
type Spend struct {
	Usage
	// Readings are the latest of the last few meters, by which none is counted twice.
	Readings []Reading `json:"readings,omitempty"`
}

const maxReadings = 6

// Used returns what the task has taken so far.
func (t *Task) Used() Usage {
	if t.Spend == nil {
		return Usage{}
	}
	return t.Spend.Usage
}

// Tokens returns how many tokens the task is known to have taken.
func (t *Task) Tokens() int64 { return t.Used().Tokens }

// Metered is a reading of what the task's run has spent. A repeated or older one changes nothing.
func Metered(r Reading) Event {
	return event(func(t Task, _ string, _ time.Time) (Task, error) { return t.WithReading(r), nil })
}

// WithReading returns the task as Metered would leave it.
func (t Task) WithReading(r Reading) Task {
	var readings []Reading
	if t.Spend != nil {
		readings = slices.Clone(t.Spend.Readings)
	}
	var last Usage
	if i := slices.IndexFunc(readings, func(old Reading) bool { return old.Meter == r.Meter }); i >= 0 {
		last = readings[i].Usage
		readings = slices.Delete(readings, i, i+1)
	}
	more := r.Since(last)
	if more.Tokens == 0 && more.Unreported == 0 {
		return t
	}
	readings = append(readings, Reading{r.Meter, last.Plus(more)})
	t.Spend = &Spend{t.Used().Plus(more), readings[max(len(readings)-maxReadings, 0):]}
	t.revise()
	return t
}
