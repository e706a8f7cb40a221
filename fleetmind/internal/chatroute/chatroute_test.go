package chatroute_test

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/fleetmind/internal/chatroute"
)

func TestAPersonsIDNamesTheDirectChatWithThem(t *testing.T) {
	for name, want := range map[string]string{
		"slack:U012":        "user:U012",
		"slack:C012":        "C012",
		"discord:42":        "user:42",
		"discord:channel:7": "channel:7",
		"telegram:7":        "7",
		"discord:":          "",
		":7":                "",
		"slack":             "",
	} {
		route, ok := chatroute.Named(name)
		if diff := cmp.Diff([]any{want, want != ""}, []any{route.Conversation, ok}); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}

func TestAThreadBelongsToTheWorkerThatItWasOpenedFor(t *testing.T) {
	planned := task.Route{Provider: task.Slack, Conversation: "C0PLAN", Thread: "1.000001"}
	opened := task.Route{Provider: task.Slack, Conversation: "C0HOME", Thread: "2.000002"}
	for worker, want := range map[string]task.Route{"forge": opened, "pixel": planned} {
		subject := task.Task{
			Record: task.Record{Worker: worker, Context: &task.DeliveryContext{Route: planned}},
			Thread: &task.Thread{Worker: "forge", Route: opened},
		}
		thread, _ := chatroute.WorkerThread(&subject)
		got := []any{thread, chatroute.WantsHomeThread(&subject)}
		if diff := cmp.Diff([]any{want, want == planned}, got); diff != "" {
			t.Errorf("%s (-want +got):\n%s", worker, diff)
		}
	}
}

func TestOnlySlackIsToldHowToTypeACommand(t *testing.T) {
	const message = "To go on: /fleetmind answer"
	for provider, want := range map[string]bool{task.Slack: true, "telegram": false} {
		hinted := chatroute.WithCommandHint(message, task.Route{Provider: provider}) != message
		if hinted != want {
			t.Errorf("%s gets the hint: %t", provider, hinted)
		}
	}
}
