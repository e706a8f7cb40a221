package plan

import (
	"errors"
	"slices"

	"github.com/clawcrew/clawcrew/core/budget"
	"github.com/clawcrew/clawcrew/core/roster"
	"github.com/clawcrew/clawcrew/core/task"
)

// Stage is where a plan stands.
type Stage string

// The stages.
const (
	Proposed  Stage = "proposed"
	Running   Stage = "running"
	Done      Stage = "done"
	InPull    Stage = "in pull request"
	Merged    Stage = "merged"
	Undone    Stage = "undone"
	Abandoned Stage = "abandoned"
)

// View is a plan, and its tasks as they stand.
type View struct {
	Plan
	Tasks []task.Task
}

// Read returns the plan with an id.
func Read(records Records, id string) (View, error) {
	if err := CheckID(id); err != nil {
		return View{}, err
	}
	p, err := records.Plan(id)
	if err != nil {
		return View{}, err
	}
	return p.View(records)
}

// Of returns a task's plan. A task that has none, because another tool or an earlier release
// made it, is a plan of its own, with no id.
func Of(records Records, t task.Task) (View, error) {
	if t.Plan != "" {
		if v, err := Read(records, t.Plan); !errors.Is(err, NoSuchPlan) {
			return v, err
		}
	}
	return View{Tasks: []task.Task{t}}, nil
}

// Around returns the tasks of a task's plan, and those of other plans that it waits for.
func Around(records Records, t task.Task) ([]task.Task, error) {
	v, err := Of(records, t)
	if err != nil {
		return nil, err
	}
	tasks := v.Tasks
	for _, id := range t.After {
		if slices.ContainsFunc(tasks, func(known task.Task) bool { return known.ID == id }) {
			continue
		}
		if awaited, err := records.Task(id); err == nil { // One that is gone is left out.
			tasks = append(tasks, awaited)
		}
	}
	return tasks, nil
}

// View reads the plan's tasks. A record with none is no plan: they were never written, or have expired.
func (p Plan) View(records Records) (View, error) {
	v := View{Plan: p}
	for _, m := range p.Members {
		t, err := records.Task(m.ID)
		if errors.Is(err, task.NoSuchTask) {
			continue
		}
		if err != nil {
			return View{}, err
		}
		if t.Plan == p.ID { // Another plan may have adopted it.
			v.Tasks = append(v.Tasks, t)
		}
	}
	if v.Tasks == nil {
		return View{}, NotFound(p.ID)
	}
	return v, nil
}

// Open reports whether any of its tasks has yet to finish, and still may.
func (v *View) Open() bool {
	return slices.ContainsFunc(v.Tasks, func(t task.Task) bool { return !t.Ended() })
}

// Stage follows from the tasks, and from the pull request if there is one.
func (v *View) Stage() Stage {
	underWay := func(t task.Task) bool { return !t.Ended() && !t.Unstarted() }
	kept := func(t task.Task) bool { return t.Stage() != task.StageAbandoned }
	switch {
	case v.undone() && (v.Pull == nil || v.pullMerged()):
		return Undone
	case v.PullEnded():
		return v.Pull.End
	case slices.ContainsFunc(v.Tasks, underWay):
		return Running
	case v.Open():
		return Proposed
	case v.Abandoned != nil:
		return Abandoned
	case v.Pull != nil:
		return InPull
	case slices.ContainsFunc(v.Tasks, kept):
		return Done
	}
	return Abandoned
}

// Did reports whether any of its tasks has an operation in its history.
func (v *View) Did(op string) bool {
	return slices.ContainsFunc(v.Tasks, func(t task.Task) bool {
		_, did := t.Did(op)
		return did
	})
}

// Used returns what all of the plan's tasks have taken.
func (v *View) Used() (total budget.Usage) {
	for i := range v.Tasks {
		total = total.Plus(v.Tasks[i].Used())
	}
	return total
}

// ToAbandon returns the ids of the tasks that abandoning the plan gives up, or refuses unless the actor may abandon each.
// A task comes before those that it waits for, so that none is reported as waiting in vain.
func (v *View) ToAbandon(by task.Actor, team roster.Team) (ids []string, err error) {
	if _, err := by.Admit(task.Abandon, false); err != nil {
		return nil, err
	}
	if !v.Open() && v.Stage() != InPull {
		return nil, task.Refuse(task.WrongStatus, "%s is %s, so it has no task left to abandon", v.ID, v.Stage())
	}
	order, _ := Order(Links(v.Tasks))
	for _, i := range slices.Backward(order) {
		t := &v.Tasks[i]
		if t.Ended() {
			continue
		}
		inRepo := t.InRepo || team.Projects[t.Project].Repo != ""
		if _, err := by.Admit(task.Abandon, inRepo); err != nil {
			return nil, err
		}
		ids = append(ids, t.ID)
	}
	return ids, nil
}

// Links says which of some tasks each of them waits for, as Order takes it.
func Links(tasks []task.Task) [][]int {
	place := map[string]int{}
	for i := range tasks {
		place[tasks[i].ID] = i
	}
	after := make([][]int, len(tasks))
	for i := range tasks {
		for _, id := range tasks[i].After {
			if awaited, among := place[id]; among {
				after[i] = append(after[i], awaited)
			}
		}
	}
	return after
}
