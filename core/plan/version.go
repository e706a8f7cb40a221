package plan

import (
	"github.com/clawcrew/clawcrew/core/task"
)

// DecisionVersion stands for all that a person's decision on the plan rests on: its budget, its stage, and the work of
// each of its tasks. A task's question or hold is no part of it, since that is decided on the task.
func (v *View) DecisionVersion() string {
	parts := []any{v.Budget, v.Stage()}
	for i := range v.Tasks {
		parts = append(parts, v.Tasks[i].ID, v.Tasks[i].WorkVersion())
	}
	return digest(parts...)
}

// CheckVersion refuses a decision that was taken on another DecisionVersion of the plan. "" stands for any.
func (v *View) CheckVersion(seen string) error {
	if seen == "" || seen == v.DecisionVersion() {
		return nil
	}
	change := "has changed"
	if v.Stage() == Proposed {
		change = "has been revised"
	}
	const format = "the plan %s since you saw it, so nothing was done; look at %s again"
	return task.Refuse(task.WorkChanged, format, change, v.ID)
}

// Versions has the DecisionVersion of some tasks, by id. A decision that takes several writes checks one in each.
type Versions map[string]string

// VersionsSeen returns the versions of the tasks that a decision on the plan is about, or refuses as CheckVersion does.
// It returns none for a decision that names no version.
func (v *View) VersionsSeen(seen string) (Versions, error) {
	if seen == "" {
		return Versions{}, nil
	}
	if err := v.CheckVersion(seen); err != nil {
		return nil, err
	}
	versions := Versions{}
	for i := range v.Tasks {
		versions[v.Tasks[i].ID] = v.Tasks[i].DecisionVersion()
	}
	return versions, nil
}
