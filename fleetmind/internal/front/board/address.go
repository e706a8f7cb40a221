package board

import (
	"cmp"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/clawcrew/clawcrew/core/task"
)

const (
	// needsYou is the list of the tasks that need a person. Each other list is named for its stage.
	needsYou = "needs you"
	maxQuery = 200
	maxPage  = 1_000_000
)

// address is a view of the board. All of it is in the URL, so that it can be kept and shared.
type address struct {
	Project, Query, Stage string
	// Page counts from 1.
	Page int
	// TaskID, or else New, opens a task or the form for one, over the rest.
	TaskID string
	New    bool
}

func parseAddress(values url.Values) (address, error) {
	a := address{
		Project: values.Get("project"), Query: strings.TrimSpace(values.Get("q")), Stage: values.Get("stage"),
		TaskID: values.Get("task"), New: values.Has("new"),
	}
	page, err := strconv.Atoi(cmp.Or(values.Get("page"), "1"))
	switch {
	case err != nil || page < 1 || page > maxPage:
		return address{}, task.Refuse(task.BadInput, "page is a whole number from 1 to %d", maxPage)
	case len([]rune(a.Query)) > maxQuery, len([]rune(a.Project)) > 2*maxQuery:
		return address{}, task.Refuse(task.TooLarge, "a search takes at most %d characters, and a project's name %d", maxQuery, 2*maxQuery)
	case a.Stage != "" && a.Stage != needsYou && !slices.Contains(task.Stages(), task.Stage(a.Stage)):
		return address{}, task.Refuse(task.BadInput, "%q is not a stage; the stages are %q", task.Line(a.Stage, 40), task.Stages())
	}
	a.Page = page
	return a, nil
}

func (a address) url() string {
	values := url.Values{}
	for key, value := range map[string]string{"project": a.Project, "q": a.Query, "stage": a.Stage, "task": a.TaskID} {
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
	a.TaskID, a.New = id, false
	return a.url()
}

// ToNew links to this view with the form for a new task open.
func (a address) ToNew() string {
	a.TaskID, a.New = "", true
	return a.url()
}

// ToStage links to a list, or to the overview for "".
func (a address) ToStage(stage string) string { return address{Project: a.Project, Stage: stage}.url() }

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
