// Package roster is a team's workers and projects, as its config names them:
// who gets a task, what a project allows, and which names look mistyped.
package roster

import (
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

// ProjectsWithRepo returns the names of the projects that have a repository, in order.
func (team Team) ProjectsWithRepo() []string {
	return slices.DeleteFunc(team.projectNames(), func(name string) bool { return team.Projects[name].Repo == "" })
}

// Budget returns what a task may take.
func (team Team) Budget(t *task.Task) budget.Budget {
	p := team.Projects[t.Project]
	return t.OwnBudget().Or(budget.Budget{Tokens: p.MaxTokens, Cost: p.MaxCost})
}

// Allows reports whether a run may be given a model.
func (team Team) Allows(model string) bool {
	namesProvider := strings.Contains(model, "/")
	return slices.Contains(team.Models, model) || (namesProvider && slices.Contains(team.Models, "*"))
}

// Admit returns a draft with its project's terms, or refuses what the actor may not ask for.
func (team Team) Admit(by task.Actor, d task.Draft) (task.Draft, error) {
	project := team.Projects[d.Project]
	d.InRepo = project.Repo != ""
	madeByService := d.Git != nil || d.Source != nil
	if project.ApprovePlans && !madeByService {
		d.Proposed = true
	}
	if team.Home != nil && !d.Routed() {
		d.Context = &task.DeliveryContext{Route: *team.Home}
	}

	if _, err := by.Admit(task.Create, d.InRepo); err != nil {
		return d, err
	}
	if !by.Person() {
		if err := project.checkBudget(&d); err != nil {
			return d, err
		}
	}
	if d.Model != "" && !team.Allows(d.Model) {
		const format = "%q is not a provider/model that the plugin's subagent.allowedModels lets a task name, " +
			"which are: %q; leave model out"
		return d, task.Refuse(task.NotAllowed, format, text.Line(d.Model, 100), team.Models)
	}
	if err := CheckPaths(d.Paths); err != nil {
		return d, err
	}
	return d, team.CheckProject(d.Project)
}

// checkBudget refuses a draft that asks for more than the project allows a task.
func (p Project) checkBudget(d *task.Draft) error {
	const format = "project %s allows a task %s, and only a person can give one more; leave %s out"
	if p.MaxTokens > 0 && d.MaxTokens > p.MaxTokens {
		return task.Refuse(task.NotAllowed, format, d.Project, budget.Budget{Tokens: p.MaxTokens}, "maxTokens")
	}
	if p.MaxCost > 0 && d.MaxCost > p.MaxCost {
		return task.Refuse(task.NotAllowed, format, d.Project, budget.Budget{Cost: p.MaxCost}, "maxCost")
	}
	return nil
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
