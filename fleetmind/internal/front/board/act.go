package board

import (
	"cmp"
	"context"
	"crypto/subtle"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"unicode"

	"github.com/clawcrew/clawcrew/core/task"
)

// maxForm holds a task's longest texts, percent-encoded.
const maxForm = 1 << 20

// form gives a field of what the browser sent.
type form func(name string) string

// serveAction answers with a sentence for the person, whether it is done or refused.
func (b *board) serveAction(w http.ResponseWriter, r *http.Request) {
	said, err := b.act(w, r)
	w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	if err != nil {
		said = err.Error()
		w.WriteHeader(statusOf(err))
	}
	fmt.Fprintln(w, strings.TrimSpace(said))
}

func (b *board) act(w http.ResponseWriter, r *http.Request) (string, error) {
	// The secret comes in a header. A cookie would also go to every other port of this machine.
	if b.Secret == "" || subtle.ConstantTimeCompare([]byte(r.Header.Get("Authorization")), []byte("Bearer "+b.Secret)) != 1 {
		return "", task.Refuse(task.NotAllowed, "to act here, open the link that `openclaw fleetmind board` printed when it last started")
	}
	r.Body = http.MaxBytesReader(w, r.Body, maxForm)
	if err := r.ParseForm(); err != nil {
		if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
			return "", task.Refuse(task.TooLarge, "the form is over the limit of 1 MiB; shorten it")
		}
		return "", task.Refuse(task.BadInput, "the form cannot be read: %v", err)
	}
	field := func(name string) string {
		return strings.TrimSpace(strings.ReplaceAll(r.PostForm.Get(name), "\r\n", "\n"))
	}
	ctx, action := r.Context(), task.Action(field("do"))
	if command := task.CommandFor(action); command != nil && command.Label != "" {
		return b.move(ctx, command, field)
	}
	switch action {
	case task.Create:
		return b.create(ctx, field)
	case task.Pause, "resume":
		return b.Dir.SetPaused(b.Actor, action == task.Pause)
	case "raise":
		return b.raise(ctx, field)
	case "retry":
		return b.retry(ctx, field)
	case "reread":
		return b.reread(ctx)
	default:
		return "", task.Refuse(task.BadInput, "%q is not something that the board does", task.Line(string(action), 40))
	}
}

func (b *board) move(ctx context.Context, command *task.Command, field form) (said string, err error) {
	m := task.Move{Action: command.Action, Note: field("note"), To: field("worker"), ShipID: field("ship")}
	if m.Budget, err = parseBudget(field); err != nil {
		return "", err
	}
	if m.ShipID == "" && command.OfShip {
		return "", task.Refuse(task.BadInput, "a %s must name the ship that was on screen; load the page again", m.Action)
	}
	t, err := b.ledger.Do(ctx, b.Actor, field("task"), m)
	if errors.Is(err, task.WorkChanged) {
		return "", task.Refuse(task.WorkChanged, "task %s has changed since you opened it, so nothing was done; look at it again", field("task"))
	} else if err != nil {
		return "", err
	}
	b.remember(t)
	if m.Action == task.Rework {
		return fmt.Sprintf("Task %s is back with %s.", t.ID, t.Worker), nil
	}
	return b.ledger.Reply(&t, m), nil
}

func (b *board) create(ctx context.Context, field form) (said string, err error) {
	d := task.Draft{
		ID: field("task"), Project: field("project"), Worker: field("worker"), DelegatedBy: b.Actor.Name,
		Title: field("title"), Description: field("description"), DefinitionOfDone: field("done"),
		After: strings.FieldsFunc(field("after"), func(r rune) bool { return r == ',' || unicode.IsSpace(r) }),
	}
	budget, err := parseBudget(field)
	if err != nil {
		return "", err
	}
	d.MaxTokens, d.MaxCost = budget.Tokens, budget.Cost
	t, created, err := b.ledger.Delegate(ctx, b.Actor, d)
	if err != nil {
		return "", err
	}
	b.remember(t)
	return t.Made(created) + " " + b.ledger.Team.Doubts(&t), nil
}

func parseBudget(field form) (b task.Budget, err error) {
	if b.Tokens, err = strconv.ParseInt(cmp.Or(field("tokens"), "0"), 10, 64); err != nil || field("tokens") != "" && b.Tokens <= 0 {
		return b, task.Refuse(task.BadInput, "a budget is a whole number of tokens above 0")
	}
	if b.Cost, err = strconv.ParseFloat(cmp.Or(field("cost"), "0"), 64); err != nil || field("cost") != "" && b.Cost <= 0 {
		return b, task.Refuse(task.BadInput, "a budget in money is an amount of dollars above 0, such as 2.50")
	}
	return b, nil
}

func (b *board) raise(ctx context.Context, field form) (string, error) {
	budget, err := parseBudget(field)
	if err != nil {
		return "", err
	}
	v, err := b.ledger.RaisePlan(ctx, b.Actor, field("plan"), budget)
	for _, t := range v.Tasks {
		b.remember(t)
	}
	return "The plan's budget is now " + v.Budget.String() + ".", err
}

// retry makes a receipt due, after giving its task a Slack thread if one is named.
func (b *board) retry(ctx context.Context, field form) (string, error) {
	r, err := b.ledger.Receipt(ctx, field("receipt"))
	if thread := field("thread"); err == nil && thread != "" {
		_, err = b.ledger.Update(ctx, r.TaskID, task.SetRoute(thread))
	}
	if err == nil {
		r, err = b.ledger.UpdateReceipt(ctx, r, task.Receipt.Revived)
	}
	if err == nil && b.cache != nil {
		b.cache.PutReceipt(r)
	}
	return "The receipt is due again. The gateway sends it if its terminalEvents service is on.", err
}

func (b *board) reread(ctx context.Context) (string, error) {
	if b.cache != nil {
		if state := b.cache.Refresh(ctx, true, slowAfter); state.Slow || state.Err != nil {
			return "The tasks are being read.", state.Err
		}
	}
	return "The board is up to date.", nil
}
