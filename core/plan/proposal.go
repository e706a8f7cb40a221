package plan

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/clawcrew/clawcrew/core/roster"
	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/core/text"
)

// Proposal is the part of a plan that waits for a person to start it.
type Proposal struct {
	plan *View
	// Tasks are in the order in which they were asked for. The first speaks for them all.
	Tasks []task.Task
}

// Proposal returns what waits for Start. It has no task if nothing does.
func (v *View) Proposal() Proposal {
	unstarted := slices.DeleteFunc(slices.Clone(v.Tasks), func(t task.Task) bool { return !t.Unstarted() })
	return Proposal{plan: v, Tasks: unstarted}
}

// Digest stands for all that a person would approve, so that the button of an earlier proposal is known as such.
func (p Proposal) Digest() string {
	terms := []any{p.plan.Budget}
	for i := range p.Tasks {
		t := &p.Tasks[i]
		terms = append(terms, t.ID, t.Description, t.DefinitionOfDone, t.After, t.Paths, t.Unread)
	}
	return shortDigest(terms...)
}

// Shown reports whether it has been put to a person as it is now.
func (p Proposal) Shown() bool {
	return len(p.Tasks) > 0 && p.Tasks[0].State.Paused.Shown == p.Digest()
}

// StartsByItself reports whether the label of the plan's issue is to start it. Once a person has been asked, or the
// plan has begun, what waits is for a person to decide.
func (p Proposal) StartsByItself(team roster.Team) bool {
	if len(p.Tasks) == 0 || p.plan.Talk.StartsFor == "" || team.Projects[p.plan.Project].ApprovePlans {
		return false
	}
	wasPut := func(t task.Task) bool {
		_, put := t.Latest(task.Propose, task.Discuss)
		return put
	}
	return !p.plan.Begun() && !slices.ContainsFunc(p.plan.Tasks, wasPut)
}

// SentBy reports whether an operation is the last that put it to a person.
func (p Proposal) SentBy(op string) bool {
	last, _ := p.Tasks[0].Latest(task.Propose)
	return last.Op == op
}

// Age returns how long it has been as it is.
func (p Proposal) Age(now time.Time) time.Duration {
	var last time.Time
	for i := range p.plan.Tasks {
		t := &p.plan.Tasks[i]
		shapesIt := t.Unstarted() || t.Status == task.Abandoned // To abandon a task is to take it out.
		if shapesIt && t.Touched().After(last) {
			last = t.Touched()
		}
	}
	return now.Sub(last)
}

// Check refuses an action on the proposal unless there is one, and it has the digest that was seen, if any.
func (p Proposal) Check(by task.Actor, action task.Action, seen string) error {
	if _, err := by.Admit(action, true); err != nil {
		return err
	}
	switch {
	case len(p.Tasks) == 0:
		const format = "%s is %s, and nothing of it waits to be started"
		return task.Refuse(task.WrongStatus, format, p.plan.ID, p.plan.Stage())
	case seen != "" && seen != p.Digest():
		const format = "%s has been revised since then, so nothing is done; see /fleetmind show %[1]s"
		return task.Refuse(task.WorkChanged, format, p.plan.ID)
	}
	return nil
}

// Most says the most that starting it may cost.
func (p Proposal) Most(team roster.Team) string {
	proposed := View{Plan: p.plan.Plan, Tasks: p.Tasks}
	leftToPlan := p.plan.budget(team).Remaining(p.plan.Used())
	most := leftToPlan.Tighter(proposed.sumOfBudgets(team))
	if most.IsSet() {
		return "It may cost at most " + most.Rounded().String() + "."
	}
	return "No budget limits what it may cost."
}

// Message puts it to a person, on one screen of a phone.
func (p Proposal) Message(team roster.Team) string {
	const few = 12
	heading := "%s waits for you to start it: %s"
	if len(p.Tasks) < len(p.plan.Tasks) {
		heading = "%s has changed, and waits for you to start this: %s"
	}
	lines := []string{fmt.Sprintf(heading, p.plan.ID, text.Line(p.plan.Title, 100))}
	order, _ := Order(Links(p.Tasks))
	numbers := map[string]string{}
	for n, i := range order[:min(len(order), few)] {
		t := &p.Tasks[i]
		numbers[t.ID] = fmt.Sprint(n + 1)
		line := fmt.Sprintf("%d. %s", n+1, t.Headline(60))
		var after []string
		for _, id := range t.After {
			after = append(after, cmp.Or(numbers[id], id))
		}
		if after != nil {
			line += " (after " + text.Some(after, len(after), 4) + ")"
		}
		lines = append(lines, line)
	}
	if more := len(order) - few; more > 0 {
		lines = append(lines, "And "+text.Count(more, "more task")+".")
	}
	lines = append(lines, p.revision()...)
	if len(p.stuck()) > 0 {
		lines = append(lines, p.Begins())
	}
	return strings.Join(append(lines, p.Most(team), "To read it all: /fleetmind show "+p.plan.ID), "\n")
}
