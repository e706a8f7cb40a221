package board

import (
	"context"
	"errors"

	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/fleetmind/internal/front/command"
)

// offer is the form of a command that can be given on this page.
type offer struct {
	command.Form
	Action string
	Note   task.Note
	// Field is the name of the hidden field that holds the ID of the task or the plan.
	Field, ID string
	// Version is the DecisionVersion of the task or the plan.
	Version string
}

// subjectFields has the name of the form's field for each kind of subject.
var subjectFields = map[command.Subject]string{command.Task: "task", command.Plan: "plan"}

func (b *board) env() *command.Env {
	return &command.Env{Ledger: b.ledger, Dir: b.Dir, PerDay: b.PerDay}
}

// offers returns the forms of the commands about one subject. The caller sets the Task or the Plan of shown.
func (b *board) offers(subject command.Subject, id string, shown command.Page) (offers []offer) {
	if !b.canAct() {
		return nil
	}
	shown.Env = b.env()
	shown.By = b.Actor
	for _, c := range command.All() {
		if c.Subject != subject || c.Board == nil || c.Board.Offer == nil {
			continue
		}
		form := c.Board.Offer(shown)
		if form == nil {
			continue
		}
		o := offer{Form: *form, Action: c.Board.Action, Note: c.Note, Field: subjectFields[subject], ID: id}
		switch subject {
		case command.Task:
			o.Version = shown.Task.DecisionVersion()
		case command.Plan:
			o.Version = shown.Plan.DecisionVersion()
		}
		offers = append(offers, o)
	}
	return offers
}

// commandFor returns the command that a form asks for, or nil. A plan's command needs the form to name a plan.
func commandFor(f form) (found *command.Command) {
	for _, c := range command.All() {
		switch {
		case c.Board == nil || c.Board.Action != f.text("do"):
		case c.Subject != command.Plan:
			found = c
		case f.text("plan") != "":
			return c
		}
	}
	return found
}

// run gives a command, and words what came of it.
func (b *board) run(ctx context.Context, c *command.Command, f form) (notice, error) {
	request, err := b.requestFor(c, f)
	if err != nil {
		return notice{}, err
	}
	result, err := c.Run(ctx, b.env(), request)
	if err != nil {
		return notice{}, b.explainCommand(ctx, c, request.ID, err)
	}
	b.remember(result.Changed...)
	n := done(result.Text)
	switch {
	case result.Warning:
		n.tone = toneWarning
	case c.Subject == command.Gateway:
		n.tone = toneNeutral
	}
	if len(result.Reverts) > 0 {
		progress := b.landingOf(result.Reverts...)
		n.task = progress.task
		n.follow = progress.follow
	}
	return n.but(b.firstObstacle(result.GoingOn)), nil
}

func (b *board) requestFor(c *command.Command, f form) (r command.Request, err error) {
	r = command.Request{By: b.Actor, Via: command.Board, Note: f.text("note")}
	if field, named := subjectFields[c.Subject]; named {
		shown := "version"
		if c.OfProposal {
			shown = "proposal"
		}
		r.ID = f.text(field)
		r.Version, err = f.version(shown)
	}
	if err == nil && c.TakesBudget {
		r.Budget, err = f.budget()
	}
	return r, err
}

// explainCommand brings the cache up to date if a command's task or plan has changed, and words the refusal.
func (b *board) explainCommand(ctx context.Context, c *command.Command, id string, refusal error) error {
	if !errors.Is(refusal, task.WorkChanged) {
		return refusal
	}
	if c.Subject == command.Task {
		return b.explain(ctx, id, task.Action(c.Board.Action), refusal)
	}
	changed, _ := b.ledger.Plan(ctx, id) // Failing that, the cache has it after its next read.
	b.remember(changed.Tasks...)
	return refusal
}

func (b *board) firstObstacle(tasks []task.Task) string {
	for i := range tasks {
		if obstacle := b.obstacle(&tasks[i]); obstacle != "" {
			return obstacle
		}
	}
	return ""
}
