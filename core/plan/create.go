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

// Records is how the rules look at a ledger.
type Records struct {
	// Plan and Task refuse an unknown id with NoSuchPlan and task.NoSuchTask.
	Plan func(id string) (Plan, error)
	Task func(id string) (task.Task, error)
	// InHand returns the tasks that are delegated, accepted or blocked.
	InHand func() ([]task.Task, error)
}

// Creation is what comes of a Request.
type Creation struct {
	Plan Plan
	// Tasks are those that were asked for, in the order of the request.
	Tasks []task.Task
	// Stored says that the ledger has them already. If not, they are to be added, and Plan is to replace Old.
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

// maxCreation keeps the tasks of one request within the 4 MB of a DynamoDB transaction, with their plan.
const maxCreation = 3 << 20

// Create decides what operation op must write to meet a request. While the ledger stays as it is,
// it gives the same ids each time, so two processes cannot both write the tasks of one call.
func (r Request) Create(records Records, team roster.Team, op string, now time.Time) (c Creation, err error) {
	if err := r.check(); err != nil {
		return c, err
	}
	if c.Plan, c.Old, err = r.target(records, team, op, now); err != nil {
		return Creation{}, err
	}
	if most := team.Projects[c.Plan.Project].MaxPlanCost; most > 0 && r.spec.MaxCost > most && !r.by.Person() {
		return Creation{}, task.Refuse(
			task.NotAllowed,
			"project %s allows a plan %s, and only a person can give one more; leave maxCost out",
			c.Plan.Project,
			budget.Budget{Cost: most},
		)
	}
	call := r.call(op)
	if c.Stored = c.Plan.has(call); c.Stored {
		asked := slices.DeleteFunc(slices.Clone(c.Plan.Members), func(m Member) bool { return m.Call != call })
		v, err := Plan{ID: c.Plan.ID, Members: asked}.View(records)
		c.Tasks = v.Tasks
		return c, err
	}
	if err := r.enrol(&c.Plan, records, call); err != nil {
		return Creation{}, err
	}
	if c.Tasks, err = r.tasks(&c.Plan, records, team, op, now); err != nil {
		return Creation{}, err
	}
	if id := r.drafts[0].ID; id != "" {
		if stored, err := records.Task(id); err == nil {
			return Creation{Tasks: []task.Task{stored}, Stored: true}, stored.CheckSame(&c.Tasks[0])
		} else if !errors.Is(err, task.NoSuchTask) {
			return Creation{}, err
		}
	}
	if size := len(text.JSON(c.Tasks, "")); size > maxCreation {
		return Creation{}, task.Refuse(
			task.TooLarge,
			"the tasks take %s, and one call may add 3 MiB; shorten them, or add some later with planId",
			text.Count(size, "byte"),
		)
	}
	c.Plan.Revision++
	c.Plan.ExpiresAt = c.Tasks[0].ExpiresAt
	return c, c.Plan.CheckSize()
}

// enrol adds a member to the plan for each draft.
func (r *Request) enrol(p *Plan, records Records, call string) (err error) {
	if len(p.Members)+len(r.drafts) > MaxTasks {
		return task.Refuse(
			task.TooLarge,
			"%s has %s, and a plan holds %d; leave planId out to make another",
			p.ID,
			text.Count(len(p.Members), "task"),
			MaxTasks,
		)
	}
	p.Members = slices.Clone(p.Members)
	for _, d := range r.drafts {
		if id, taken := p.idOf(d.Key); taken && !r.alone {
			return task.Refuse(
				task.IDTaken,
				"the key %q is that of task %s in %s; use another for new work",
				text.Line(d.Key, 100),
				id,
				p.ID,
			)
		}
		if d.ID == "" {
			if d.ID, err = p.freeID(records); err != nil {
				return err
			}
		}
		p.Members = append(p.Members, Member{ID: d.ID, Key: d.Key, Call: call})
	}
	return nil
}

func (p *Plan) idOf(key string) (id string, found bool) {
	if i := slices.IndexFunc(p.Members, func(m Member) bool { return key != "" && m.Key == key }); i >= 0 {
		return p.Members[i].ID, true
	}
	return "", false
}

func (p *Plan) holds(id string) bool {
	return slices.ContainsFunc(p.Members, func(m Member) bool { return m.ID == id })
}

// freeID returns the id of the plan's next task. It steps over those of other plans' tasks. If this plan's own
// task has it, another process is ahead of us: our write must then clash with that one's, and not double it.
func (p *Plan) freeID(records Records) (string, error) {
	for n := 0; ; n++ {
		id := digest(p.ID, len(p.Members), n)[:8]
		if p.holds(id) {
			continue
		}
		switch t, err := records.Task(id); {
		case errors.Is(err, task.NoSuchTask) || err == nil && t.Plan == p.ID:
			return id, nil
		case err != nil:
			return "", err
		}
	}
}

// tasks makes the task of each draft. They are the plan's last members.
func (r *Request) tasks(
	p *Plan,
	records Records,
	team roster.Team,
	op string,
	now time.Time,
) (tasks []task.Task, err error) {
	load, err := r.load(records)
	if err != nil {
		return nil, err
	}
	for i, d := range r.drafts {
		member := &p.Members[len(p.Members)-len(r.drafts)+i]
		d.ID, d.Plan, d.Project = member.ID, p.ID, cmp.Or(d.Project, r.spec.Project)
		if !r.alone {
			d.Project = cmp.Or(d.Project, p.Project)
		}
		if d, err = team.Admit(r.by, d); err == nil {
			d.After, d.Waits, err = r.awaited(p, records, d.After)
		}
		if err == nil && team.Projects[d.Project].PullRequests {
			d.Branch, err = p.branchFor(d.Project)
		}
		member.Unasked = d.WokenFor != "" && !d.Proposed
		if d.AnyWorker = d.Worker == ""; d.AnyWorker && err == nil {
			d.Worker, err = team.LeastBusy(load)
			load[d.Worker]++
		}
		var t task.Task
		if err == nil {
			t, err = task.New(d, op, now)
		}
		if err != nil {
			return nil, r.blame(i, err)
		}
		tasks = append(tasks, t)
	}
	return tasks, nil
}

// load is how busy the workers will be with the drafts that name one. It reads the ledger only if some draft names none.
func (r *Request) load(records Records) (roster.Load, error) {
	if !slices.ContainsFunc(r.drafts, func(d task.Draft) bool { return d.Worker == "" }) {
		return nil, nil
	}
	inHand, err := records.InHand()
	load := roster.LoadOf(inHand)
	for _, d := range r.drafts {
		load[d.Worker]++
	}
	return load, err
}

// awaited turns the names in an after into ids, and says whether any of those tasks has yet to finish.
func (r *Request) awaited(p *Plan, records Records, names []string) (ids []string, waits bool, err error) {
	for _, name := range names {
		id, finished, err := r.resolve(p, records, name)
		if err != nil {
			return nil, false, err
		} else if !slices.Contains(ids, id) {
			ids, waits = append(ids, id), waits || !finished
		}
	}
	return ids, waits, nil
}

func (r *Request) resolve(p *Plan, records Records, name string) (id string, finished bool, err error) {
	id, isKey := p.idOf(name)
	unknown := task.Refuse(
		task.NoSuchTask,
		"after names %q, which is no key in this plan and no task's id; name a task of another plan by its id",
		text.Line(name, 100),
	)
	switch {
	case r.alone:
		id = task.IDForKey(name)
		unknown = task.Refuse(
			task.NoSuchTask,
			"after names %q, which is the id or key of no task; create that one first. A plan's task is named by its id",
			text.Line(name, 100),
		)
	case r.place(name) >= 0:
		return id, false, nil
	case !isKey && (task.CheckID(name) != nil || r.issue != nil && !p.holds(name)):
		return "", false, unknown
	case !isKey:
		id = name
	}
	if _, err := records.Task(id); errors.Is(err, task.NoSuchTask) {
		return "", false, unknown
	}
	finished, err = ready(records, p.ID, id)
	return id, finished, err
}
