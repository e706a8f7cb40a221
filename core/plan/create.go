package plan

import (
	"cmp"
	"errors"
	"slices"
	"time"

	"github.com/clawcrew/clawcrew/core/budget"
	"github.com/clawcrew/clawcrew/core/roster"
	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/core/text"
)

// Creation is what comes of a Request.
type Creation struct {
	Plan Plan
	// Tasks are those that were asked for, in the order of the request.
	Tasks []task.Task
	// Stored is true if the ledger has them already. If not, they are to be added, and Plan is to replace Old.
	Stored bool
	Old    *Plan
}

// TaskIDs returns the ids of the Tasks.
func (c *Creation) TaskIDs() (ids []string) {
	for i := range c.Tasks {
		ids = append(ids, c.Tasks[i].ID)
	}
	return ids
}

// maxCreation keeps the tasks of one request, with their plan, within what every store can write at once.
const maxCreation = 3 << 20

// Create decides what operation op must write to meet a request. While the ledger stays as it is,
// it gives the same ids each time, so two processes cannot both write the tasks of one call.
func (r Request) Create(records Records, team roster.Team, op string, now time.Time) (Creation, error) {
	if err := r.check(); err != nil {
		return Creation{}, err
	}
	p, stored, err := r.target(records, team, op, now)
	if err != nil {
		return Creation{}, err
	}
	if err := r.checkMaxCost(team, p.Project); err != nil {
		return Creation{}, err
	}
	call := r.call(op)
	if p.hasCall(call) {
		tasks, err := tasksOfCall(records, p, call)
		return Creation{Plan: p, Old: stored, Tasks: tasks, Stored: true}, err
	}

	if err := r.enrol(&p, records, call); err != nil {
		return Creation{}, err
	}
	tasks, err := r.newTasks(&p, records, team, op, now)
	if err != nil {
		return Creation{}, err
	}
	if id := r.drafts[0].ID; id != "" { // A caller that chooses the id may be repeating itself.
		existing, err := records.Task(id)
		if err == nil {
			return Creation{Tasks: []task.Task{existing}, Stored: true}, existing.CheckSame(&tasks[0])
		}
		if !errors.Is(err, task.NoSuchTask) {
			return Creation{}, err
		}
	}
	if size := len(text.JSON(tasks, "")); size > maxCreation {
		const format = "the tasks take %s, and one call may add 3 MiB; shorten them, or add some later with planId"
		return Creation{}, task.Refuse(task.TooLarge, format, text.Count(size, "byte"))
	}
	p.Revision++
	p.ExpiresAt = tasks[0].ExpiresAt
	return Creation{Plan: p, Old: stored, Tasks: tasks}, p.CheckSize()
}

// checkMaxCost refuses an agent that asks for more than the project allows a plan.
func (r *Request) checkMaxCost(team roster.Team, project string) error {
	allowed := team.Projects[project].MaxPlanCost
	if allowed > 0 && r.spec.MaxCost > allowed && !r.by.Person() {
		const format = "project %s allows a plan %s, and only a person can give one more; leave maxCost out"
		return task.Refuse(task.NotAllowed, format, project, budget.Budget{Cost: allowed})
	}
	return nil
}

// tasksOfCall reads the tasks that one call added to a plan.
func tasksOfCall(records Records, p Plan, call string) ([]task.Task, error) {
	p.Members = slices.DeleteFunc(slices.Clone(p.Members), func(m Member) bool { return m.Call != call })
	v, err := p.View(records)
	return v.Tasks, err
}

// enrol adds a member to the plan for each draft.
func (r *Request) enrol(p *Plan, records Records, call string) (err error) {
	if len(p.Members)+len(r.drafts) > MaxTasks {
		const format = "%s has %s, and a plan holds %d; leave planId out to make another"
		return task.Refuse(task.TooLarge, format, p.ID, text.Count(len(p.Members), "task"), MaxTasks)
	}
	p.Members = slices.Clone(p.Members) // The stored record shares them.
	for _, d := range r.drafts {
		if id, taken := p.idOf(d.Key); taken && !r.alone {
			const format = "the key %q is that of task %s in %s; use another for new work"
			return task.Refuse(task.IDTaken, format, text.Line(d.Key, 100), id, p.ID)
		}
		if d.ID == "" {
			d.ID, err = p.freeID(records)
			if err != nil {
				return err
			}
		}
		p.Members = append(p.Members, Member{ID: d.ID, Key: d.Key, Call: call})
	}
	return nil
}

// newTasks makes the task of each draft. enrol has made them the plan's last members.
func (r *Request) newTasks(p *Plan, records Records, team roster.Team, op string, now time.Time) ([]task.Task, error) {
	load, err := r.load(records)
	if err != nil {
		return nil, err
	}
	members := p.Members[len(p.Members)-len(r.drafts):]
	var tasks []task.Task
	for i, d := range r.drafts {
		d.ID = members[i].ID
		d, err := r.complete(d, p, records, team, load)
		if err != nil {
			return nil, r.blame(i, err)
		}
		members[i].Unasked = d.WokenFor != "" && !d.Proposed
		t, err := task.New(d, op, now)
		if err != nil {
			return nil, r.blame(i, err)
		}
		tasks = append(tasks, t)
	}
	return tasks, nil
}

// complete fills in what a draft takes from its plan, from the team and from other tasks.
// If it picks the worker, it adds the task to that worker's load.
func (r *Request) complete(
	d task.Draft,
	p *Plan,
	records Records,
	team roster.Team,
	load roster.Load,
) (task.Draft, error) {
	d.Plan = p.ID
	d.Project = cmp.Or(d.Project, r.spec.Project)
	if !r.alone {
		d.Project = cmp.Or(d.Project, p.Project)
	}
	d, err := team.Admit(r.by, d)
	if err != nil {
		return d, err
	}
	d.After, d.Waits, err = resolveAfter(records, p, d.After, r.lookUpIn(p))
	if err != nil {
		return d, err
	}
	if team.Projects[d.Project].PullRequests {
		if err := p.useBranch(d.Project); err != nil {
			return d, err
		}
		d.Branch = p.Branch
	}
	d.AnyWorker = d.Worker == ""
	if d.AnyWorker {
		d.Worker, err = team.LeastBusy(load)
		if err != nil {
			return d, err
		}
		load[d.Worker]++
	}
	return d, nil
}

// load returns how busy the workers will be with the drafts that name one.
// It reads the ledger only if some draft names none.
func (r *Request) load(records Records) (roster.Load, error) {
	if !slices.ContainsFunc(r.drafts, func(d task.Draft) bool { return d.Worker == "" }) {
		return nil, nil
	}
	inHand, err := records.InHand()
	if err != nil {
		return nil, err
	}
	load := roster.LoadOf(inHand)
	for _, d := range r.drafts {
		load[d.Worker]++
	}
	return load, nil
}
