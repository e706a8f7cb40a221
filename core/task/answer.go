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
	Action: Answer, Help: "Unblock a task, or write to the worker of one that is running.", Label: "Answer",
	Note: Note{"text", "What the worker should hear.", true}, Budget: true,
	permission: permission{anywhere: []Role{AsApprover, AsOperator}}, do: Task.answer,
}

// answer keeps a person's words for a worker that is not blocked, and has it woken if it is not at work.
func (t Task) answer(m *Move, op string, now time.Time) (Task, error) {
	switch h := t.State.Hold; {
	case text.Blank(m.Note) && !m.Budget.IsSet() && t.BlockCause() != ByBudget:
		return Task{}, checkGiven("answer", m.Note)
	case t.Status == Blocked:
		m.Action = Unblock
		return t.unblock(m, op, now)
	case h != nil && h.Kind == AwaitedGone:
		return t.goOnWithout(m, op, now)
	case t.Status != Accepted && t.Status != Delegated:
		return Task{}, refuse(WrongStatus, "task %s %s, so no worker is waiting for an answer; allowed now: %s",
			t.ID, t.Stage().Predicate(), cmp.Or(text.Join(t.allowed(), ", "), "nothing"))
	}
	t.Unread = strings.TrimSpace(t.Unread + "\n\n" + m.Note)
	t.grant(m)
	if err := checkText("unread answers", t.Unread); err != nil {
		return Task{}, err
	}
	t.wakeToRead(op, now)
	return t.log(Entry{Op: op, Action: Answer, By: m.by, Note: m.Note}, now)
}

// wakeToRead has a worker woken that has the task, and is not at work.
func (t *Task) wakeToRead(op string, now time.Time) {
	if c := t.State.Claim; t.Status == Accepted && (c == nil || c.Settled()) {
		t.State.Claim, t.State.Hold = wake(Answer, op, now), nil
	}
}

// Question returns what the task's worker has asked, if it is waiting for an answer.
func (t *Task) Question() string {
	if t.Status != Blocked || t.BlockCause() != "" {
		return ""
	}
	return t.BlockedReason
}

// QuestionID tells what the task is blocked on from any other block, and from none.
func (t *Task) QuestionID() string {
	if t.Status != Blocked {
		return "none"
	}
	block, _ := t.Latest(Block)
	return fmt.Sprintf("%.4x", sha256.Sum256([]byte(string(t.BlockedAt)+block.Op+t.BlockedReason)))
}

// tellWorker adds to what the task's worker has yet to read. The oldest words give way if there are too many.
func (t *Task) tellWorker(words string) {
	t.Unread = text.Tail(strings.TrimSpace(t.Unread+"\n\n"+words), maxText-len(text.Ellipsis))
}

// Heard is that the task's worker has been given these words of Unread.
func MarkRead(words string) Event {
	return edit(func(t *Task, _ time.Time) bool {
		rest, found := strings.CutPrefix(t.Unread, words)
		t.Unread = strings.TrimSpace(rest)
		return found && words != ""
	})
}
