package plan

import (
	"fmt"
	"strings"
	"time"

	"github.com/clawcrew/clawcrew/core/roster"
	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/core/text"
)

// Standing says in a sentence how the plan stands.
func (v *View) Standing() string {
	count := v.Count()
	progress := fmt.Sprintf("%d of %s finished", count.Finished, text.Count(count.Tasks, "task"))
	if count.Undone > 0 {
		progress += fmt.Sprintf(" and %d undone", count.Undone)
	}
	if count.Dropped > 0 {
		progress += fmt.Sprintf(", not counting %d abandoned", count.Dropped)
	}
	return fmt.Sprintf("%s is %s, with %s.", v.ID, v.Stage(), progress)
}

// Describe returns the plan for a person to read. It quotes at most limit bytes of any one text.
func (v *View) Describe(limit int, now time.Time) string {
	var b strings.Builder
	fmt.Fprintln(&b, v.Standing())
	fmt.Fprintf(&b, "Title: %s\n", text.Line(v.Title, maxTitle))
	fmt.Fprintf(&b, "Project: %s\n", text.Name(v.Project))
	fmt.Fprintf(&b, "Created: %s by %s\n", v.CreatedAt, text.Name(v.CreatedBy))
	if a := v.Abandoned; a != nil {
		fmt.Fprintf(&b, "Abandoned: %s\n", text.Line(string(a.At)+" by "+a.By, 400))
	}
	if v.Issue != nil {
		fmt.Fprintf(&b, "Issue: %s\n", text.Name(v.Issue.URL))
	}
	if v.Pull != nil {
		fmt.Fprintf(&b, "Pull request: %s\n", text.Name(v.Pull.URL))
	}
	if v.detoured() {
		fmt.Fprintf(
			&b,
			"It was merged into %s, and is not on the project's branch yet.\n",
			text.Name(v.Pull.Detour.Branch),
		)
	}
	if v.Request != "" {
		fmt.Fprintf(&b, "Request:\n%s\n", text.Quote(v.Request, limit))
	}
	if v.Budget.IsSet() {
		fmt.Fprintf(&b, "Budget: %s\n", v.Budget)
	}
	fmt.Fprintf(&b, "Spent: %s, not counting the PM's calls\nTasks:\n", v.Used())
	for i := range v.Tasks {
		t := &v.Tasks[i]
		worker := text.Line(t.Worker, 40)
		fmt.Fprintf(&b, "  %s · %s · %s · %s%s\n", t.ID, t.Stage(), worker, v.label(t.ID), t.Headline(60))
		if detail := detailOf(t, now); detail != "" {
			fmt.Fprintln(&b, text.Quote(detail, limit))
		}
	}
	return b.String()
}

// detailOf returns what a plan's description quotes under a task, if anything.
func detailOf(t *task.Task, now time.Time) string {
	switch {
	case t.Unstarted():
		return terms(t) // A person is about to approve these words.
	case t.Stage() == task.StageWorking:
		return t.LastDeed(80, now)
	case t.Stage() == task.StageUndone:
		return t.View(now).Reason
	}
	return ""
}

// terms returns what a task asks for.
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

// label returns a task's key and a colon, if it has a key.
func (p *Plan) label(id string) string {
	if key := p.KeyOf(id); key != "" {
		return text.Line(key, 60) + ": "
	}
	return ""
}

// Describe says what came of asking for a plan. created is false for a repeat.
func (c *Creation) Describe(created bool) string {
	tasks := text.Count(len(c.Tasks), "task")
	var heading string
	switch {
	case !created:
		const format = "This was asked for before, so nothing is added: %s has the %s already."
		heading = fmt.Sprintf(format, c.Plan.ID, tasks)
	case len(c.Plan.Members) > len(c.Tasks):
		heading = fmt.Sprintf("Added %s to %s.", tasks, c.Plan.ID)
	default:
		heading = fmt.Sprintf("Created %s, with %s.", c.Plan.ID, tasks)
	}
	lines := []string{heading}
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

// Reply adds to what is said of a PM's new tasks whatever else the PM should know of them.
func (c *Creation) Reply(said string, team roster.Team) string {
	notes := c.Doubts(team)
	if _, routed := c.Tasks[0].Route(); !routed {
		notes += " No receipt can be posted to this conversation, so check on it with fleetmind_task_get."
	} else if c.Tasks[0].Unstarted() && c.Plan.Talk.StartsFor != "" {
		notes += " The person is told of the plan. Do not repeat it to them."
	} else if c.Tasks[0].Unstarted() {
		notes += " The person is sent the plan, to start it. Do not repeat it to them."
	}
	separator := " "
	if strings.Contains(said, "\n") { // On the last task's line, a note would seem to be about that task alone.
		separator = "\n"
	}
	return strings.TrimSpace(said + separator + strings.TrimSpace(notes))
}
