package board

import (
	"cmp"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/core/text"
	"github.com/clawcrew/clawcrew/fleetmind/internal/ledger"
)

const (
	// needsYou is the list of the tasks that need a person. Each other list is named for its stage.
	needsYou = "needs you"
	maxQuery = 200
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
	TaskID, PlanID string
	New            bool
}

func parseAddress(values url.Values) (address, error) {
	a := address{
		Project: values.Get(
			"project",
		),
		Worker: strings.TrimSpace(values.Get("worker")),
		Query:  strings.TrimSpace(values.Get("q")),
		Stage: values.Get(
			"stage",
		),
		Need:   task.Need(values.Get("need")),
		TaskID: values.Get("task"),
		PlanID: values.Get("plan"),
		New:    values.Has("new"),
	}
	if a.Need != "" {
		a.Stage = needsYou
	}
	page, err := strconv.Atoi(cmp.Or(values.Get("page"), "1"))
	switch {
	case err != nil || page < 1 || page > maxPage:
		return address{}, task.Refuse(task.BadInput, "page is a whole number from 1 to %d", maxPage)
	case len([]rune(a.Query)) > maxQuery, len([]rune(a.Project)) > 2*maxQuery, len([]rune(a.Worker)) > 2*maxQuery:
		return address{}, task.Refuse(
			task.TooLarge,
			"a search takes at most %d characters, and a project's or a worker's name %d",
			maxQuery,
			2*maxQuery,
		)
	case a.Stage != "" && a.Stage != needsYou && !slices.Contains(task.Stages(), task.Stage(a.Stage)):
		return address{}, task.Refuse(
			task.BadInput,
			"%q is not a stage; the stages are %q",
			text.Line(a.Stage, 40),
			task.Stages(),
		)
	case a.Need != "" && !slices.Contains(task.Needs(), a.Need):
		return address{}, task.Refuse(
			task.BadInput,
			"%q is not a need; the needs are %q",
			text.Line(string(a.Need), 40),
			task.Needs(),
		)
	}
	a.Page = page
	return a, nil
}

func (a address) url() string {
	values := url.Values{}
	for key, value := range map[string]string{
		"project": a.Project, "worker": a.Worker, "q": a.Query, "stage": a.Stage, "need": string(a.Need), "task": a.TaskID, "plan": a.PlanID,
	} {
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

// ToTask links to this view with a task open, or with nothing open for "".
func (a address) ToTask(id string) string {
	a.TaskID, a.PlanID, a.New = id, "", false
	return a.url()
}

// ToPlan links to this view with a plan open.
func (a address) ToPlan(id string) string {
	a.TaskID, a.PlanID, a.New = "", id, false
	return a.url()
}

// ToNew links to this view with the form for a new task open.
func (a address) ToNew() string {
	a.TaskID, a.PlanID, a.New = "", "", true
	return a.url()
}

// ToStage links to a list, or to the overview for "".
func (a address) ToStage(stage string) string {
	return address{Project: a.Project, Worker: a.Worker, Stage: stage}.url()
}

// ToNeed links to the tasks that have one need.
func (a address) ToNeed(need task.Need) string {
	return address{Project: a.Project, Worker: a.Worker, Need: need}.url()
}

// Filter names the worker and the project, if there are any, as the end of a sentence.
func (a address) Filter() (words string) {
	if a.Worker != "" {
		words += " for worker “" + a.Worker + "”"
	}
	if a.Project != "" {
		words += " in project “" + a.Project + "”"
	}
	return words
}

func (a address) scope() ledger.Scope { return ledger.Scope{Project: a.Project, Worker: a.Worker} }

// ToProject links to this view in another project.
func (a address) ToProject(project string) string {
	a.Project, a.Page = project, 1
	return a.url()
}

// Turn links to the page that is so many after this one.
func (a address) Turn(pages int) string {
	a.Page += pages
	return a.url()
}
