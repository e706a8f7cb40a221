package plan

import (
	"cmp"
	"errors"
	"slices"
	"time"

	"github.com/clawcrew/clawcrew/core/task"
)

// useBranch gives the plan a branch of its own, for a task in a project that has pull requests.
func (p *Plan) useBranch(project string) error {
	if project != p.Project {
		const format = "a plan in project %s is one pull request, so its task cannot be in a plan of project %s; " +
			"make a plan for each"
		return task.Refuse(task.BadInput, format, project, p.Project)
	}
	p.Branch = "fleetmind/" + p.ID
	return nil
}

// Adopt finds a plan, with a branch, for a task that has no branch although its project has pull requests.
// Such a task was made before the project had them, or by another tool. stored is the record that p replaces, if any.
func Adopt(records Records, t *task.Task, now time.Time) (p Plan, stored *Plan, err error) {
	ownID := idPrefix + shortDigest(t.ID)
	stored, err = firstAdopter(records, t.Project, cmp.Or(t.Plan, ownID), ownID)
	if err != nil {
		return Plan{}, nil, err
	}
	if stored != nil {
		p = *stored
	} else {
		r := Request{drafts: []task.Draft{{Project: t.Project, DelegatedBy: t.DelegatedBy, Title: t.Headline(200)}}}
		p = r.blank(ownID, digest(t.ID), now)
		p.Members = []Member{{ID: t.ID, Call: p.Origin}}
		p.ExpiresAt = t.ExpiresAt
	}
	p.Revision++
	if err := p.useBranch(t.Project); err != nil {
		return Plan{}, nil, err
	}
	return p, stored, nil
}

// firstAdopter returns the first of some plans whose branch can take a task of a project, or nil.
func firstAdopter(records Records, project string, ids ...string) (*Plan, error) {
	for _, id := range ids {
		p, err := records.Plan(id)
		if errors.Is(err, NoSuchPlan) {
			continue
		}
		if err != nil {
			return nil, err
		}
		if p.Project == project && !p.PullEnded() {
			return &p, nil
		}
	}
	return nil, nil
}

// Pull is a plan's pull request, and what we have done on it. All of that is safe to do again, so it is noted afterwards.
type Pull struct {
	Number int    `json:"number"`
	URL    string `json:"url"`
	// End is Merged or Abandoned, once it has been merged or closed.
	End     Stage      `json:"end,omitempty"`
	EndedAt task.Stamp `json:"ended_at,omitempty"`
	// Detour is set while its work has been merged into another branch, and has not reached the project's.
	Detour *Detour `json:"detour,omitempty"`
	// Reopenings counts how often it has been opened again after its end.
	Reopenings int `json:"reopenings,omitempty"`
	// Cleared is set after its end, once nothing is left to do on the forge.
	Cleared bool `json:"cleared,omitempty"`
	// Text is a digest of the text that it was last given.
	Text string `json:"text,omitempty"`
	// Reported are the landed tasks whose proof has been posted.
	Reported []string `json:"reported,omitempty"`
	// Told is the last news of it that the chat has had.
	Told string `json:"told,omitempty"`
}

// Detour is the merge of a pull request into another branch than its project's.
type Detour struct {
	Branch string `json:"branch"`
	// Commit is what the merge left on that branch.
	Commit string `json:"commit"`
}

// Issue identifies the issue on a forge that a plan was made for. Its text is the plan's Request.
type Issue struct {
	Number int    `json:"number"`
	URL    string `json:"url"`
}

// IDForIssue returns the id of the plan for one labelling of an issue, which every gateway comes to.
func IDForIssue(project string, number int, labelled time.Time) string {
	return idPrefix + shortDigest(project, number, labelled.Unix())
}

// Lease lets one gateway at a time write to the forge for a plan.
type Lease struct {
	Gateway string     `json:"gateway"`
	Until   task.Stamp `json:"until"`
}

