package prompt

import (
	"fmt"
	"slices"

	"github.com/clawcrew/clawcrew/core/budget"
	"github.com/clawcrew/clawcrew/core/network"
	"github.com/clawcrew/clawcrew/core/plan"
	"github.com/clawcrew/clawcrew/core/proof"
	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/core/text"
)

// Worker is all that a worker's prompt is made from.
type Worker struct {
	// Task has the claim that it is woken under.
	*task.Task
	Budget  budget.Budget
	Awaited []task.Awaiting
	// Whole is the task's plan.
	Whole plan.View
	// Repo is nil outside a repository.
	Repo *Repo
}

// Repo is what a worker is told of its repository.
type Repo struct {
	Branch                 string
	Checks, Tests, Protect []string
	// Subjects are the subject lines of people's latest commits.
	Subjects []string
	Confined bool
	Network  network.Policy
	Services []network.Service
	// NotUp is a service that has not come up in the folder. The others have then been ended too.
	NotUp *proof.CommandRun
	CaughtUp
}

// Reachable lists the hosts and ports that a person has opened, or is "".
func (r *Repo) Reachable() string {
	const few = 20
	opened := slices.Concat(r.Network.Lent, r.Network.Hosts)
	for _, port := range r.Network.LocalPorts {
		opened = append(opened, fmt.Sprint("localhost:", port))
	}
	return text.Some(opened, len(opened), few)
}

// CaughtUp says what bringing a folder up to date has left for its worker.
type CaughtUp struct {
	// Before is the commit of the work as it was. It is "" if the folder was left alone.
	Before string
	// Conflicts are the files that both have changed, and Removed those of them that the branch no longer has.
	Conflicts, Removed []string
}

// Beside returns the first few other tasks of the plan, but for those that this one comes after.
func (w *Worker) Beside() []task.Task {
	const few = 20
	others := slices.DeleteFunc(slices.Clone(w.Whole.Tasks), func(t task.Task) bool {
		return t.ID == w.ID || slices.Contains(w.After, t.ID) || t.Status == task.Abandoned
	})
	return others[:min(len(others), few)]
}

// EachSummary returns how many bytes of each awaited task's summary are given.
func (w *Worker) EachSummary() int {
	const (
		forAll = 64 << 10
		forOne = 8 << 10
	)
	return min(forAll/max(len(w.Awaited), 1), forOne)
}

func (w *Worker) String() string { return render("worker", w) }

// Reviewer is all that a reviewer's prompt is made from.
type Reviewer struct {
	*task.Task
	// Request is what the person asked for, which led to the task's plan.
	Request string
	// Copy is the folder that has the change, if the reviewer has one. Instructions are the branch's.
	Copy, Instructions string
	Diff               string
	// More is how many bytes of the Diff are left out.
	More int
}

func (r *Reviewer) String() string { return render("reviewer", r) }
