package plan

import (
	"slices"

	"github.com/clawcrew/clawcrew/core/roster"
	"github.com/clawcrew/clawcrew/core/task"
)

// Resolve readies an edit of a task. It turns the names in after into ids,
// and refuses what only other records can show to be wrong.
func Resolve(records Records, t task.Task, e task.Edit) (task.Edit, error) {
	if e.Paths != nil {
		if err := roster.CheckPaths(*e.Paths); err != nil {
			return e, err
		}
	}
	if e.After == nil {
		return e, nil
	}
	if err := checkAfterLength(*e.After); err != nil {
		return e, err
	}
	v, err := Of(records, t)
	if err != nil {
		return e, err
	}
	lookUp := func(name string) reference { return v.lookUp(name, v.Issue != nil) }
	ids, waits, err := resolveAfter(records, &v.Plan, *e.After, lookUp)
	if err != nil {
		return e, err
	}
	e.After = &ids
	e.Waits = waits
	return e, checkNoCircle(records, t.ID, ids)
}

// checkNoCircle refuses to have a task come after others, if one of those waits for it, however indirectly.
func checkNoCircle(records Records, id string, after []string) error {
	// through has each task that would be waited for, with the one in after that leads to it.
	through := map[string]string{}
	for _, first := range after {
		through[first] = first
	}
	queue := slices.Clone(after)
	for len(queue) > 0 {
		current := queue[0]
		queue = queue[1:]
		if current == id {
			const format = "task %s cannot come after %s, since that makes a circle in which no task could start"
			return task.Refuse(task.BadInput, format, id, through[id])
		}
		t, err := readOrGone(records, current)
		if err != nil {
			return err
		}
		if t.Ended() {
			continue // It waits for nothing any more.
		}
		for _, awaited := range t.After {
			if through[awaited] == "" {
				through[awaited] = through[current]
				queue = append(queue, awaited)
			}
		}
	}
	return nil
}
