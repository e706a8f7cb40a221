package plan

import (
	"errors"
	"slices"

	"github.com/clawcrew/clawcrew/core/roster"
	"github.com/clawcrew/clawcrew/core/task"
)

// Resolve readies an edit of a task: it turns the names in after into ids, and refuses what only other records can show to be wrong.
func Resolve(records Records, t task.Task, e task.Edit) (task.Edit, error) {
	if e.Paths != nil {
		if err := roster.CheckPaths(*e.Paths); err != nil {
			return e, err
		}
	}
	if e.After == nil {
		return e, nil
	} else if len(*e.After) > task.MaxAfter {
		return e, task.Refuse(task.TooLarge, "after names %d tasks, and the limit is %d", len(*e.After), task.MaxAfter)
	}
	v, err := Of(records, t)
	if err != nil {
		return e, err
	}
	var r Request
	if v.Issue != nil {
		r.issue = &Asked{}
	}
	ids, waits, err := r.awaited(&v.Plan, records, *e.After)
	if e.After, e.Waits = &ids, waits; err != nil {
		return e, err
	}
	return e, checkNoCircle(records, t.ID, ids)
}

func checkNoCircle(records Records, id string, after []string) error {
	// through has each task that would be waited for, with the one in after that leads to it.
	through, next := map[string]string{}, slices.Clone(after)
	for _, first := range after {
		through[first] = first
	}
	for ; len(next) > 0; next = next[1:] {
		if next[0] == id {
			return task.Refuse(
				task.BadInput,
				"task %s cannot come after %s, since that makes a circle in which no task could start",
				id,
				through[id],
			)
		}
		t, err := records.Task(next[0])
		if err != nil && !errors.Is(err, task.NoSuchTask) {
			return err
		}
		for _, awaited := range t.After {
			if through[awaited] == "" && !t.Ended() {
				through[awaited], next = through[next[0]], append(next, awaited)
			}
		}
	}
	return nil
}
