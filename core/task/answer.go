package task

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"strings"
	"time"

	"github.com/clawcrew/clawcrew/core/text"
)

var answerCommand = Command{
	Action:     Answer,
	Help:       "Unblock a task, or write to the worker of one that is running.",
	Label:      "Answer",
	Note:       Note{Name: "text", Help: "What the worker should hear.", Required: true},
	Budget:     true,
	permission: onlyPeople,
	do:         Task.answer,
}

// answer unblocks a blocked task. For any other it keeps a person's words for the worker, and wakes one that is idle.
func (t Task) answer(m *Move, op string, now time.Time) (Task, error) {
	aboutBudget := m.Budget.IsSet() || t.BlockCause() == ByBudget
	switch {
	case text.Blank(m.Note) && !aboutBudget:
		return Task{}, checkGiven("answer", m.Note)
	case t.Status == Blocked:
		m.Action = Unblock
		return t.unblock(m, op, now)
	case t.heldBy(AwaitedGone):
		return t.goOnWithoutAwaited(m, op, now)
	case t.Status != Accepted && t.Status != Delegated:
		const format = "task %s %s, so no worker is waiting for an answer; allowed now: %s"
		allowed := cmp.Or(text.Join(t.allowed(), ", "), "nothing")
		return Task{}, refuse(WrongStatus, format, t.ID, t.Stage().Predicate(), allowed)
	}
	t.Unread = strings.TrimSpace(t.Unread + "\n\n" + m.Note)
	if err := checkText("unread answers", t.Unread); err != nil {
		return Task{}, err
	}
	t.grant(m)
	t.wakeToRead(op, now)
	return t.log(Entry{Op: op, Action: Answer, By: m.by, Note: m.Note}, now)
}

// wakeToRead wakes a worker that has accepted the task, and is idle.
func (t *Task) wakeToRead(op string, now time.Time) {
	idle := t.State.Claim == nil || t.State.Claim.Settled()
	if t.Status == Accepted && idle {
		t.State.Claim = wake(Answer, op, now)
		t.State.Hold = nil
	}
}

// Question returns what the task's worker has asked, if it is waiting for an answer.
func (t *Task) Question() string {
	if t.Status != Blocked || t.BlockCause() != "" {
		return ""
	}
	return t.BlockedReason
}

// questionID identifies the task's block, so that two blocks with the same words are told apart.
func (t *Task) questionID() string {
	if t.Status != Blocked {
		return "none"
	}
	block, _ := t.Latest(Block)
	return fmt.Sprintf("%.4x", sha256.Sum256([]byte(string(t.BlockedAt)+block.Op+t.BlockedReason)))
}

// tellWorker adds to what the task's worker has yet to read. Next refuses a move that adds too much.
func (t *Task) tellWorker(words string) {
	t.Unread = strings.TrimSpace(t.Unread + "\n\n" + words)
}

// checkUnread refuses words that do not fit behind those that were unread before. Words that are alone are held only to
// their own limits, so that any edit can be passed on.
func (t *Task) checkUnread(before string) error {
	if before == "" || len(t.Unread) <= max(len(before), maxText) {
		return nil
	}
	const format = "with this, the worker of task %s would have over 64 KiB of messages to read, so nothing is changed; " +
		"shorten it, or send it when the worker has read the others"
	return refuse(TooLarge, format, t.ID)
}

// MarkRead takes words that the worker has been given off the start of Unread.
func MarkRead(words string) Event {
	return edit(func(t *Task, _ time.Time) bool {
		rest, found := strings.CutPrefix(t.Unread, words)
		t.Unread = strings.TrimSpace(rest)
		return found && words != ""
	})
}
