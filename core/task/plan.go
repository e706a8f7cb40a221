package task

import (
	"cmp"
	"slices"

	"github.com/clawcrew/clawcrew/core/budget"
)

const (
	// MaxAfter is how many tasks one may wait for.
	MaxAfter = 50
	maxPaths = 100
	// maxPMWakes is how often one task's blocks wake the PM, before they are left to the person.
	maxPMWakes = 2
)

// Planner is the PM's session in which a task was made.
type Planner struct {
	Session string `json:"session"`
	// Wake says that the PM is to be woken there, and Wakes how often this task's blocks have done so.
	Wake  bool `json:"wake,omitempty"`
	Wakes int  `json:"wakes,omitempty"`
	// Reply is what a person last answered to the proposal of the task's plan.
	Reply string `json:"reply,omitempty"`
}

func (d *Draft) checkPlan() error {
	switch {
	case len(d.After) > MaxAfter:
		return refuse(TooLarge, "after names %d tasks, and the limit is %d", len(d.After), MaxAfter)
	case len(d.Paths) > maxPaths:
		return refuse(TooLarge, "paths has %d globs, and the limit is %d", len(d.Paths), maxPaths)
	case slices.Contains(d.After, d.ID):
		return refuse(BadInput, "task %s cannot wait for itself", d.ID)
	}
	err := CheckBudget(budget.Budget{Tokens: d.MaxTokens, Cost: d.MaxCost})
	if d.Model != "" {
		err = cmp.Or(err, checkName("model", d.Model))
	}
	for _, id := range d.After {
		err = cmp.Or(err, CheckID(id))
	}
	for _, glob := range d.Paths {
		err = cmp.Or(err, checkName("path", glob))
	}
	return err
}

// wakePM marks the entry of a block, or of the task's end, as one to wake the PM for.
func (t *Task) wakePM(e *Entry) {
	if t.Planner == nil || !t.Planner.Wake || e.By == t.DelegatedBy {
		return
	}
	if e.Action == Block {
		if t.Planner.Wakes >= maxPMWakes {
			return
		}
		planner := *t.Planner
		planner.Wakes++
		t.Planner = &planner
	}
	e.WakesPM = true
}
