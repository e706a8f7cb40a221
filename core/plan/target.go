package plan

import (
	"cmp"
	"errors"
	"time"

	"github.com/clawcrew/clawcrew/core/budget"
	"github.com/clawcrew/clawcrew/core/roster"
	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/core/text"
)

const (
	// The same call finds its plan again for as long as that runs, up to repeatsWhileRunning. A quick plan may be
	// done before a lost reply is missed, so it is found for repeatsWhenDone in any case.
	repeatsWhileRunning = 7 * 24 * time.Hour
	repeatsWhenDone     = time.Hour
)

// target returns the plan that the tasks are to join, and the record of it that is stored now, if any.
func (r *Request) target(records Records, team roster.Team, op string, now time.Time) (Plan, *Plan, error) {
	followedUp := cmp.Or(r.drafts[0].Into, r.drafts[0].WokenFor)
	switch {
	case r.issue != nil:
		return r.issuesPlan(records, op, now)
	case followedUp != "":
		return followedUpPlan(records, followedUp)
	case r.spec.PlanID != "":
		return r.namedPlan(records, op)
	}
	return r.ownPlan(records, r.origin(team, op), op, now)
}

// followedUpPlan returns the plan that the service adds a task to, or that a PM was woken for.
func followedUpPlan(records Records, id string) (p Plan, stored *Plan, err error) {
	p, err = records.Plan(id)
	if err != nil {
		return Plan{}, nil, err
	}
	if p.closed() {
		const format = "%s has been abandoned or merged, and nobody has asked for more; tell the person what you would do"
		return Plan{}, nil, task.Refuse(task.WrongStatus, format, id)
	}
	return p, new(p), nil
}

// namedPlan returns the plan that the request names by its planId.
func (r *Request) namedPlan(records Records, op string) (p Plan, stored *Plan, err error) {
	v, err := Read(records, r.spec.PlanID)
	if err != nil {
		return Plan{}, nil, err
	}
	takesMore := !v.closed() && (v.Open() || v.Watched())
	if !takesMore && !v.hasCall(r.call(op)) {
		const format = "%s has ended or been abandoned, and takes no more tasks; " +
			"leave planId out, and name its tasks by id in after"
		return Plan{}, nil, task.Refuse(task.WrongStatus, format, v.ID)
	}
	return v.Plan, &v.Plan, nil
}

// origin identifies what makes a new plan: a call, or a PM's turn, whose single tasks share a plan.
func (r *Request) origin(team roster.Team, op string) string {
	turn := r.drafts[0].Turn
	switch {
	case !r.alone || turn == "":
		return r.call(op)
	case team.Projects[r.spec.Project].PullRequests:
		return digest(turn, r.spec.Project) // A pull request is of one repository.
	}
	return digest(turn)
}

// ownPlan returns the plan that an origin has made lately, or else a new one.
// An origin has a fixed row of ids, so every process that serves it comes to the same one.
func (r *Request) ownPlan(records Records, origin, op string, now time.Time) (p Plan, stored *Plan, err error) {
	for n := 0; ; n++ {
		fresh := r.blank(idPrefix+shortDigest(origin, n), origin, now)
		found, err := records.Plan(fresh.ID)
		if errors.Is(err, NoSuchPlan) {
			return fresh, nil, nil
		}
		if err != nil {
			return Plan{}, nil, err
		}
		age := now.Sub(found.CreatedAt.Time())
		if found.Origin != origin || found.closed() || age > repeatsWhileRunning {
			continue
		}
		if r.alone {
			if found.hasCall(r.call(op)) || len(found.Members) < MaxTasks {
				return found, &found, nil
			}
			continue
		}
		v, err := found.View(records)
		if errors.Is(err, NoSuchPlan) {
			return replacing(fresh, found), &found, nil
		}
		if err != nil {
			return Plan{}, nil, err
		}
		justDone := v.Stage() == Done && age < repeatsWhenDone
		if v.Open() || v.Stage() == InPull || justDone {
			return found, &found, nil
		}
	}
}

// issuesPlan returns the one plan of the request's issue.
func (r *Request) issuesPlan(records Records, op string, now time.Time) (p Plan, stored *Plan, err error) {
	fresh := r.blank(r.issue.Plan, r.call(op), now)
	fresh.Issue = &r.issue.Issue
	fresh.Talk.Label = r.issue.Label
	found, err := records.Plan(fresh.ID)
	if errors.Is(err, NoSuchPlan) {
		return fresh, nil, nil
	}
	if err != nil {
		return Plan{}, nil, err
	}
	v, err := found.View(records)
	if errors.Is(err, NoSuchPlan) {
		return replacing(fresh, found), &found, nil
	}
	if err != nil {
		return Plan{}, nil, err
	}
	mayAdd := r.spec.PlanID == found.ID && found.Abandoned == nil && !v.Begun()
	if !mayAdd && !found.hasCall(r.call(op)) {
		const format = "this issue has its plan, %s, and that can be added to only by its planId, until it is started"
		return Plan{}, nil, task.Refuse(task.NotAllowed, format, found.ID)
	}
	return found, &found, nil
}

// replacing readies a fresh plan to take the place of a record that has no tasks,
// because an earlier try wrote the record and did not get to them.
func replacing(fresh, empty Plan) Plan {
	fresh.Revision = empty.Revision
	return fresh
}

// blank returns the record of a new plan, before it has any task.
func (r *Request) blank(id, origin string, now time.Time) Plan {
	first := r.drafts[0]
	firstTitle := text.Line(cmp.Or(first.Title, first.DefinitionOfDone), 200)
	p := Plan{
		PK:        Key(id),
		ID:        id,
		Format:    Format,
		Partition: Partition,
		CreatedAt: task.At(now),
		CreatedBy: first.DelegatedBy,
		Origin:    origin,
		Project:   cmp.Or(r.spec.Project, first.Project),
		Title:     cmp.Or(r.spec.Title, firstTitle),
		Request:   r.spec.Request,
		Budget:    budget.Budget{Cost: r.spec.MaxCost},
	}
	if first.Planner != nil {
		p.Session = first.Planner.Session
	}
	return p
}
