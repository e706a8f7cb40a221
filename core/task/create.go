package task

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"time"

	"github.com/clawcrew/clawcrew/core/budget"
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

// New returns the delegated or waiting task that a draft describes, made by operation op.
func New(d Draft, op string, now time.Time) (Task, error) {
	if err := d.check(); err != nil {
		return Task{}, err
	}
	t := Task{
		Record:           d.record(now),
		Plan:             d.Plan,
		After:            d.After,
		Planner:          d.Planner,
		MaxTokens:        d.MaxTokens,
		MaxCost:          d.MaxCost,
		Model:            d.Model,
		DefaultLifecycle: d.Lifecycle == "",
		RepoWork: RepoWork{
			InRepo:    d.InRepo,
			Branch:    d.Branch,
			Paths:     d.Paths,
			NeedsTest: d.NeedsTest,
			Source:    d.Source,
			Git:       d.Git,
		},
	}
	switch {
	case d.Proposed:
		t.block(ByStart, "waiting for a person to start its plan", now)
	case d.Waits:
		t.wait(now)
	default:
		t.enter(StageQueued)
	}
	t.revise()

	asked := t
	if d.AnyWorker { // A repeat of the request may be given another worker.
		asked.Worker = ""
	}
	t.Digest = asked.digest()
	t.History = []Entry{{Op: op, At: t.DelegatedAt, Action: Create, By: d.DelegatedBy, Worker: d.Worker}}
	if t.contentSize() > maxContent {
		return Task{}, t.tooLarge()
	}
	return t, nil
}

// record returns the part of a new task that FleetMind's tools read.
func (d *Draft) record(now time.Time) Record {
	day := now.UTC().Format(time.DateOnly)
	r := Record{
		PK:               Key(d.ID),
		ID:               d.ID,
		Version:          "0.2",
		Project:          d.Project,
		DelegatedBy:      d.DelegatedBy,
		Worker:           d.Worker,
		DelegatedAt:      At(now),
		Lifecycle:        cmp.Or(d.Lifecycle, RequiresSignoff),
		DefinitionOfDone: d.DefinitionOfDone,
		Title:            d.Title,
		Description:      d.Description,
		Permalink:        d.Permalink,
		EnvelopeTS:       d.EnvelopeTS,
		Context:          d.Context,
		Requestor:        d.Requestor,
		S3Key:            fmt.Sprintf("v0/projects/%s/tasks/%s-%s.md", d.Project, day, d.ID),
		ExpiresAt:        now.Add(Retention).Unix(),
	}
	if d.Tracker != "" {
		r.Tracker = new(d.Tracker)
	}
	return r
}

// check refuses a draft for the first thing that is wrong with it.
func (d *Draft) check() error {
	if d.Lifecycle != "" && d.Lifecycle != RequiresSignoff && d.Lifecycle != ShippedIsDone {
		given := text.Head(string(d.Lifecycle), 40)
		return refuse(BadInput, "unknown lifecycle %q; use %s or %s", given, RequiresSignoff, ShippedIsDone)
	}
	if err := CheckID(d.ID); err != nil {
		return err
	}
	if err := d.checkTerms(); err != nil {
		return err
	}
	for _, field := range []struct {
		name, value string
		check       func(name, value string) error
	}{
		{name: "project", value: d.Project, check: checkName},
		{name: "worker", value: d.Worker, check: checkName},
		{name: "delegator", value: d.DelegatedBy, check: checkName},
		{name: "definition of done", value: d.DefinitionOfDone, check: checkGiven},
		{name: "definition of done", value: d.DefinitionOfDone, check: checkText},
		{name: "title", value: d.Title, check: checkText},
		{name: "description", value: d.Description, check: checkText},
		{name: "tracker link", value: d.Tracker, check: checkText},
		{name: "requestor", value: d.Requestor, check: checkText},
		{name: "thread", value: d.Permalink, check: checkText},
		{name: "envelope time", value: d.EnvelopeTS, check: checkText},
	} {
		if err := field.check(field.name, field.value); err != nil {
			return err
		}
	}
	return nil
}

const (
	// MaxAfter is how many tasks one may wait for.
	MaxAfter = 50
	maxPaths = 100
)

// checkTerms checks what the draft says of its budget, its model, the tasks that it waits for and its paths.
func (d *Draft) checkTerms() error {
	switch {
	case len(d.After) > MaxAfter:
		return refuse(TooLarge, "after names %d tasks, and the limit is %d", len(d.After), MaxAfter)
	case len(d.Paths) > maxPaths:
		return refuse(TooLarge, "paths has %d globs, and the limit is %d", len(d.Paths), maxPaths)
	case slices.Contains(d.After, d.ID):
		return refuse(BadInput, "task %s cannot wait for itself", d.ID)
	}
	if err := CheckBudget(budget.Budget{Tokens: d.MaxTokens, Cost: d.MaxCost}); err != nil {
		return err
	}
	if d.Model != "" {
		if err := checkName("model", d.Model); err != nil {
			return err
		}
	}
	for _, id := range d.After {
		if err := CheckID(id); err != nil {
			return err
		}
	}
	for _, glob := range d.Paths {
		if err := checkName("path", glob); err != nil {
			return err
		}
	}
	return nil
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
	// Terms that later formats added count only when they are set, so that an older task keeps its digest.
	if len(t.After) > 0 || len(t.Paths) > 0 || t.MaxTokens > 0 {
		content = fmt.Appendf(content, "%q%q%d", t.After, t.Paths, t.MaxTokens)
	}
	if t.MaxCost > 0 || t.Model != "" || t.NeedsTest {
		content = fmt.Appendf(content, "%g%q%t", t.MaxCost, t.Model, t.NeedsTest)
	}
	sum := sha256.Sum256(content)
	return hex.EncodeToString(sum[:16])
}

// CheckSame refuses unless the stored task t was created with the content of other.
func (t *Task) CheckSame(other *Task) error {
	if t.digest() != other.digest() {
		return refuse(IDTaken, "task %s already exists with other content; use another id or key for new work", t.ID)
	}
	return nil
}
