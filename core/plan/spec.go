package plan

import (
	"github.com/clawcrew/clawcrew/core/task"
)

// Spec is a plan as it is asked for: the parameters of fleetmind_plan_create, and the content of a plan's file.
// Its tags are the tool's schema. Their names are what users' files hold.
type Spec struct {
	Project string     `json:"project,omitempty" jsonschema:"The project that the plan belongs to. Needed unless planId is given."`
	Title   string     `json:"title,omitempty" jsonschema:"A short title for the whole plan."`
	Request string     `json:"request,omitempty" jsonschema:"What the person asked for, in their own words."`
	Tasks   []TaskSpec `json:"tasks" jsonschema:"Up to 100 tasks, in any order."`
	MaxCost float64    `json:"maxCost,omitempty" min:"0.01" jsonschema:"A budget in dollars for the whole of a new plan, no higher than the project's."`
	PlanID  string     `json:"planId,omitempty" jsonschema:"Adds the tasks to this plan, which must still be open, and makes no new one."`
}

// CheckLength refuses a plan with no task, or with too many.
func (s *Spec) CheckLength() error {
	if len(s.Tasks) == 0 {
		return task.Refuse(task.BadInput, "tasks is empty; a plan needs at least one")
	}
	if len(s.Tasks) > MaxTasks {
		const format = "the plan has %d tasks, and the limit is %d; make several plans"
		return task.Refuse(task.TooLarge, format, len(s.Tasks), MaxTasks)
	}
	return nil
}

// TaskSpec is one task of a Spec.
type TaskSpec struct {
	Key     string `json:"key,omitempty" jsonschema:"A name for this task within its plan, for others to give in after."`
	Project string `json:"project,omitempty" jsonschema:"Its project, if that is not the plan's."`
	Work
}

// Work is what is said of a task, whether it is asked for alone or in a plan.
type Work struct {
	Worker           string   `json:"worker,omitempty" min:"1" jsonschema:"The id of the worker to delegate to. Without it, the least busy one."`
	DefinitionOfDone string   `json:"definitionOfDone" min:"1" jsonschema:"How anyone can tell that the work is finished."`
	Title            string   `json:"title,omitempty" jsonschema:"A short title. In a repository it becomes the commit's subject."`
	Description      string   `json:"description,omitempty" jsonschema:"All that the worker needs to know. It cannot see this conversation."`
	Lifecycle        string   `json:"lifecycle,omitempty" enum:"requires-human-signoff,shipped-is-done" jsonschema:"Whether shipped work needs sign-off before it is merged. Leave it out, unless the person has asked for one."`
	Tracker          string   `json:"tracker,omitempty" jsonschema:"A link to the issue tracker."`
	After            []string `json:"after,omitempty" jsonschema:"The ids or keys of up to 50 tasks that must finish first. This one then starts from their work."`
	Paths            []string `json:"paths,omitempty" jsonschema:"Globs of the only files that the task may change, in a project with a repository."`
	NeedsTest        bool     `json:"needsTest,omitempty" jsonschema:"Set it for any change of behaviour. The work then goes back until a test fails without it."`
	MaxTokens        int64    `json:"maxTokens,omitempty" min:"1" jsonschema:"A budget of tokens, no higher than the project's."`
	MaxCost          float64  `json:"maxCost,omitempty" min:"0.01" jsonschema:"The same in dollars."`
	Model            string   `json:"model,omitempty" jsonschema:"The provider/model for its worker, if your instructions list any."`
}

// Draft returns the task's draft. d says who asks for it, and from where.
func (s TaskSpec) Draft(d task.Draft) task.Draft {
	d.Key = s.Key
	d.Project = s.Project
	d.Worker = s.Worker
	d.DefinitionOfDone = s.DefinitionOfDone
	d.Title = s.Title
	d.Description = s.Description
	d.Lifecycle = task.Lifecycle(s.Lifecycle)
	d.Tracker = s.Tracker
	d.After = s.After
	d.Paths = s.Paths
	d.NeedsTest = s.NeedsTest
	d.MaxTokens = s.MaxTokens
	d.MaxCost = s.MaxCost
	d.Model = s.Model
	return d
}
