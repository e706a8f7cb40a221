package plan

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/clawcrew/clawcrew/core/budget"
	"github.com/clawcrew/clawcrew/core/roster"
	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/core/text"
)

// Request asks for tasks, which all join one plan or are all refused.
type Request struct {
	by   task.Actor
	spec Spec
	// drafts have names in After: keys, or ids.
	drafts []task.Draft
	// alone marks a task that is asked for by itself. Its key is the whole ledger's, where a plan's keys are the plan's.
	alone bool
	// issue is set for the plan of one.
	issue *Asked
}

// Whole asks for a plan, or for more tasks in one. from says who delegates them, and from where.
func Whole(by task.Actor, s Spec, from task.Draft) Request {
	r := Request{by: by, spec: s}
	for _, t := range s.Tasks {
		r.drafts = append(r.drafts, t.Draft(from))
	}
	return r
}

// Asked is an issue that is to be planned, with its text as it was labelled.
type Asked struct {
	Issue
	Plan    string `json:"plan"`
	Project string `json:"project"`
	Title   string `json:"title"`
	Body    string `json:"body"`
}

// Text returns the issue as its plan's request has it.
func (a *Asked) Text() string {
	return text.Head(strings.ToValidUTF8(strings.TrimSpace(a.Title+"\n\n"+a.Body), "\uFFFD"), maxRequest/2)
}

// ForIssue asks for the one plan of an issue, or for more tasks in it until it is started. Whatever
// the spec says, they are in the issue's project, build on no other plan, and wait for Start.
func ForIssue(by task.Actor, a Asked, s Spec, from task.Draft) Request {
	from.Proposed, from.Source, from.WokenFor = true, &task.Source{Kind: task.FromIssue}, ""
	s.Project, s.Request, s.Title, s.Tasks = a.Project, a.Text(), cmp.Or(
		s.Title,
		text.Line(a.Title, 200),
	), slices.Clone(
		s.Tasks,
	)
	for i := range s.Tasks {
		s.Tasks[i].Project, s.Tasks[i].Tracker = "", ""
	}
	r := Whole(by, s, from)
	r.issue = &a
	return r
}

// Alone asks for one task. It joins the other tasks of its Turn, or else is a plan of its own.
func Alone(by task.Actor, d task.Draft) Request {
	if d.Key != "" {
		d.ID = task.IDForKey(d.Key)
	}
	d.Key = text.Line(d.Key, maxKey-len("…")) // It may be any text, and the plan only shows it.
	return Request{by: by, spec: Spec{Project: d.Project}, drafts: []task.Draft{d}, alone: true}
}

// check refuses what is wrong whatever the ledger holds.
func (r *Request) check() error {
	if _, err := r.by.Admit(task.Create, false); err != nil {
		return err
	}
	if err := r.spec.CheckLength(); err != nil && !r.alone {
		return err
	}
	for i, d := range r.drafts {
		if first := r.place(d.Key); first >= 0 && first < i {
			return task.Refuse(
				task.BadInput,
				"tasks %d and %d both have the key %q; give each its own",
				first+1,
				i+1,
				text.Line(d.Key, 100),
			)
		}
		if len(d.After) > task.MaxAfter {
			return r.blame(
				i,
				task.Refuse(task.TooLarge, "after names %d tasks, and the limit is %d", len(d.After), task.MaxAfter),
			)
		}
		if err := checkText("key", d.Key, maxKey); err != nil {
			return r.blame(i, err)
		}
	}
	return cmp.Or(
		checkText("plan's title", r.spec.Title, maxTitle),
		checkText("request", r.spec.Request, maxRequest),
		task.CheckBudget(budget.Budget{Cost: r.spec.MaxCost}),
		r.checkOrder(),
	)
}

// place returns which of the drafts has a key, or -1.
func (r *Request) place(key string) int {
	return slices.IndexFunc(r.drafts, func(d task.Draft) bool { return key != "" && d.Key == key })
}

func (r *Request) checkOrder() error {
	after := make([][]int, len(r.drafts))
	for i, d := range r.drafts {
		for _, name := range d.After {
			if awaited := r.place(name); awaited >= 0 {
				after[i] = append(after[i], awaited)
			}
		}
	}
	_, circle := Order(after)
	if circle == nil {
		return nil
	}
	var keys []string
	for _, i := range append(circle, circle[0]) {
		keys = append(keys, fmt.Sprintf("%q", text.Line(r.drafts[i].Key, 100)))
	}
	return task.Refuse(
		task.BadInput,
		"after makes a circle, in which no task could start: %s; take one of these out of after",
		strings.Join(keys, " waits for "),
	)
}

// blame says which task of a plan a refusal is about.
func (r *Request) blame(i int, err error) error {
	if _, refused := errors.AsType[*task.Refusal](err); r.alone || !refused {
		return err
	} else if key := r.drafts[i].Key; key != "" {
		return fmt.Errorf("%w (task %d, with the key %q)", err, i+1, text.Line(key, 100))
	}
	return fmt.Errorf("%w (task %d)", err, i+1)
}

