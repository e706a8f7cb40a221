package plan

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/core/text"
)

// revision returns the lines that say what has changed since the proposal before this one, if there was one.
func (p Proposal) revision() []string {
	const few = 6
	since, found := p.previous()
	if !found {
		return nil
	}
	var changes []string
	for i := range p.plan.Tasks {
		if change := changeOf(&p.plan.Tasks[i], since); change != "" {
			changes = append(changes, change)
		}
	}
	if more := len(changes) - few; more > 0 {
		changes = append(changes[:few], "And "+text.Count(more, "more change")+".")
	}
	return changes
}

// previous returns when the plan was last put to a person, before it became what it is now.
func (p Proposal) previous() (at time.Time, found bool) {
	var times []time.Time
	for i := range p.plan.Tasks {
		for _, e := range p.plan.Tasks[i].History {
			if e.Action == task.Propose {
				times = append(times, e.At.Time())
			}
		}
	}
	slices.SortFunc(times, time.Time.Compare)
	if p.Shown() && len(times) > 0 {
		times = times[:len(times)-1]
	}
	if len(times) == 0 {
		return time.Time{}, false
	}
	return times[len(times)-1], true
}

// changeOf says how a proposed task has changed since some time, or returns "".
func changeOf(t *task.Task, since time.Time) string {
	const maxQuote = 600
	created, _ := t.Latest(task.Create)
	isNew := created.At.Time().After(since)
	abandoned, isAbandoned := t.Latest(task.Abandon)
	switch {
	case isAbandoned && !isNew && !t.Started() && !abandoned.At.Time().Before(since):
		return "Dropped: " + t.Headline(60)
	case !t.Unstarted():
		return ""
	case isNew:
		return "New: " + t.Headline(60) + "\n" + text.Quote(strings.TrimSpace(terms(t)), maxQuote)
	}
	var edits []string
	for _, e := range t.History {
		if e.Action == task.Update && !e.At.Time().Before(since) {
			edits = append(edits, text.Quote(e.Note, maxQuote))
		}
	}
	if len(edits) == 0 {
		return ""
	}
	const fewEdits = 3
	return "Changed: " + t.Headline(60) + "\n" + strings.Join(edits[max(len(edits)-fewEdits, 0):], "\n")
}

// Begins says how many tasks Start sets going. Those behind a task that will never finish are not among them.
func (p Proposal) Begins() string {
	stuck := p.stuck()
	begins := "Start begins " + text.Count(len(p.Tasks)-len(stuck), "task") + "."
	if len(stuck) == len(p.Tasks) {
		begins = "Start begins no task."
	}
	if len(stuck) == 0 {
		return begins
	}
	const format = "%s It leaves %s waiting for work that is abandoned or undone: %s."
	return fmt.Sprintf(format, begins, text.Count(len(stuck), "task"), text.Some(stuck, len(stuck), 6))
}

// stuck returns the ids of the proposed tasks that wait, however indirectly, for a task of the plan whose work will
// never be there.
func (p Proposal) stuck() (ids []string) {
	lost := map[string]bool{}
	order, _ := Order(Links(p.plan.Tasks))
	for _, i := range order {
		t := &p.plan.Tasks[i]
		switch {
		case t.Merges() != "": // Work goes on without a merge that was given up.
		case t.Ended():
			lost[t.ID] = !t.Finished() || t.Stage() == task.StageUndone
		case t.Waiting():
			lost[t.ID] = slices.ContainsFunc(t.After, func(id string) bool { return lost[id] })
		}
		if lost[t.ID] && t.Unstarted() {
			ids = append(ids, t.ID)
		}
	}
	return ids
}