// WatchedBy returns the plan with its lease given to a gateway for a term, unless another gateway has it.
// The holder's own lease is renewed only once half of it has passed, which spares a write at each poll.
func (p Plan) WatchedBy(gateway string, term time.Duration, now time.Time) Plan {
	lease := p.Watcher
	free := lease == nil || lease.Until.Time().Before(now)
	dueForRenewal := !free && lease.Gateway == gateway && lease.Until.Time().Before(now.Add(term/2))
	if free || dueForRenewal {
		p.Watcher = &Lease{Gateway: gateway, Until: task.At(now.Add(term))}
		p.Revision++
	}
	return p.Retained(now)
}

// WithPull returns the plan with a change to what is known of its pull request.
func (p Plan) WithPull(change func(*Pull)) Plan {
	var pull Pull
	if p.Pull != nil {
		pull = *p.Pull
		pull.Reported = slices.Clone(pull.Reported)
	}
	change(&pull)
	p.Pull = &pull
	p.Revision++
	return p
}

// PullEnded reports whether its pull request has been merged or closed, after which its branch takes no more work.
func (p *Plan) PullEnded() bool { return p.Pull != nil && p.Pull.End != "" }

// pullMerged reports whether its pull request has brought its work to the project's branch.
func (p *Plan) pullMerged() bool { return p.Pull != nil && p.Pull.End == Merged && !p.detoured() }

func (p *Plan) detoured() bool { return p.Pull != nil && p.Pull.Detour != nil }

// Dormant reports whether its pull request has ended in a way that need not be the last word:
// it may be reopened, or its work may yet reach the project's branch.
func (p *Plan) Dormant() bool { return p.Pull != nil && p.Pull.Cleared && !p.pullMerged() }

// Rest returns how long a dormant plan is left alone after a look at it.
// That grows with the time since its end, so that old ones cost next to nothing.
func (p *Plan) Rest(now time.Time) time.Duration {
	return min(now.Sub(p.Pull.EndedAt.Time())/10, time.Hour)
}

// Reopened returns the plan as it stands once a person has reopened its pull request, if it was closed.
// That takes back an abandonment too. The tasks that were given up stay so.
func (p Plan) Reopened() Plan {
	if !p.Dormant() || p.Pull.End != Abandoned {
		return p
	}
	p.Abandoned = nil
	return p.WithPull(func(pull *Pull) {
		pull.End = ""
		pull.EndedAt = ""
		pull.Cleared = false
		pull.Reopenings++
	})
}

// Begun reports whether a person has started any of it.
func (v *View) Begun() bool {
	return slices.ContainsFunc(v.Tasks, func(t task.Task) bool { return t.Started() })
}

// Screened returns the plan as an agent that has unconfined tools may read it.
func (v View) Screened() View {
	// The plan that undoes an issue's work has no issue, and repeats its title.
	fromIssue := func(t task.Task) bool { return t.From(task.FromIssue) }
	if v.Issue != nil || slices.ContainsFunc(v.Tasks, fromIssue) {
		v.Title = "A plan for an issue"
		v.Request = task.Withheld
		v.Members = nil // Their keys are a model's words about the issue.
	}
	v.Tasks = slices.Clone(v.Tasks)
	for i := range v.Tasks {
		v.Tasks[i] = v.Tasks[i].Screened()
	}
	return v
}

// Landed returns the tasks that have put a commit on the plan's own branch.
func (v *View) Landed() []task.Task {
	addedNothing := func(t task.Task) bool { return t.Branch == "" || t.Landed() == "" || t.Landing.ByHand() }
	return slices.DeleteFunc(slices.Clone(v.Tasks), addedNothing)
}

// Watched reports whether anything on the forge may still bear on the plan, or the plan on the forge.
func (v *View) Watched() bool {
	if v.Pull != nil {
		return !v.Pull.Cleared
	}
	awaitsItsPull := v.Abandoned == nil && len(v.Landed()) > 0
	return v.Branch != "" && (v.Open() || awaitsItsPull)
}
