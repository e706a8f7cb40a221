package chat

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/clawcrew/clawcrew/core/chat"
	"github.com/clawcrew/clawcrew/core/notice"
	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/core/text"
	"github.com/clawcrew/clawcrew/fleetmind/internal/ledger"
	"github.com/clawcrew/clawcrew/fleetmind/internal/ledger/inbox"
)

// Reasons asks a person why they have pressed Send back, and takes their next message as the reason. Until then, the
// question is stored as a wait. Reasons sees each button and command first, and passes the others on to Commands.
type Reasons struct {
	Commands *Commands
	// Actor returns who a channel's sender is.
	Actor func(channel, sender string) task.Actor
	Post  func(ctx context.Context, to task.Route, message string, buttons ...notice.Button) (string, error)

	// storing guards the stored waits.
	storing sync.Mutex
}

// Source is who has pressed or written, and where. A typed command has no conversation.
type Source struct {
	Sender string
	Chat   task.Route
}

func (r *Reasons) actor(s Source) task.Actor { return r.Actor(s.Chat.Provider, s.Sender) }

// owns reports whether a wait is for this person, in this chat.
func (s Source) owns(w chat.Wait) bool { return w.IsFor(s.Sender, s.Chat) }

// Press answers a press of one of our buttons. The answer is empty if Press has posted its own message instead.
func (r *Reasons) Press(ctx context.Context, from Source, command string) string {
	verb, target := chat.Verb(command)
	id, shipID, _ := strings.Cut(target, "@")
	switch verb {
	case string(task.Rework):
		answer, err := r.ask(ctx, from, id, shipID)
		if err != nil {
			answer = err.Error()
		}
		return inert(answer)
	case chat.WithoutReason:
		command = string(task.Rework) + " " + target
	}
	answer := r.Commands.Answer(ctx, r.actor(from), command)
	r.Expire(ctx)
	return answer
}

// ask starts a wait, unless the move would be refused.
func (r *Reasons) ask(ctx context.Context, from Source, id, shipID string) (string, error) {
	l := r.Commands.Ledger
	t, err := l.Get(ctx, id)
	if err != nil {
		return "", err
	}
	trial := r.actor(from).Request(task.Move{Action: task.Rework, ShipID: shipID, Note: chat.NoReason})
	if _, err := task.Next(t, trial, "trial", l.Now()); err != nil {
		return "", err
	}
	wait := chat.NewWait(&t, from.Sender, from.Chat, l.Now())
	ofAnotherTask := func(w chat.Wait) bool { return from.owns(w) && w.TaskID != id }
	earlier, err := r.end(ctx, ofAnotherTask, "")
	if err != nil {
		return "", err
	}
	if err := r.store(wait); err != nil {
		return "", err
	}

	answer := answersOf(earlier)
	skip := notice.Button{Label: "Send back with no reason", Command: chat.WithoutReason + " " + id + "@" + wait.ShipID}
	if _, err := r.Post(ctx, from.Chat, wait.Question(&t), skip); err != nil {
		l.Log.Warn("could not post the button that sends work back with no reason", "task", id, "error", err)
		answer += "\n" + wait.Question(&t)
	}
	if from.Chat.Provider == task.Slack {
		answer += fmt.Sprintf("\nTask %s waits for your reason. In a channel, mention me, so that it reaches me.", id)
	}
	return strings.TrimSpace(answer), nil
}

// store adds a wait, in place of any other for that person and chat.
func (r *Reasons) store(wait chat.Wait) error {
	r.storing.Lock()
	defer r.storing.Unlock()
	waits, err := r.Commands.Dir.Waits()
	if err != nil {
		return err
	}
	waits = slices.DeleteFunc(waits, func(w chat.Wait) bool { return w.IsFor(wait.Sender, wait.Chat) })
	return r.Commands.Dir.NoteWaits(append(waits, wait))
}

// Command answers a typed command. If the person was asked for a reason, `answer` on that task gives the reason.
// Any other command ends the wait: the work goes back with no reason, unless the command has moved the task itself.
func (r *Reasons) Command(ctx context.Context, from Source, typed string) string {
	verb, args := chat.Verb(typed)
	id, words := chat.Word(args)
	if verb == string(task.Answer) && !text.Blank(words) {
		answer, taken := r.take(ctx, func(w chat.Wait) bool { return from.owns(w) && w.TaskID == id }, words)
		if taken {
			return answer
		}
	}
	answer := r.Commands.Answer(ctx, r.actor(from), typed)
	r.endAndPost(ctx, from.owns)
	return answer
}

// Message takes a person's message if it is the reason that they were asked for. Any other goes on to the host.
func (r *Reasons) Message(ctx context.Context, from Source, message string) (answer string, taken bool) {
	words, isCommand := chat.Reason(message)
	if text.Blank(words) || from.Chat.Conversation == "" {
		return "", false
	}
	if !isCommand {
		return r.take(ctx, from.owns, words)
	}
	// The host passes a /fleetmind command on to Command, which ends the wait. Any other command ends it here.
	if !strings.HasPrefix(strings.ToLower(words), "/fleetmind") {
		r.endAndPost(ctx, from.owns)
	}
	return "", false
}

