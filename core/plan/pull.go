package plan

import (
	"cmp"
	"errors"
	"slices"
	"time"

	"github.com/clawcrew/clawcrew/core/task"
)

// branchFor gives the plan a branch of its own, for a task in a project that has pull requests.
func (p *Plan) branchFor(project string) (string, error) {
	if project != p.Project {
		return "", task.Refuse(
			task.BadInput,
			"a plan in project %s is one pull request, so its task cannot be in a plan of project %s; make a plan for each",
			project,
			p.Project,
		)
	}
	p.Branch = "fleetmind/" + p.ID
	return p.Branch, nil
}

// Adopt returns the plan, with its branch, of a task that has no branch although its project has pull requests: it was made before that was so,
// or by another tool. stored is the record that it replaces, if any.
func Adopt(records Records, t *task.Task, now time.Time) (p Plan, stored *Plan, err error) {
	own := idPrefix + digest(t.ID)[:8]
	for _, id := range []string{cmp.Or(t.Plan, own), own} {
		if p, err = records.Plan(id); err == nil && p.Project == t.Project && !p.PullEnded() {
			stored = new(p)
			break
		} else if err != nil && !errors.Is(err, NoSuchPlan) {
			return p, nil, err
		}
	}
	if stored == nil {
		r := Request{drafts: []task.Draft{{Project: t.Project, DelegatedBy: t.DelegatedBy, Title: t.Headline(200)}}}
		p = r.blank(own, digest(t.ID), now)
		p.Members, p.ExpiresAt = []Member{{ID: t.ID, Call: p.Origin}}, t.ExpiresAt
	}
	p.Revision++
	_, err = p.branchFor(t.Project)
	return p, stored, err
}

// Pull is a plan's pull request, and what we have done on it. All of that is safe to do again, so it is noted afterwards.
type Pull struct {
	Number int    `json:"number"`
	URL    string `json:"url"`
	// End is Merged or Abandoned, once it has been merged or closed. Cleared says that nothing is left to do then.
	End     Stage `json:"end,omitempty"`
	Cleared bool  `json:"cleared,omitempty"`
	// Text is a digest of the text that it was last given.
	Text string `json:"text,omitempty"`
	// Reported are the landed tasks whose proof has been posted, with any reply to a review.
	Reported []string `json:"reported,omitempty"`
	// Told is the last news of it that the chat has had, and Linked says that its issue has its address.
	Told   string `json:"told,omitempty"`
	Linked bool   `json:"linked,omitempty"`
}

// Issue is the one on a forge that a plan was made for. Its text is the plan's Request.
type Issue struct {
	Number int    `json:"number"`
	URL    string `json:"url"`
}

// IDForIssue returns the id of the plan for one labelling of an issue, which every gateway comes to.
func IDForIssue(project string, number int, labelled time.Time) string {
	return idPrefix + digest(project, number, labelled.Unix())[:8]
}

// Lease lets one gateway at a time write to the forge for a plan.
type Lease struct {
	Gateway string     `json:"gateway"`
	Until   task.Stamp `json:"until"`
}

// WatchedBy returns the plan with its lease given to a gateway for a term, unless another has it, or this one has it for long enough.
func (p Plan) WatchedBy(gateway string, term time.Duration, now time.Time) Plan {
	if w := p.Watcher; w == nil || w.Until.Time().Before(now) ||
		w.Gateway == gateway && w.Until.Time().Before(now.Add(term/2)) {
		p.Watcher = &Lease{gateway, task.At(now.Add(term))}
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

// Begun reports whether a person has started any of it.
func (v *View) Begun() bool {
	return slices.ContainsFunc(v.Tasks, func(t task.Task) bool { return t.Started() })
}

// Screened returns the plan as an agent that has unconfined tools may read it.
func (v View) Screened() View {
	if v.Tasks = slices.Clone(v.Tasks); v.Issue != nil {
		v.Title, v.Request, v.Members = "A plan for an issue", task.Withheld, nil
	}
	for i := range v.Tasks {
		v.Tasks[i] = v.Tasks[i].Screened()
	}
	return v
}

// Landed returns the tasks that have put a commit on the plan's own branch.
func (v *View) Landed() []task.Task {
	return slices.DeleteFunc(
		slices.Clone(v.Tasks),
		func(t task.Task) bool { return t.Branch == "" || t.Landed() == "" || t.Landing.ByHand() },
	)
}

// Watched reports whether anything on the forge may still bear on the plan, or the plan on the forge.
func (v *View) Watched() bool {
	if v.Pull != nil {
		return !v.Pull.Cleared
	}
	return v.Branch != "" && (v.Open() || v.Abandoned == nil && len(v.Landed()) > 0)
}
