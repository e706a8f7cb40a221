package board

import (
	"context"
	"crypto/subtle"
	"errors"
	"fmt"
	"net/http"

	"github.com/clawcrew/clawcrew/fleetmind/internal/front/command"

	"github.com/clawcrew/clawcrew/core/outbox"
	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/core/text"
)

// access refuses a request that lacks the secret. That comes in a header, since a cookie would also go to every other port of this machine.
func (b *board) access(r *http.Request) (notice, error) {
	if b.Secret == "" ||
		subtle.ConstantTimeCompare([]byte(r.Header.Get("Authorization")), []byte("Bearer "+b.Secret)) != 1 {
		return notice{}, task.Refuse(
			task.NotAllowed,
			"to act here, open the link that `openclaw fleetmind board` printed when it last started",
		)
	}
	return done("You may act here."), nil
}

func (b *board) act(r *http.Request) (notice, error) {
	if _, err := b.access(r); err != nil {
		return notice{}, err
	}
	if err := r.ParseForm(); err != nil {
		if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
			return notice{}, task.Refuse(task.TooLarge, "the form is over the limit of 1 MiB; shorten it")
		}
		return notice{}, task.Refuse(task.BadInput, "the form cannot be read: %v", err)
	}
	f := form(r.PostForm)
	ctx := r.Context()
	if c := commandFor(f); c != nil {
		return b.run(ctx, c, f)
	}
	action := task.Action(f.text("do"))
	if move := task.CommandFor(action); move != nil && move.Label != "" {
		return b.move(ctx, move, f)
	}
	switch action {
	case task.Create:
		return b.create(ctx, f)
	case "retry":
		return b.retry(ctx, f)
	case "reread":
		return b.reread(ctx)
	}
	return notice{}, task.Refuse(
		task.BadInput,
		"%q is not something that the board does",
		text.Line(string(action), 40),
	)
}

func (b *board) move(ctx context.Context, command *task.Command, f form) (_ notice, err error) {
	id := f.text("task")
	m := task.Move{
		Action:     command.Action,
		Note:       f.text("note"),
		To:         f.text("worker"),
		ShipID:     f.text("ship"),
		QuestionID: f.text("question"),
	}
	if command.Edit {
		m.Edit = f.edit()
	}
	switch m.Budget, err = f.budget(); {
	case err != nil:
		return notice{}, err
	case m.ShipID == "" && command.OfShip:
		return notice{}, task.Refuse(
			task.BadInput,
			"a %s must name the ship that was on screen; load the page again",
			m.Action,
		)
	case m.QuestionID == "" && m.Action == task.Answer:
		return notice{}, task.Refuse(
			task.BadInput,
			"an answer must name the question that was on screen; load the page again",
		)
	}
	t, err := b.ledger.Do(ctx, b.Actor, id, m)
	if err != nil {
		return notice{}, b.explain(ctx, id, m, err)
	}
	b.remember(t)
	switch {
	case m.Action == task.Signoff && t.InRepo:
		return b.landingOf(&t), nil
	case m.Action == task.Rework:
		return done(fmt.Sprintf("Task %s is back with %s.", t.ID, t.Worker)).but(b.obstacle(&t)), nil
	case m.To != "":
		return done(t.Reply(m)).but(b.ledger.Team.WorkerDoubt(m.To)).but(b.obstacle(&t)), nil
	}
	return done(t.Reply(m)).but(b.obstacle(&t)), nil
}

// explain rewords the refusals that speak of the chat or the command line.
func (b *board) explain(ctx context.Context, id string, m task.Move, refusal error) error {
	t, err := b.ledger.Get(ctx, id)
	if err != nil {
		return refusal
	}
	switch b.remember(t); {
	case errors.Is(refusal, task.WorkChanged) && m.Action == task.Answer:
		return task.Refuse(
			task.WorkChanged,
			"what task %s asks has changed, so your answer was not sent; look at it again",
			id,
		)
	case errors.Is(refusal, task.WorkChanged):
		return task.Refuse(
			task.WorkChanged,
			"task %s has changed since you opened it, so nothing was done; look at it again",
			id,
		)
	case errors.Is(refusal, task.BadInput) && m.Action == task.Answer && t.BlockCause() == task.ByBudget:
		return command.BudgetTooLow("task "+id, t.Used())
	}
	return refusal
}

func (b *board) create(ctx context.Context, f form) (notice, error) {
	budget, err := f.budget()
	if err != nil {
		return notice{}, err
	}
	t, created, err := b.ledger.Delegate(ctx, b.Actor, task.Draft{
		ID: f.text("task"), Project: f.text("project"), Worker: f.text("worker"), DelegatedBy: b.Actor.Name,
		Title: f.text("title"), Description: f.text("description"), DefinitionOfDone: f.text("done"),
		After: f.names("after"), MaxTokens: budget.Tokens, MaxCost: budget.Cost,
	})
	if errors.Is(err, task.IDTaken) {
		return notice{}, task.Refuse(
			task.IDTaken,
			"this form has made task %s already, with other content; to make a second task, press Create again",
			f.text("task"),
		)
	} else if err != nil {
		return notice{}, err
	}
	b.remember(t)
	return done(t.Made(created)).but(b.ledger.Team.Doubts(&t)).but(b.obstacle(&t)), nil
}

// retry makes a receipt due, after giving its task a Slack thread if one is named.
func (b *board) retry(ctx context.Context, f form) (notice, error) {
	r, err := b.ledger.Receipt(ctx, f.text("receipt"))
	if thread := f.text("thread"); err == nil && thread != "" {
		_, err = b.ledger.Update(ctx, r.TaskID, task.SetRoute(thread))
	}
	if err == nil {
		r, err = b.ledger.UpdateReceipt(ctx, r, outbox.Receipt.Revived)
	}
	if err == nil && b.cache != nil {
		b.cache.PutReceipt(r)
	}
	return done("The receipt is due again. The gateway sends it if its terminalEvents service is on."), err
}

func (b *board) reread(ctx context.Context) (notice, error) {
	if b.cache != nil {
		if state := b.cache.Refresh(ctx, true, slowAfter); state.Slow || state.Err != nil {
			return notice{text: "The tasks are being read."}, state.Err
		}
	}
	return done("The board is up to date."), nil
}
