package board

import (
	"cmp"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/core/text"
	"github.com/clawcrew/clawcrew/fleetmind/internal/ledger"
)

const (
	// needsYou is the list of the tasks that need a person. Each other list is named for its stage.
	needsYou = "needs you"
	// maxQuery and maxName are in characters.
	maxQuery = 200
	maxName  = 400
	maxPage  = 1_000_000
)

// address is a view of the board. All of it is in the URL, so that it can be kept and shared.
type address struct {
	Project, Worker, Query, Stage string
	// Need narrows the list needsYou.
	Need task.Need
	// Page counts from 1.
	Page int
	// TaskID, PlanID or New opens a task, a plan or the form for a task, over the rest.
	// With both ids, the task is open over the plan.
	TaskID, PlanID string
	New            bool
}

func parseAddress(values url.Values) (address, error) {
	page, err := strconv.Atoi(cmp.Or(values.Get("page"), "1"))
	if err != nil || page < 1 || page > maxPage {
		return address{}, task.Refuse(task.BadInput, "page is a whole number from 1 to %d", maxPage)
	}
	a := address{
		Project: values.Get("project"),
		Worker:  strings.TrimSpace(values.Get("worker")),
		Query:   strings.TrimSpace(values.Get("q")),
		Stage:   values.Get("stage"),
		Need:    task.Need(values.Get("need")),
		Page:    page,
		TaskID:  values.Get("task"),
		PlanID:  values.Get("plan"),
		New:     values.Has("new"),
	}
	if a.Need != "" {
		a.Stage = needsYou
	}
	if err := a.check(); err != nil {
		return address{}, err
	}
	return a, nil
}

func (a address) check() error {
	length := utf8.RuneCountInString
	if length(a.Query) > maxQuery || length(a.Project) > maxName || length(a.Worker) > maxName {
		const format = "a search takes at most %d characters, and a project's or a worker's name %d"
		return task.Refuse(task.TooLarge, format, maxQuery, maxName)
	}
	isList := a.Stage == needsYou || slices.Contains(task.Stages(), task.Stage(a.Stage))
	if a.Stage != "" && !isList {
		return task.Refuse(task.BadInput, "%q is not a stage; the stages are %q", text.Line(a.Stage, 40), task.Stages())
	}
	if a.Need != "" && !slices.Contains(task.Needs(), a.Need) {
		need := text.Line(string(a.Need), 40)
		return task.Refuse(task.BadInput, "%q is not a need; the needs are %q", need, task.Needs())
	}
	return nil
}

func (a address) url() string {
	parts := map[string]string{
		"project": a.Project,
		"worker":  a.Worker,
		"q":       a.Query,
		"stage":   a.Stage,
		"need":    string(a.Need),
		"task":    a.TaskID,
		"plan":    a.PlanID,
	}
	values := url.Values{}
	for key, value := range parts {
		if value != "" {
			values.Set(key, value)
		}
	}
	if a.Page > 1 {
		values.Set("page", strconv.Itoa(a.Page))
	}
	if a.New {
		values.Set("new", "1")
	}
	return strings.TrimSuffix("/?"+values.Encode(), "?")
}

// behind returns this view without whatever is open over it.
func (a address) behind() address {
	a.TaskID = ""
	a.PlanID = ""
	a.New = false
	return a
}

// ToTask links to this view with a task open, over any plan that is open. For "", nothing is open.
func (a address) ToTask(id string) string {
	if id == "" {
		return a.behind().url()
	}
	a.TaskID = id
	a.New = false
	return a.url()
}

// IsOverPlan reports whether a task has been opened from a plan.
func (a address) IsOverPlan() bool { return a.TaskID != "" && a.PlanID != "" }

// ToClose links to this view without the last thing that was opened.
func (a address) ToClose() string {
	if a.IsOverPlan() {
		return a.ToPlan(a.PlanID)
	}
	return a.behind().url()
}

// ToPlan links to this view with a plan open.
func (a address) ToPlan(id string) string {
	a = a.behind()
	a.PlanID = id
	return a.url()
}

// ToNew links to this view with the form for a new task open.
func (a address) ToNew() string {
	a = a.behind()
	a.New = true
	return a.url()
}

// ToStage links to a list. For "", that is all of the worker's tasks, or with no worker, the overview.
func (a address) ToStage(stage string) string {
	return address{Project: a.Project, Worker: a.Worker, Stage: stage}.url()
}

// ToNeed links to the tasks that have one need.
func (a address) ToNeed(need task.Need) string {
	return address{Project: a.Project, Worker: a.Worker, Need: need}.url()
}

// Filter names the worker and the project, if there are any, as the end of a sentence.
func (a address) Filter() (phrase string) {
	if a.Worker != "" {
		phrase += " for worker “" + a.Worker + "”"
	}
	if a.Project != "" {
		phrase += " in project “" + a.Project + "”"
	}
	return phrase
}

func (a address) scope() ledger.Scope { return ledger.Scope{Project: a.Project, Worker: a.Worker} }

// ToProject links to this view in another project.
func (a address) ToProject(project string) string {
	a.Project = project
	a.Page = 1
	return a.url()
}

// ToWorker links to all the tasks of a worker in this project, or to its overview for "".
func (a address) ToWorker(worker string) string {
	return address{Project: a.Project, Worker: worker}.url()
}

// Turn links to the page that is so many after this one.
func (a address) Turn(pages int) string {
	a.Page += pages
	return a.url()
}