// take gives a reason to the chosen wait, unless that has lapsed.
func (r *Reasons) take(ctx context.Context, chosen func(chat.Wait) bool, reason string) (answer string, taken bool) {
	l := r.Commands.Ledger
	found := false
	inTime := func(w chat.Wait) bool {
		matches := chosen(w) && !r.hasLapsed(ctx, w)
		found = found || matches
		return matches
	}
	ended, err := r.end(ctx, inTime, reason)
	if err != nil && found {
		return inert("Your reason is not recorded, so please send it again: " + err.Error()), true
	}
	if err != nil {
		l.Log.Warn("could not look whether a message is the reason for sending work back", "error", err)
	}
	answer = answersOf(ended)
	return inert(answer), answer != ""
}

// Serve ends each wait that lapses, until ctx ends.
func (r *Reasons) Serve(ctx context.Context) {
	for inbox.Sleep(ctx, 5*time.Second) {
		r.Expire(ctx)
	}
}

// Expire ends the waits that have lapsed.
func (r *Reasons) Expire(ctx context.Context) {
	r.endAndPost(ctx, func(w chat.Wait) bool { return r.hasLapsed(ctx, w) })
}

// hasLapsed reports whether a wait's time is up, or its task is known to have moved.
func (r *Reasons) hasLapsed(ctx context.Context, w chat.Wait) bool {
	l := r.Commands.Ledger
	if !l.Now().Before(w.Until) {
		return true
	}
	t, err := l.Get(ctx, w.TaskID)
	return err == nil && !w.Stands(&t)
}

// endAndPost ends some waits with no reason, and tells their chats.
func (r *Reasons) endAndPost(ctx context.Context, chosen func(chat.Wait) bool) {
	log := r.Commands.Ledger.Log
	ended, err := r.end(ctx, chosen, "")
	if err != nil {
		log.Warn("could not send work back; trying again", "error", err)
	}
	for _, e := range ended {
		if _, err := r.Post(ctx, e.Chat, e.answer); err != nil {
			log.Warn("could not say that work was sent back", "task", e.TaskID, "error", err)
		}
	}
}

// ending is a wait that is over, with what its person must be told.
type ending struct {
	chat.Wait
	answer string
}

func answersOf(ended []ending) string {
	var answers []string
	for _, e := range ended {
		answers = append(answers, e.answer)
	}
	return strings.Join(answers, "\n")
}

// end sends back the work of the chosen waits, and only then forgets them. After a crash between the two, the task has
// moved, so nothing is done twice. A wait whose move may yet succeed is kept.
func (r *Reasons) end(ctx context.Context, chosen func(chat.Wait) bool, reason string) ([]ending, error) {
	r.storing.Lock()
	defer r.storing.Unlock()
	waits, err := r.Commands.Dir.Waits()
	if err != nil {
		return nil, err
	}
	var ended []ending
	var kept []chat.Wait
	var failures []error
	for _, w := range waits {
		if !chosen(w) {
			kept = append(kept, w)
			continue
		}
		answer, err := r.sendBack(ctx, w, reason)
		switch {
		case err != nil && (reason != "" || !ledger.Final(err)):
			kept = append(kept, w)
			failures = append(failures, err)
		case err != nil:
			ended = append(ended, ending{Wait: w, answer: err.Error()})
		case answer != "":
			ended = append(ended, ending{Wait: w, answer: answer})
		}
	}
	if len(kept) < len(waits) {
		failures = append(failures, r.Commands.Dir.NoteWaits(kept))
	}
	return ended, errors.Join(failures...)
}

// sendBack makes the move that a wait is for. It has nothing to say if the person has moved the task themselves.
func (r *Reasons) sendBack(ctx context.Context, w chat.Wait, reason string) (string, error) {
	l := r.Commands.Ledger
	person := r.Actor(w.Chat.Provider, w.Sender)
	t, err := l.Get(ctx, w.TaskID)
	if err != nil {
		return "", err
	}
	if !w.Stands(&t) {
		last, _ := t.Latest(task.Signoff, task.Merge, task.Rework, task.Abandon, task.Reassign)
		if last.By == person.Name {
			return "", nil
		}
		return fmt.Sprintf("Task %s has moved on meanwhile, so you have not sent it back. %s", t.ID, t.Standing()), nil
	}
	move := task.Move{Action: task.Rework, ShipID: w.ShipID, Note: reason}
	closing := "Its worker gets your reason."
	if reason == "" {
		move.Note = chat.NoReason
		closing = chat.HintAfterNoReason(t.ID)
	}
	t, err = l.Do(ctx, person, t.ID, move)
	if err != nil {
		return "", err
	}
	return l.Reply(&t, move) + " " + closing, nil
}
