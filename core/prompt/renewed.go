package prompt

import (
	"slices"

	"github.com/clawcrew/clawcrew/core/task"
)

// Renewed is what a worker reads after its task, when its last session has been replaced by an empty one.
type Renewed struct{ *task.Task }

// maxRecalled is how many of the things that it was told a new session gets.
const maxRecalled = 20

// Told returns the latest entries of the task's history in which someone has written to its worker.
func (r Renewed) Told() []task.Entry {
	var told []task.Entry
	for _, entry := range r.History {
		toWorker := slices.Contains([]task.Action{task.Answer, task.Unblock, task.Update, task.Rework}, entry.Action)
		if toWorker && entry.Note != "" {
			told = append(told, entry)
		}
	}
	return told[max(len(told)-maxRecalled, 0):]
}

func (r Renewed) String() string { return render("renewed", r) }
