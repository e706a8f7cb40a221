package notice_test

import (
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/clawcrew/clawcrew/core/notice"
	"github.com/clawcrew/clawcrew/core/outbox"
	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/core/text"
)

func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

func same[T any](t rapid.TB, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

var epoch = time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC)

var chat = task.Route{Provider: "telegram", Conversation: "7"}

// newTask returns a task of the worker forge, which was asked for in a chat.
func newTask(t rapid.TB, inRepo bool) task.Task {
	t.Helper()
	draft := task.Draft{
		ID:               "0000000a",
		Project:          "demo",
		Worker:           "forge",
		DelegatedBy:      "pm",
		DefinitionOfDone: "It works.",
		Context:          &task.DeliveryContext{Route: chat},
		InRepo:           inRepo,
	}
	made, err := task.New(draft, "create", epoch)
	if err != nil {
		t.Fatal(err)
	}
	return made
}

// after applies events to a task. The last has the operation id "last".
func after(t rapid.TB, current task.Task, events ...task.Event) task.Task {
	t.Helper()
	for i, e := range events {
		op := fmt.Sprint("op-", current.Revision)
		if i == len(events)-1 {
			op = "last"
		}
		next, err := task.Next(current, e, op, epoch)
		if err != nil {
			t.Fatal(err)
		}
		current = next
	}
	return current
}

// does returns a move by the task's worker.
func does(action task.Action, note string) task.Event {
	worker := task.Actor{Name: "forge", Worker: "forge", Agent: true, Roles: []task.Role{task.AsWorker}}
	return worker.Request(task.Move{Action: action, Note: note, Content: task.Content{Commit: "c"}})
}

// lastItem returns the receipt that a task's last move has left.
func lastItem(t *task.Task) notice.Item {
	return notice.Item{Receipt: outbox.EffectsOf(t, "last").Receipts[0], Task: t}
}

func TestAWorkersWordsCannotPassForOurs(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		pieces := rapid.SliceOfN(rapid.SampledFrom([]string{"forged", "\n", "\r", " ", "│ "}), 1, 12).Draw(t, "words")
		action := rapid.SampledFrom([]task.Action{task.Ship, task.Block}).Draw(t, "action")
		moved := after(t, newTask(t, false), does(task.Ack, ""), does(action, strings.Join(pieces, "")+"forged"))
		items := slices.Repeat([]notice.Item{lastItem(&moved)}, rapid.IntRange(1, 3).Draw(t, "items"))
		message, _ := notice.Message(items, chat, epoch)
		same(t, "has the words", strings.Contains(message, "forged"), true)
		for line := range strings.Lines(message) {
			if strings.Contains(line, "forged") && !strings.HasPrefix(line, text.QuoteBar) {
				t.Errorf("%q is not quoted", line)
			}
		}
	})
}

func TestASignOffIsOfferedOnlyForTheWorkThatWasToldOf(t *testing.T) {
	shipped := after(t, newTask(t, false), does(task.Ack, ""), does(task.Ship, "Done."))
	item := lastItem(&shipped)
	ship := "0000000a@" + shipped.ShipID()
	_, buttons := notice.Message([]notice.Item{item}, chat, epoch)
	same(t, "buttons", buttons, []notice.Button{
		{Label: "Sign off", Command: "signoff " + ship},
		{Label: "Send back", Command: "rework " + ship},
	})

	message, buttons := notice.Message([]notice.Item{item}, task.Route{Provider: "irc"}, epoch)
	same(
		t,
		"without buttons",
		[]any{strings.Contains(message, "/fleetmind signoff 0000000a"), len(buttons)},
		[]any{true, 0},
	)

	sentBack, err := task.Next(
		shipped,
		task.Service().Request(task.Move{Action: task.Rework, Note: "No."}),
		"back",
		epoch,
	)
	same(t, "error", err, nil)
	item.Task = &sentBack
	message, buttons = notice.Message([]notice.Item{item}, chat, epoch)
	same(t, "after a rework", []any{message, len(buttons)}, []any{"forge shipped task 0000000a.\n│ Done.", 0})
}

func TestADigestNamesEveryTask(t *testing.T) {
	blocked := after(t, newTask(t, false), does(task.Block, "Which?"))
	rapid.Check(t, func(t *rapid.T) {
		n := rapid.IntRange(2, 60).Draw(t, "receipts")
		message, _ := notice.Message(slices.Repeat([]notice.Item{lastItem(&blocked)}, n), chat, epoch)
		same(t, "mentions", strings.Count(message, blocked.ID), n)
	})
}
