package plan

import (
	"fmt"
	"time"

	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/core/text"
)

// Report is a plan as programs read it.
type Report struct {
	ID        string       `json:"plan_id"`
	Project   string       `json:"project"`
	Title     string       `json:"title"`
	Request   string       `json:"request,omitempty"`
	CreatedAt task.Stamp   `json:"created_at"`
	CreatedBy string       `json:"created_by"`
	Abandoned *Abandonment `json:"abandoned,omitempty"`
	Stage     Stage        `json:"stage"`
	// Tokens and Cost are the sums of what is known.
	Tokens int64        `json:"tokens"`
	Cost   float64      `json:"cost"`
	Tasks  []TaskReport `json:"tasks"`
	Branch string       `json:"branch,omitempty"`
	// Pull is null until there is one.
	Pull  *PullReport `json:"pullRequest"`
	Issue *Issue      `json:"issue,omitempty"`
}

// PullReport is the pull request of a Report.
type PullReport struct {
	Number int    `json:"number"`
	URL    string `json:"url"`
}

// TaskReport is a task of a Report.
type TaskReport struct {
	Key string `json:"key,omitempty"`
	task.Report
}

// Report returns the plan as programs read it.
func (v *View) Report(now time.Time) Report {
	used := v.Used()
	r := Report{
		ID:        v.ID,
		Project:   v.Project,
		Title:     v.Title,
		Request:   v.Request,
		CreatedAt: v.CreatedAt,
		CreatedBy: v.CreatedBy,
		Abandoned: v.Abandoned,
		Stage:     v.Stage(),
		Tokens:    used.Tokens,
		Cost:      used.Cost,
		Branch:    v.Branch,
		Issue:     v.Issue,
	}
	if v.Pull != nil {
		r.Pull = &PullReport{Number: v.Pull.Number, URL: v.Pull.URL}
	}
	for _, t := range v.Tasks {
		r.Tasks = append(r.Tasks, TaskReport{Key: v.KeyOf(t.ID), Report: t.Report(now)})
	}
	return r
}

// Columns returns the headings of a list of Rows.
func Columns() []string {
	return []string{"PLAN", "STAGE", "FINISHED", "PROJECT", "AGE", "SPENT", "TITLE"}
}

// Row returns the plan as a list shows it.
func (v *View) Row(now time.Time) []string {
	count := v.Count()
	return []string{
		v.ID,
		string(v.Stage()),
		fmt.Sprintf("%d of %d", count.Finished, count.Tasks),
		v.Project,
		text.Age(v.CreatedAt.Time(), now),
		v.Used().String(),
		v.Title,
	}
}

// Count says how far a plan has come. Tasks includes the Finished and the Undone, and not the Dropped.
type Count struct{ Tasks, Finished, Undone, Dropped int }

// Count counts the plan's tasks. One that is abandoned has been dropped from it, unless the whole plan was given up.
func (v *View) Count() Count {
	var count Count
	givenUp := v.Stage() == Abandoned
	for i := range v.Tasks {
		t := &v.Tasks[i]
		switch {
		case t.Stage() == task.StageAbandoned && !givenUp:
			count.Dropped++
		case t.Stage() == task.StageUndone:
			count.Undone++
		case t.Finished():
			count.Finished++
		}
	}
	count.Tasks = len(v.Tasks) - count.Dropped
	return count
}
