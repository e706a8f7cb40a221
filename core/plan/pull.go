package plan

import (
	"slices"
	"time"

	"github.com/clawcrew/clawcrew/core/task"
)

// BranchOf returns the name of a plan's own branch.
func BranchOf(id string) string { return "fleetmind/" + id }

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
	if w := p.Watcher; w == nil || w.Until.Time().Before(now) || w.Gateway == gateway && w.Until.Time().Before(now.Add(term/2)) {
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

// Landed returns the tasks that have put a commit on the plan's own branch.
func (v *View) Landed() []task.Task {
	return slices.DeleteFunc(slices.Clone(v.Tasks), func(t task.Task) bool { return t.Branch == "" || t.Landed() == "" || t.Landing.ByHand() })
}

// Watched reports whether anything on the forge may still bear on the plan, or the plan on the forge.
func (v *View) Watched() bool {
	if v.Pull != nil {
		return !v.Pull.Cleared
	}
	return v.Branch != "" && (v.Open() || v.Abandoned == nil && len(v.Landed()) > 0)
}
