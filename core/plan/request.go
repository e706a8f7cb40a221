package plan

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/clawcrew/clawcrew/core/budget"
	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/core/text"
)

// Request asks for tasks, which all join one plan or are all refused.
type Request struct {
	by   task.Actor
	spec Spec
	// drafts still have names in After, which are keys or ids.
	drafts []task.Draft
	// alone marks a task that is asked for by itself. Its key is the whole ledger's, where a plan's keys are the plan's.
	alone bool
	// issue is set if the plan is for an issue on a forge.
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
	// Comments are those that its planner reads, oldest first.
	Comments []IssueComment `json:"comments,omitempty"`
	Label
}

// IssueComment is a comment on an issue.
type IssueComment struct {
	// By is empty for a bot, or an account that is gone.
	By   string `json:"by,omitempty"`
	Body string `json:"body"`
	// ByWriter says that only people with write access have written or edited it.
	ByWriter bool `json:"by_writer,omitempty"`
}

// Text returns the issue as its plan's request has it.
func (a *Asked) Text() string {
	whole := strings.TrimSpace(a.Title + "\n\n" + a.Body)
	return text.Head(strings.ToValidUTF8(whole, "\uFFFD"), maxRequest/2)
}

// ForIssue asks for the one plan of an issue, or for more tasks in it until it is started. Whatever
// the spec says, they are in the issue's project, build on no other plan, and wait for Start,
// which the issue's label may then press.
func ForIssue(by task.Actor, a Asked, s Spec, from task.Draft) Request {
	from.Proposed = true
	from.Source = &task.Source{Kind: task.FromIssue}
	from.WokenFor = ""
	s.Project = a.Project
	s.Request = a.Text()
	s.Title = cmp.Or(s.Title, text.Line(a.Title, 200))
	s.Tasks = slices.Clone(s.Tasks)
	for i := range s.Tasks {
		s.Tasks[i].Project = ""
		s.Tasks[i].Tracker = ""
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
	if !r.alone {
		if err := r.spec.CheckLength(); err != nil {
			return err
		}
	}
	for i := range r.drafts {
		if err := r.checkDraft(i); err != nil {
			return err
		}
	}
	if err := checkText("plan's title", r.spec.Title, maxTitle); err != nil {
		return err
	}
	if err := checkText("request", r.spec.Request, maxRequest); err != nil {
		return err
	}
	if err := task.CheckBudget(budget.Budget{Cost: r.spec.MaxCost}); err != nil {
		return err
	}
	return r.checkOrder()
}

func (r *Request) checkDraft(i int) error {
	d := &r.drafts[i]
	if first := r.draftWithKey(d.Key); first >= 0 && first < i {
		const format = "tasks %d and %d both have the key %q; give each its own"
		return task.Refuse(task.BadInput, format, first+1, i+1, text.Line(d.Key, 100))
	}
	if err := checkAfterLength(d.After); err != nil {
		return r.blame(i, err)
	}
	if err := checkText("key", d.Key, maxKey); err != nil {
		return r.blame(i, err)
	}
	return nil
}

// draftWithKey returns the index of the first draft that has a key, or -1.
func (r *Request) draftWithKey(key string) int {
	return slices.IndexFunc(r.drafts, func(d task.Draft) bool { return key != "" && d.Key == key })
}

func (r *Request) checkOrder() error {
	after := make([][]int, len(r.drafts))
	for i, d := range r.drafts {
		for _, name := range d.After {
			if awaited := r.draftWithKey(name); awaited >= 0 {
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
	const format = "after makes a circle, in which no task could start: %s; take one of these out of after"
	return task.Refuse(task.BadInput, format, strings.Join(keys, " waits for "))
}

// blame says which task of a plan a refusal is about.
func (r *Request) blame(i int, err error) error {
	_, refused := errors.AsType[*task.Refusal](err)
	if r.alone || !refused {
		return err
	}
	if key := r.drafts[i].Key; key != "" {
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
