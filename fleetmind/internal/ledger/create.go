package ledger

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/clawcrew/clawcrew/core/preset"
	"github.com/clawcrew/clawcrew/core/task"
)

// Team is what the config says that bears on moves.
type Team struct {
	// Workers are the worker ids that the config knows, each with an agent that is bound to it.
	Workers map[string]string `json:"workers,omitempty"`
	// Served are those of them whose agents this gateway wakes.
	Served   []string           `json:"served,omitempty"`
	Projects map[string]Project `json:"projects,omitempty"`
}

// Project is what a project's config says that bears on moves.
type Project struct {
	// Repo is the folder of its repository, if it has one.
	Repo      string `json:"repo,omitempty"`
	MaxTokens int64  `json:"maxTokens,omitempty"`
}

// Budget returns how many tokens a task may take, or 0 for any number.
func (team Team) Budget(t *task.Task) int64 {
	return cmp.Or(t.MaxTokens, team.Projects[t.Project].MaxTokens)
}

// picking keeps tasks that are made at the same moment from all going to one worker.
var picking sync.Mutex

// Delegate creates the task that an actor asks for, as Create does. The draft's
// After may hold keys as well as ids. With no worker, the least busy one gets it.
func (l *Ledger) Delegate(ctx context.Context, actor task.Actor, d task.Draft) (t task.Task, created bool, err error) {
	project := l.Team.Projects[d.Project]
	d.InRepo = project.Repo != ""
	if _, err := actor.Admit(task.Create, d.InRepo); err != nil {
		return t, false, err
	}
	if project.MaxTokens > 0 && d.MaxTokens > project.MaxTokens && !actor.Person() {
		return t, false, task.Refuse(task.NotAllowed, "project %s allows a task %s, and only a person can give one more; leave maxTokens out",
			d.Project, task.Count(project.MaxTokens, "token"))
	}
	if i := slices.IndexFunc(d.Paths, func(glob string) bool { return !doublestar.ValidatePattern(glob) }); i >= 0 {
		return t, false, task.Refuse(task.BadInput, "%q in paths is not a glob, such as src/**/*.go", task.Line(d.Paths[i], 100))
	}
	if err := l.resolveAfter(ctx, &d); err != nil {
		return t, false, err
	}
	if d.AnyWorker = d.Worker == ""; d.AnyWorker {
		picking.Lock()
		defer picking.Unlock()
		if d.Worker, err = l.leastBusy(ctx); err != nil {
			return t, false, err
		}
	}
	return l.Create(ctx, d)
}

func (l *Ledger) resolveAfter(ctx context.Context, d *task.Draft) error {
	if len(d.After) > task.MaxAfter {
		return task.Refuse(task.TooLarge, "after names %d tasks, and the limit is %d", len(d.After), task.MaxAfter)
	}
	names := d.After
	d.After = nil
	for _, name := range names {
		awaited, err := l.Get(ctx, task.IDForKey(name))
		switch {
		case errors.Is(err, task.NoSuchTask):
			return task.Refuse(task.NoSuchTask, "after names %q, which is the id or key of no task; create that one first", task.Line(name, 100))
		case err != nil:
			return err
		case !slices.Contains(d.After, awaited.ID):
			d.After, d.Waits = append(d.After, awaited.ID), d.Waits || !awaited.Finished()
		}
	}
	return nil
}

// leastBusy prefers the workers that this gateway wakes, since those are known to be there.
func (l *Ledger) leastBusy(ctx context.Context) (string, error) {
	workers := l.Team.Served
	if len(workers) == 0 {
		workers = slices.Sorted(maps.Keys(l.Team.Workers))
	}
	if len(workers) == 0 {
		return "", task.Refuse(task.BadInput, "no worker is named, and workerAgentIds has none to choose from; name one")
	}
	const enough = 2000 // of the newest, to tell who is busy
	load := map[string]int{}
	tasks, err := l.List(ctx, Query{Statuses: []task.Status{task.Delegated, task.Accepted, task.Blocked}, Limit: enough})
	for i := range tasks {
		if t := &tasks[i]; t.Status != task.Blocked || t.Waiting() {
			load[t.Worker]++
		}
	}
	return slices.MinFunc(workers, func(a, b string) int { return load[a] - load[b] }), err
}

// Nearest returns the worker that a name was most likely meant for.
func (team Team) Nearest(name string) string {
	workers := slices.Sorted(maps.Keys(team.Workers))
	if i := slices.IndexFunc(workers, func(worker string) bool { return team.Workers[worker] == name }); i >= 0 {
		return workers[i] // It is the agent's id that was given.
	}
	return append(preset.Nearest(name, workers, 1), "WORKER")[0]
}

// Doubts says what looks mistyped in a task's worker or project. Neither is refused: both may be known elsewhere.
func (team Team) Doubts(t *task.Task) string {
	doubts := []string{team.WorkerDoubt(t.Worker)}
	if _, known := team.Projects[t.Project]; !known && len(team.Projects) > 0 {
		doubts = append(doubts, fmt.Sprintf("Warning: project %q is not configured, so the task has no repository, checks or project budget; the nearest project is %q.",
			t.Project, preset.Nearest(t.Project, slices.Sorted(maps.Keys(team.Projects)), 1)[0]))
	}
	return strings.TrimSpace(strings.Join(doubts, " "))
}

// WorkerDoubt is the part of Doubts that is about the worker.
func (team Team) WorkerDoubt(worker string) string {
	if _, known := team.Workers[worker]; known || len(team.Workers) == 0 {
		return ""
	}
	return fmt.Sprintf("Warning: this gateway knows no worker %q. Unless another gateway serves it, the task will not start; "+
		"the nearest worker is %q, and you can reassign it.", worker, team.Nearest(worker))
}
