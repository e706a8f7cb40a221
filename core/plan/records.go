package plan

import (
	"github.com/clawcrew/clawcrew/core/task"
)

// Records is how the rules look at a ledger.
type Records struct {
	// Plan and Task refuse an unknown id with NoSuchPlan and task.NoSuchTask.
	Plan func(id string) (Plan, error)
	Task func(id string) (task.Task, error)
	// InHand returns the tasks that are delegated, accepted or blocked.
	InHand func() ([]task.Task, error)
}
