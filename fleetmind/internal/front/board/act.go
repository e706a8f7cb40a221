package board

import (
	"context"
	"errors"
	"net/http"

	"github.com/clawcrew/clawcrew/core/outbox"
	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/core/text"
)

// act carries out what a form asks for.
func (b *board) act(r *http.Request) (notice, error) {
	if !b.canAct() {
		return notice{}, task.Refuse(task.NotAllowed, "this board only reads; to act, start one from your own terminal")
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
	unknown := text.Line(string(action), 40)
	return notice{}, task.Refuse(task.BadInput, "%q is not something that the board does", unknown)
}

func (b *board) create(ctx context.Context, f form) (notice, error) {
	ownBudget, err := f.budget()
	if err != nil {
		return notice{}, err
	}
	d := task.Draft{
		ID:               f.text("task"),
		Project:          f.text("project"),
		Worker:           f.text("worker"),
		DelegatedBy:      b.Actor.Name,
		Title:            f.text("title"),
		Description:      f.text("description"),
		DefinitionOfDone: f.text("done"),
		After:            f.names("after"),
		MaxTokens:        ownBudget.Tokens,
		MaxCost:          ownBudget.Cost,
	}
	t, created, err := b.ledger.Delegate(ctx, b.Actor, d)
	if errors.Is(err, task.IDTaken) {
		const format = "this form has made task %s already, with other content; to make a second task, press Create again"
		return notice{}, task.Refuse(task.IDTaken, format, d.ID)
	}
	if err != nil {
		return notice{}, err
	}
	b.remember(t)
	return done(t.Made(created)).but(b.ledger.Team.Doubts(&t)).but(b.obstacle(&t)), nil
}

// retry makes a receipt due, after giving its task a Slack thread if one is named.
func (b *board) retry(ctx context.Context, f form) (notice, error) {
	r, err := b.ledger.Receipt(ctx, f.text("receipt"))
	if err != nil {
		return notice{}, err
	}
	if thread := f.text("thread"); thread != "" {
		if _, err := b.ledger.Update(ctx, r.TaskID, task.SetRoute(thread)); err != nil {
			return notice{}, err
		}
	}
	r, err = b.ledger.UpdateReceipt(ctx, r, outbox.Receipt.Revived)
	if err != nil {
		return notice{}, err
	}
	if b.cache != nil {
		b.cache.PutReceipt(r)
	}
	return done("The receipt is due again. The gateway sends it if its terminalEvents service is on."), nil
}

// reread has the cache, if there is one, read the ledger again.
func (b *board) reread(ctx context.Context) (notice, error) {
	if b.cache != nil {
		state := b.cache.Refresh(ctx, true, slowAfter)
		if state.Err != nil {
			return notice{}, state.Err
		}
		if state.Slow {
			return notice{text: "The tasks are being read."}, nil
		}
	}
	return done("The board is up to date."), nil
}
