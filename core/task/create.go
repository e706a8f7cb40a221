package task

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"time"

	"github.com/clawcrew/clawcrew/core/text"
)

// Draft is what a new task is made from.
type Draft struct {
	ID               string
	Project          string
	Worker           string
	DelegatedBy      string
	DefinitionOfDone string
	Title            string
	Description      string
	Lifecycle        Lifecycle // RequiresSignoff when empty
	Tracker          string
	Requestor        string
	Permalink        string
	EnvelopeTS       string
	Context          *DeliveryContext

	// AnyWorker says that Worker was picked for the caller, who named none.
	AnyWorker bool
	After     []string
	// Waits says that some of After have yet to finish.
	Waits     bool
	Paths     []string
	MaxTokens int64
	MaxCost   float64
	Model     string
	NeedsTest bool
	InRepo    bool
	Planner   *Planner
	// Proposed has it wait for a person to start its plan.
	Proposed bool
	Git      *GitWork
	Source   *Source
	Branch   string

	// Plan is the id of the plan that the task joins, and Key its name there.
	Plan, Key string
	// Turn identifies the PM's turn that asks for the task. The tasks of one turn share a plan.
	Turn string
	// WokenFor is the plan that the PM was woken for, if it is in such a turn, where no person has asked for anything.
	WokenFor string
	// Into is a plan that the service adds the task to.
	Into string
}

// IDForKey returns the task id that a caller's key stands for. A key that is
// already an id stands for itself.
func IDForKey(key string) string {
	if idPattern.MatchString(key) {
		return key
	}
	sum := sha256.Sum256([]byte(key))
	return hex.EncodeToString(sum[:4])
}

// New returns the delegated or waiting task that a draft describes, made by operation op.
func New(d Draft, op string, now time.Time) (Task, error) {
	if err := d.check(); err != nil {
		return Task{}, err
	}
	t := Task{Record: Record{
		PK: Key(d.ID), ID: d.ID, Version: "0.2", Project: d.Project,
		DelegatedBy: d.DelegatedBy, Worker: d.Worker, DelegatedAt: At(now),
		Lifecycle:        cmp.Or(d.Lifecycle, RequiresSignoff),
		DefinitionOfDone: d.DefinitionOfDone, Title: d.Title, Description: d.Description,
		Permalink: d.Permalink, EnvelopeTS: d.EnvelopeTS, Context: d.Context, Requestor: d.Requestor,
		S3Key:     fmt.Sprintf("v0/projects/%s/tasks/%s-%s.md", d.Project, now.UTC().Format(time.DateOnly), d.ID),
		ExpiresAt: now.Add(Retention).Unix(),
	}}
	if d.Tracker != "" {
		t.Tracker = &d.Tracker
	}
	t.Plan, t.After, t.Paths, t.MaxTokens = d.Plan, d.After, d.Paths, d.MaxTokens
	t.MaxCost, t.Model, t.NeedsTest = d.MaxCost, d.Model, d.NeedsTest
	t.InRepo, t.DefaultLifecycle, t.Planner = d.InRepo, d.Lifecycle == "", d.Planner
	t.enter(StageQueued)
	if t.Git, t.Source, t.Branch = d.Git, d.Source, d.Branch; d.Proposed {
		t.block(ByStart, "waiting for a person to start its plan", now)
	} else if d.Waits {
		t.wait(now)
	}
	t.revise()
	asked := t
	if d.AnyWorker {
		asked.Worker = ""
	}
	t.Digest = asked.digest()
	t.History = []Entry{{Op: op, At: t.DelegatedAt, Action: Create, By: d.DelegatedBy, Worker: d.Worker}}
	if t.contentSize() > maxContent {
		return Task{}, t.tooLarge()
	}
	return t, nil
}

func (d *Draft) check() error {
	if d.Lifecycle != "" && d.Lifecycle != RequiresSignoff && d.Lifecycle != ShippedIsDone {
		return refuse(
			BadInput,
			"unknown lifecycle %q; use %s or %s",
			text.Head(string(d.Lifecycle), 40),
			RequiresSignoff,
			ShippedIsDone,
		)
	}
	return cmp.Or(
		CheckID(d.ID),
		d.checkPlan(),
		checkName("project", d.Project),
		checkName("worker", d.Worker),
		checkName("delegator", d.DelegatedBy),
		checkGiven("definition of done", d.DefinitionOfDone),
		checkText("definition of done", d.DefinitionOfDone),
		checkText("title", d.Title),
		checkText("description", d.Description),
		checkText("tracker link", d.Tracker),
		checkText("requestor", d.Requestor),
		checkText("thread", d.Permalink),
		checkText("envelope time", d.EnvelopeTS),
	)
}

// digest identifies what was asked for. It leaves out the conversation, so that
// asking again from elsewhere finds the same task.
func (t *Task) digest() string {
	if t.Digest != "" {
		return t.Digest
	}
	content := fmt.Appendf(nil, "%q", []string{
		t.Project, t.Worker, t.DelegatedBy, t.DefinitionOfDone, t.Title, t.Description,
		string(t.Lifecycle), t.TrackerLink(), t.Requestor, t.Permalink,
	})
	if len(t.After) > 0 || len(t.Paths) > 0 || t.MaxTokens > 0 { // Without them, the digest is that of version 1.
		content = fmt.Appendf(content, "%q%q%d", t.After, t.Paths, t.MaxTokens)
	}
	if t.MaxCost > 0 || t.Model != "" || t.NeedsTest {
		content = fmt.Appendf(content, "%g%q%t", t.MaxCost, t.Model, t.NeedsTest)
	}
	sum := sha256.Sum256(content)
	return hex.EncodeToString(sum[:16])
}

// TrackerLink returns the task's tracker link, or "".
func (r *Record) TrackerLink() string {
	if r.Tracker == nil {
		return ""
	}
	return *r.Tracker
}

// CheckSame refuses unless the stored task t was created with the content of other.
func (t *Task) CheckSame(other *Task) error {
	if t.digest() != other.digest() {
		return refuse(IDTaken, "task %s already exists with other content; use another id or key for new work", t.ID)
	}
	return nil
}
