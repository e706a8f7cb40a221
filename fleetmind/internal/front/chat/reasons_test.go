package chat_test

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/clawcrew/clawcrew/core/notice"
	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/fleetmind/internal/front/chat"
	"github.com/clawcrew/clawcrew/fleetmind/testbed/ledgertest"
)

func source(channel, sender, conversation string) chat.Source {
	return chat.Source{Sender: sender, Chat: task.Route{Provider: channel, Conversation: conversation}}
}

var presser = source("telegram", "7", "-100")

// asking is a phone whose person has pressed Send back under a task.
type asking struct {
	phone
	id      string
	posts   []string
	buttons []notice.Button
}

func newAsking(t *testing.T, from chat.Source) *asking {
	a := &asking{phone: newPhone(t, ledgertest.SQLite(t))}
	a.id = a.add(10, "", task.Ack, task.Ship)
	a.press(from, a.id)
	return a
}

// reasons keeps nothing from one call to the next, as if the gateway restarted each time.
func (a *asking) reasons() *chat.Reasons {
	return &chat.Reasons{
		Commands: a.commands,
		Actor: func(channel, sender string) task.Actor {
			if sender == "onlooker" {
				return task.Actor{Name: channel + ":" + sender}
			}
			return task.Actor{Name: channel + ":" + sender, Roles: person.Roles}
		},
		Post: func(_ context.Context, _ task.Route, message string, buttons ...notice.Button) (string, error) {
			a.posts = append(a.posts, message)
			a.buttons = append(a.buttons, buttons...)
			return "", nil
		},
	}
}

func (a *asking) press(from chat.Source, id string) string {
	return a.reasons().Press(a.t.Context(), from, "rework "+id+"@"+a.Task(id).ShipID())
}

func (a *asking) writes(from chat.Source, message string, wantTaken bool) string {
	a.t.Helper()
	answer, taken := a.reasons().Message(a.t.Context(), from, message)
	if taken != wantTaken {
		a.t.Errorf("%q from %v: taken is %v, with the answer %q", message, from, taken, answer)
	}
	return answer
}

func (a *asking) isBack(reason string) {
	a.t.Helper()
	if got := a.Task(a.id); got.Stage() != task.StageWorking || !strings.Contains(got.ReworkReason, reason) {
		a.t.Errorf("the task is %s, for the reason %q", got.Stage(), got.ReworkReason)
	}
}

func (a *asking) passTime() {
	a.Now = func() time.Time { return time.Now().Add(5 * time.Minute) }
}

func TestSendBackTakesThatPersonsNextMessageInThatChat(t *testing.T) {
	a := newAsking(t, presser)
	a.reasons().Expire(t.Context())
	a.writes(source("telegram", "8", "-100"), "From someone else.", false)
	a.writes(source("telegram", "7", "7"), "In another chat.", false)
	if answer := a.writes(presser, "@TeamBot /api/users fails.", true); !strings.Contains(answer, a.id) {
		t.Error(answer)
	}
	a.writes(presser, "The next request.", false)
	if got := a.Task(a.id).ReworkReason; got != "/api/users fails." {
		t.Errorf("the worker reads %q", got)
	}
}

func TestDirectChatOnSlackIsKnownByBothOfItsNames(t *testing.T) {
	a := newAsking(t, source("slack", "U7", "D123"))
	a.writes(source("slack", "U7", "C456"), "In a channel.", false)
	a.writes(source("slack", "U7", "U7"), "@Override is missing.", true)
	a.isBack("@Override is missing.")
}

func TestWorkGoesBackWithoutAReasonThatDoesNotCome(t *testing.T) {
	for name, happen := range map[string]func(*asking){
		"the button":     func(a *asking) { a.reasons().Press(t.Context(), presser, a.buttons[0].Command) },
		"a host command": func(a *asking) { a.writes(presser, "/new", false) },
		"our command":    func(a *asking) { a.reasons().Command(t.Context(), source("telegram", "7", ""), "list") },
		"five minutes": func(a *asking) {
			a.passTime()
			a.writes(presser, "Too late.", false)
			a.reasons().Expire(t.Context())
		},
	} {
		t.Run(name, func(t *testing.T) {
			a := newAsking(t, presser)
			happen(a)
			a.writes(presser, "The next request.", false)
			a.isBack("gave no reason")
		})
	}
}

func TestSecondPressEndsTheFirstWait(t *testing.T) {
	a := newAsking(t, presser)
	second := a.add(11, "", task.Ack, task.Ship)
	a.press(presser, second)
	a.press(presser, second)
	a.isBack("gave no reason")
	a.writes(presser, "Make it blue.", true)
	if got := a.Task(second).ReworkReason; got != "Make it blue." {
		t.Errorf("the second worker reads %q", got)
	}
}

func TestAnswerToTheTaskCountsAsTheReason(t *testing.T) {
	a := newAsking(t, presser)
	a.reasons().Command(t.Context(), source("telegram", "7", ""), "answer "+a.id+" Make it blue.")
	a.isBack("Make it blue.")
}

func TestSignoffDuringTheWaitStands(t *testing.T) {
	a := newAsking(t, presser)
	a.reasons().Press(t.Context(), source("telegram", "8", "-100"), "signoff "+a.id)
	a.writes(presser, "The next request.", false)
	a.passTime()
	a.reasons().Expire(t.Context())
	if a.Task(a.id).Stage() != task.StageSignedOff || !strings.Contains(a.posts[len(a.posts)-1], "not sent it back") {
		t.Errorf("the task is %s, after the posts %q", a.Task(a.id).Stage(), a.posts)
	}
}

func TestOnlookerIsAskedForNoReason(t *testing.T) {
	onlooker := source("telegram", "onlooker", "-100")
	a := newAsking(t, onlooker)
	a.writes(onlooker, "Make it blue.", false)
	if answer := a.press(onlooker, a.id); !strings.HasPrefix(answer, "not allowed") || len(a.posts) > 0 {
		t.Errorf("the answer is %q, and the posts are %q", answer, a.posts)
	}
}