// call identifies what is asked for, so that a repeat is known. Two like tasks that are asked for alone are two tasks.
func (r *Request) call(op string) string {
	if r.alone {
		return digest(op)
	}
	return digest(r.drafts[0].DelegatedBy, r.spec)
}

const (
	// The same call finds its plan again for as long as that runs, up to repeatsWhileRunning. A quick plan may be
	// done before a lost reply is missed, so it is found for repeatsWhenDone in any case.
	repeatsWhileRunning = 7 * 24 * time.Hour
	repeatsWhenDone     = time.Hour
)

// target returns the plan that the tasks are to join, and the record of it that is stored now, if any.
func (r *Request) target(
	records Records,
	team roster.Team,
	op string,
	now time.Time,
) (p Plan, stored *Plan, err error) {
	if r.issue != nil {
		return r.issuesPlan(records, op, now)
	}
	if id := cmp.Or(r.drafts[0].Into, r.drafts[0].WokenFor); id != "" {
		if p, err = records.Plan(id); err == nil && (p.Abandoned != nil || p.PullEnded()) {
			err = task.Refuse(
				task.WrongStatus,
				"%s has been abandoned or merged, and nobody has asked for more; tell the person what you would do",
				id,
			)
		}
		return p, new(p), err
	}
	if r.spec.PlanID != "" {
		v, err := Read(records, r.spec.PlanID)
		if err == nil && !v.has(r.call(op)) && (v.Abandoned != nil || v.PullEnded() || !v.Open() && !v.Watched()) {
			err = task.Refuse(
				task.WrongStatus,
				"%s has ended or been abandoned, and takes no more tasks; leave planId out, and name its tasks by id in after",
				v.ID,
			)
		}
		return v.Plan, &v.Plan, err
	}
	origin := r.call(op)
	if turn := r.drafts[0].Turn; r.alone && turn != "" && team.Projects[r.spec.Project].PullRequests {
		origin = digest(turn, r.spec.Project) // A pull request is of one repository.
	} else if r.alone && turn != "" {
		origin = digest(turn)
	}
	// An origin has a fixed row of ids, so every process that serves it comes to the same one.
	for n := 0; ; n++ {
		fresh := r.blank(idPrefix+digest(origin, n)[:8], origin, now)
		found, err := records.Plan(fresh.ID)
		age := now.Sub(found.CreatedAt.Time())
		switch {
		case errors.Is(err, NoSuchPlan):
			return fresh, nil, nil
		case err != nil:
			return p, nil, err
		case found.Origin != origin || found.Abandoned != nil || found.PullEnded() || age > repeatsWhileRunning:
			continue
		case r.alone && (found.has(r.call(op)) || len(found.Members) < MaxTasks):
			return found, &found, nil
		case r.alone:
			continue
		}
		switch v, err := found.View(records); {
		case errors.Is(err, NoSuchPlan): // An earlier try wrote the record, and did not get to the tasks.
			fresh.Revision = found.Revision
			return fresh, &found, nil
		case err != nil || v.Open() || v.Stage() == InPull || v.Stage() == Done && age < repeatsWhenDone:
			return found, &found, err
		}
	}
}

func (r *Request) issuesPlan(records Records, op string, now time.Time) (p Plan, stored *Plan, err error) {
	fresh := r.blank(r.issue.Plan, r.call(op), now)
	fresh.Issue = &r.issue.Issue
	found, err := records.Plan(fresh.ID)
	if errors.Is(err, NoSuchPlan) {
		return fresh, nil, nil
	} else if err != nil {
		return p, nil, err
	}
	switch v, err := found.View(records); {
	case errors.Is(err, NoSuchPlan): // An earlier try wrote the record, and did not get to the tasks.
		fresh.Revision = found.Revision
		return fresh, &found, nil
	case err == nil && !found.has(r.call(op)) && (r.spec.PlanID != found.ID || found.Abandoned != nil || v.Begun()):
		return p, nil, task.Refuse(
			task.NotAllowed,
			"this issue has its plan, %s, and that can be added to only by its planId, until it is started",
			found.ID,
		)
	default:
		return found, &found, err
	}
}

// blank returns the record of a new plan, before it has any task.
func (r *Request) blank(id, origin string, now time.Time) Plan {
	first := r.drafts[0]
	p := Plan{
		PK: Key(
			id,
		),
		ID:        id,
		Format:    Format,
		Partition: Partition,
		CreatedAt: task.At(now),
		CreatedBy: first.DelegatedBy,
		Origin:    origin,
		Project: cmp.Or(
			r.spec.Project,
			first.Project,
		),
		Request: r.spec.Request,
		Budget:  budget.Budget{Cost: r.spec.MaxCost},
		Title:   cmp.Or(r.spec.Title, text.Line(cmp.Or(first.Title, first.DefinitionOfDone), 200)),
	}
	if first.Planner != nil {
		p.Session = first.Planner.Session
	}
	return p
}

func (p *Plan) has(call string) bool {
	return slices.ContainsFunc(p.Members, func(m Member) bool { return m.Call == call })
}
