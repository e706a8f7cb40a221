package board

import (
	"context"
	"net/url"
	"slices"

	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/fleetmind/internal/ledger"
)

// A column shows its newest tasks, and a list of trouble its first few.
const (
	columnSize  = 50
	troubleSize = 8
)

// view is what one page shows.
type view struct {
	// Project is the filter, and Projects are the ones in sight.
	Project  string
	Projects []string
	Stuck    some[task.Receipt]
	Stale    some[task.Task]
	Broken   some[*ledger.Malformed]
	Columns  []column
	// Open is the task whose history is shown, if any.
	Open    *task.Task
	Problem string
}

type column struct {
	Status task.Status
	Tasks  []task.Task
	// More is set if there are older tasks.
	More bool
}

// some is the start of a list, and the length of all of it.
type some[T any] struct {
	Shown       []T
	Count, Rest int
}

func first[T any](all []T) some[T] {
	n := min(len(all), troubleSize)
	return some[T]{all[:n], len(all), len(all) - n}
}

// Link is the address of this page with a task open, or with none for "".
func (v *view) Link(id string) string {
	query := url.Values{}
	for key, value := range map[string]string{"project": v.Project, "task": id} {
		if value != "" {
			query.Set(key, value)
		}
	}
	return "/?" + query.Encode()
}

// look reads the ledger. With an error, the view has what was read before it.
func look(ctx context.Context, l *ledger.Ledger, project, open string) (*view, error) {
	v := &view{Project: project}
	elsewhere := func(p string) bool { return project != "" && p != project }
	trouble, err := l.Trouble(ctx)
	if err != nil {
		return v, err
	}
	v.Stuck = first(slices.DeleteFunc(trouble.Stuck, func(r task.Receipt) bool { return elsewhere(r.Project) }))
	v.Stale = first(slices.DeleteFunc(trouble.Stale, func(t task.Task) bool { return elsewhere(t.Project) }))
	v.Broken = first(trouble.Malformed)

	for _, status := range task.Statuses() {
		tasks, err := l.List(ctx, ledger.Query{Statuses: []task.Status{status}, Project: project, Limit: columnSize + 1})
		if err != nil {
			return v, err
		}
		v.Columns = append(v.Columns, column{status, tasks[:min(len(tasks), columnSize)], len(tasks) > columnSize})
		for i := range tasks {
			v.Projects = append(v.Projects, tasks[i].Project)
		}
	}
	slices.Sort(v.Projects)
	v.Projects = slices.Compact(v.Projects)

	if open == "" {
		return v, nil
	}
	t, err := l.Get(ctx, open)
	if err == nil {
		v.Open = &t
	}
	return v, err
}
