package plan

import (
	"errors"
	"slices"

	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/core/text"
)

// reference is what a name in a task's after stands for.
type reference struct {
	// id is "" if the name can stand for no task.
	id string
	// isNew marks a task of the same request, which the ledger does not have yet.
	isNew bool
	// ifUnknown is the refusal for when there is no such task.
	ifUnknown error
}

// resolveAfter turns the names in an after into ids, and says whether any of those tasks has yet to finish.
func resolveAfter(
	records Records,
	p *Plan,
	names []string,
	lookUp func(string) reference,
) (ids []string, waits bool, err error) {
	for _, name := range names {
		ref := lookUp(name)
		finished, err := ref.finished(records, p.ID)
		if err != nil {
			return nil, false, err
		}
		if !slices.Contains(ids, ref.id) {
			ids = append(ids, ref.id)
			waits = waits || !finished
		}
	}
	return ids, waits, nil
}

// finished reports whether a task of a plan can build on the referenced one at once.
func (ref reference) finished(records Records, planID string) (bool, error) {
	if ref.isNew {
		return false, nil
	}
	if ref.id == "" {
		return false, ref.ifUnknown
	}
	if _, err := records.Task(ref.id); errors.Is(err, task.NoSuchTask) {
		return false, ref.ifUnknown
	}
	return ready(records, planID, ref.id)
}

// lookUpIn returns how the request's names are read, once its drafts are members of a plan.
func (r *Request) lookUpIn(p *Plan) func(name string) reference {
	if r.alone {
		return lookUpInLedger
	}
	return func(name string) reference {
		ref := p.lookUp(name, r.issue != nil)
		ref.isNew = r.draftWithKey(name) >= 0
		return ref
	}
}

// lookUpInLedger reads a name as an id, or as a key of the whole ledger.
func lookUpInLedger(name string) reference {
	const format = "after names %q, which is the id or key of no task; create that one first. " +
		"A plan's task is named by its id"
	return reference{id: task.IDForKey(name), ifUnknown: task.Refuse(task.NoSuchTask, format, text.Line(name, 100))}
}

// lookUp reads a name as one of the plan's keys, or else as an id.
// With ownOnly, which is for the plan of an issue, the id must be that of one of the plan's own tasks.
func (p *Plan) lookUp(name string, ownOnly bool) reference {
	const format = "after names %q, which is no key in this plan and no task's id; " +
		"name a task of another plan by its id"
	ref := reference{ifUnknown: task.Refuse(task.NoSuchTask, format, text.Line(name, 100))}
	if id, isKey := p.idOf(name); isKey {
		ref.id = id
		return ref
	}
	inReach := !ownOnly || p.hasTask(name)
	if inReach && task.CheckID(name) == nil {
		ref.id = name
	}
	return ref
}

func checkAfterLength(after []string) error {
	if len(after) > task.MaxAfter {
		return task.Refuse(task.TooLarge, "after names %d tasks, and the limit is %d", len(after), task.MaxAfter)
	}
	return nil
}
