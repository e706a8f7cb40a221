// Package roster is a team's workers and projects, as its config names them:
// who gets a task, what a project allows, and which names look mistyped.
package roster

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/clawcrew/clawcrew/core/budget"
	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/core/text"
)

// Team is what the config says that bears on tasks.
type Team struct {
	// Workers are the worker ids that the config knows, each with an agent that is bound to it.
	Workers map[string]string `json:"workers,omitempty"`
	// Served are those of them whose agents this gateway wakes.
	Served   []string           `json:"served,omitempty"`
	Projects map[string]Project `json:"projects,omitempty"`
	// Models are those that the operator lets a task name. "*" is any.
	Models []string `json:"models,omitempty"`
	// Home is the chat of the tasks that come from none.
	Home *task.Route `json:"home,omitempty"`
}

// Project is what a project's config says that bears on tasks.
type Project struct {
	// Repo is the folder of its repository, if it has one.
	Repo        string  `json:"repo,omitempty"`
	MaxTokens   int64   `json:"maxTokens,omitempty"`
	MaxCost     float64 `json:"maxCost,omitempty"`
	MaxPlanCost float64 `json:"maxPlanCost,omitempty"`
	EscalateTo  string  `json:"escalateTo,omitempty"`
	// ApprovePlans has each of its tasks wait for a person to start its plan.
	ApprovePlans bool `json:"approvePlans,omitempty"`
	// PullRequests has each of its plans land on a branch of its own.
	PullRequests bool `json:"pullRequests,omitempty"`
}

func (team Team) workerNames() []string  { return slices.Sorted(maps.Keys(team.Workers)) }
func (team Team) projectNames() []string { return slices.Sorted(maps.Keys(team.Projects)) }

// Budget returns what a task may take.
func (team Team) Budget(t *task.Task) budget.Budget {
	p := team.Projects[t.Project]
	return t.OwnBudget().Or(budget.Budget{Tokens: p.MaxTokens, Cost: p.MaxCost})
}

// Allows reports whether a run may be given a model.
func (team Team) Allows(model string) bool {
	return slices.Contains(team.Models, model) || slices.Contains(team.Models, "*") && strings.Contains(model, "/")
}

// Admit returns a draft with its project's terms, or refuses what the actor may not ask for.
func (team Team) Admit(by task.Actor, d task.Draft) (task.Draft, error) {
	project := team.Projects[d.Project]
	d.InRepo, d.Proposed = project.Repo != "", d.Proposed || project.ApprovePlans && d.Git == nil && d.Source == nil
	if team.Home != nil && !d.Routed() {
		d.Context = &task.DeliveryContext{Route: *team.Home}
	}
	if _, err := by.Admit(task.Create, d.InRepo); err != nil {
		return d, err
	}
	if project.MaxTokens > 0 && d.MaxTokens > project.MaxTokens && !by.Person() {
		return d, task.Refuse(
			task.NotAllowed,
			"project %s allows a task %s, and only a person can give one more; leave maxTokens out",
			d.Project,
			text.Count(project.MaxTokens, "token"),
		)
	}
	if project.MaxCost > 0 && d.MaxCost > project.MaxCost && !by.Person() {
		return d, task.Refuse(
			task.NotAllowed,
			"project %s allows a task %s, and only a person can give one more; leave maxCost out",
			d.Project,
			budget.Budget{Cost: project.MaxCost},
		)
	}
	if d.Model != "" && !team.Allows(d.Model) {
		return d, task.Refuse(
			task.NotAllowed,
			"%q is not a provider/model that the plugin's subagent.allowedModels lets a task name, which are: %q; leave model out",
			text.Line(d.Model, 100),
			team.Models,
		)
	}
	return d, cmp.Or(CheckPaths(d.Paths), team.CheckProject(d.Project))
}

// CheckPaths refuses a task's paths unless each is a glob.
func CheckPaths(paths []string) error {
	if i := slices.IndexFunc(paths, func(glob string) bool { return !doublestar.ValidatePattern(glob) }); i >= 0 {
		return task.Refuse(task.BadInput, "%q in paths is not a glob, such as src/**/*.go", text.Line(paths[i], 100))
	}
	return nil
}

// RouteOf returns where a task's receipts go: its own chat, or else the home chat.
func (team Team) RouteOf(t *task.Task) (task.Route, bool) {
	if to, routed := t.Route(); routed || team.Home == nil {
		return to, routed
	}
	return *team.Home, true
}

// Load is how many tasks each worker has in hand or ahead of it.
type Load map[string]int

// LoadOf counts open tasks. One that is blocked on a question keeps nobody busy.
func LoadOf(open []task.Task) Load {
	load := Load{}
	for i := range open {
		if t := &open[i]; t.Status != task.Blocked || t.Waiting() {
			load[t.Worker]++
		}
	}
	return load
}

// LeastBusy picks a worker. It prefers those that this gateway wakes, since they are known to be there.
func (team Team) LeastBusy(load Load) (string, error) {
	workers := team.Served
	if len(workers) == 0 {
		workers = team.workerNames()
	}
	if len(workers) == 0 {
		return "", task.Refuse(
			task.BadInput,
			"no worker is named, and workerAgentIds has none to choose from; name one",
		)
	}
	return slices.MinFunc(workers, func(a, b string) int { return load[a] - load[b] }), nil
}
