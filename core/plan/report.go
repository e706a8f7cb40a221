package plan

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/clawcrew/clawcrew/core/roster"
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
		v.ID,
		v.Project,
		v.Title,
		v.Request,
		v.CreatedAt,
		v.CreatedBy,
		v.Abandoned,
		v.Stage(),
		used.Tokens,
		used.Cost,
		nil,
		v.Branch,
		nil,
		v.Issue,
	}
	if v.Pull != nil {
		r.Pull = &PullReport{v.Pull.Number, v.Pull.URL}
	}
	for i := range v.Tasks {
		r.Tasks = append(r.Tasks, TaskReport{v.KeyOf(v.Tasks[i].ID), v.Tasks[i].Report(now)})
	}
	return r
}

// KeyOf returns the key of one of the plan's tasks, or "".
func (p *Plan) KeyOf(id string) string {
	if i := slices.IndexFunc(p.Members, func(m Member) bool { return m.ID == id }); i >= 0 {
		return p.Members[i].Key
	}
	return ""
}

// Columns are the headings of a list of Rows.
func Columns() []string {
	return []string{"PLAN", "STAGE", "FINISHED", "PROJECT", "AGE", "SPENT", "TITLE"}
}

// Row returns the plan as a list shows it.
func (v *View) Row(now time.Time) []string {
	return []string{
		v.ID,
		string(v.Stage()),
		fmt.Sprintf("%d of %d", v.finished(), len(v.Tasks)),
		v.Project,
		text.Age(v.CreatedAt.Time(), now),
		v.Used().String(),
		v.Title,
	}
}

func (v *View) finished() (n int) {
	for i := range v.Tasks {
		if v.Tasks[i].Finished() {
			n++
		}
	}
	return n
}

// Standing says in a sentence how the plan stands.
func (v *View) Standing() string {
	return fmt.Sprintf(
		"%s is %s, with %d of %s finished.",
		v.ID,
		v.Stage(),
		v.finished(),
		text.Count(len(v.Tasks), "task"),
	)
}

// Describe returns the plan for a person to read, with the first n bytes of its request.
func (v *View) Describe(n int, now time.Time) string {
	var b strings.Builder
	fmt.Fprintf(
		&b,
		"%s\nTitle: %s\nProject: %s\nCreated: %s by %s\n",
		v.Standing(),
		text.Line(v.Title, maxTitle),
		text.Name(v.Project),
		v.CreatedAt,
		text.Name(v.CreatedBy),
	)
	if a := v.Abandoned; a != nil {
		fmt.Fprintf(&b, "Abandoned: %s\n", text.Line(string(a.At)+" by "+a.By, 400))
	}
	if v.Issue != nil {
		fmt.Fprintf(&b, "Issue: %s\n", text.Name(v.Issue.URL))
	}
	if v.Pull != nil {
		fmt.Fprintf(&b, "Pull request: %s\n", text.Name(v.Pull.URL))
	}
	if v.Request != "" {
		fmt.Fprintf(&b, "Request:\n%s\n", text.Quote(v.Request, n))
	}
	if v.Budget.IsSet() {
		fmt.Fprintf(&b, "Budget: %s\n", v.Budget)
	}
	fmt.Fprintf(&b, "Spent: %s\nTasks:\n", v.Used())
	for i := range v.Tasks {
		t := &v.Tasks[i]
		fmt.Fprintf(
			&b,
			"  %s · %s · %s · %s%s\n",
			t.ID,
			t.Stage(),
			text.Line(t.Worker, 40),
			v.label(t.ID),
			t.Headline(60),
		)
		if t.Unstarted() { // A person is about to approve these words.
			b.WriteString(text.Quote(terms(t), n) + "\n")
		} else if deed := t.LastDeed(80, now); t.Stage() == task.StageWorking && deed != "" {
			b.WriteString(text.Quote(deed, n) + "\n")
		}
	}
	return b.String()
}

// terms are what a task asks for.
func terms(t *task.Task) string {
	lines := []string{t.Description, "Done when: " + t.DefinitionOfDone}
	if len(t.After) > 0 {
		lines = append(lines, "After: "+strings.Join(t.After, ", "))
	}
	if len(t.Paths) > 0 {
		lines = append(lines, "May change: "+strings.Join(t.Paths, ", "))
	}
	return strings.Join(lines, "\n")
}

// label is a task's key and a colon, if it has a key.
func (p *Plan) label(id string) string {
	if key := p.KeyOf(id); key != "" {
		return text.Line(key, 60) + ": "
	}
	return ""
}

// Describe says what came of asking for a plan. created is false for a repeat.
func (c *Creation) Describe(created bool) string {
	tasks := text.Count(len(c.Tasks), "task")
	lines := []string{fmt.Sprintf("Created %s, with %s.", c.Plan.ID, tasks)}
	if !created {
		lines[0] = fmt.Sprintf(
			"This was asked for before, so nothing is added: %s has the %s already.",
			c.Plan.ID,
			tasks,
		)
	} else if len(c.Plan.Members) > len(c.Tasks) {
		lines[0] = fmt.Sprintf("Added %s to %s.", tasks, c.Plan.ID)
	}
	for i := range c.Tasks {
		lines = append(lines, c.Plan.label(c.Tasks[i].ID)+c.Tasks[i].Standing())
	}
	return strings.Join(lines, "\n")
}

// Doubts warns of the workers and projects that the config lacks.
func (c *Creation) Doubts(team roster.Team) string {
	tasks := make([]*task.Task, len(c.Tasks))
	for i := range tasks {
		tasks[i] = &c.Tasks[i]
	}
	return team.Doubts(tasks...)
}

// Reply is what a PM reads: what is said of its new tasks, and then what else it should know of them.
func (c *Creation) Reply(said string, team roster.Team) string {
	notes := c.Doubts(team)
	if _, routed := c.Tasks[0].Route(); !routed {
		notes += " No receipt can be posted to this conversation, so check on it with fleetmind_task_get."
	} else if c.Tasks[0].Unstarted() {
		notes += " The person is sent the plan, to start it. Do not repeat it to them."
	}
	separator := " "
	if strings.Contains(said, "\n") { // On the last task's line, a note would seem to be about that task alone.
		separator = "\n"
	}
	return strings.TrimSpace(said + separator + strings.TrimSpace(notes))
}
