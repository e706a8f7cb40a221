package outbox_test

import (
	"flag"
	"fmt"
	"os"
	"regexp"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/clawcrew/clawcrew/core/outbox"
	"github.com/clawcrew/clawcrew/core/proof"
	"github.com/clawcrew/clawcrew/core/task"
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

func TestEventsHoldWhatFleetMindsPMReads(t *testing.T) {
	ack := does(task.Ack, "")
	for want, events := range map[string][]task.Event{
		`p.task.0000000a.ack, reason "", message ""`:         {ack},
		`p.task.0000000a.ship, reason "", message "Done."`:   {ack, does(task.Ship, "Done.")},
		`p.task.0000000a.block, reason "Which?", message ""`: {ack, does(task.Block, "Which?")},
	} {
		moved := after(t, newTask(t, false), events...)
		e := outbox.EffectsOf(&moved, "last").Announcement
		same(t, "event", fmt.Sprintf("%s, reason %q, message %q", e.Subject("p"), e.Reason, e.Message), want)
	}
}

func TestEachMoveLeavesTheReceiptsThatAreOwedForIt(t *testing.T) {
	ack := does(task.Ack, "")
	ship := does(task.Ship, "Done.")
	proved := task.RecordProof(proof.Proof{Commit: "c", Passed: true}, task.Rules{})
	hold := task.Hold{Kind: task.Unavailable}
	for name, c := range map[string]struct {
		inRepo bool
		events []task.Event
		want   []task.Action
	}{
		"an ack":                    {events: []task.Event{ack}},
		"a ship":                    {events: []task.Event{ack, ship}, want: []task.Action{task.Ship}},
		"a ship that has no proof":  {inRepo: true, events: []task.Event{ack, ship}},
		"a ship that is proved":     {inRepo: true, events: []task.Event{ack, ship, proved}, want: []task.Action{task.Ship}},
		"a hold that is to be told": {events: []task.Event{task.Held(hold, true)}, want: []task.Action{task.Stall}},
		"a silent hold":             {events: []task.Event{task.Held(hold, false)}},
	} {
		moved := after(t, newTask(t, c.inRepo), c.events...)
		var got []task.Action
		for _, r := range outbox.EffectsOf(&moved, "last").Receipts {
			got = append(got, r.Event)
		}
		same(t, name, got, c.want)
	}
}

func receiptOf(t rapid.TB, e task.Event) outbox.Receipt {
	moved := after(t, newTask(t, false), e)
	return outbox.EffectsOf(&moved, "last").Receipts[0]
}

func TestAReceiptHasOneSenderAtATimeAndIsNeverLost(t *testing.T) {
	const term = time.Minute
	backoff := task.Backoff{First: time.Second, Max: time.Minute}
	rapid.Check(t, func(t *rapid.T) {
		causes := []task.Event{does(task.Block, "Which?"), task.Noted("News.")}
		r := receiptOf(t, rapid.SampledFrom(causes).Draw(t, "cause"))
		now := epoch
		var leasedUntil time.Time
		sent := false
		for i := range 40 {
			now = now.Add(time.Duration(rapid.IntRange(0, 50_000).Draw(t, "ms")) * time.Millisecond)
			lease := fmt.Sprint("lease-", i)
			switch step := rapid.IntRange(0, 20).Draw(t, "step"); {
			case step < 10:
				r = r.Leased(lease, term, now)
				if r.LeaseID == lease {
					same(t, "leased while another sender has it", now.Before(leasedUntil), false)
					leasedUntil = now.Add(term)
				}
			case step < 13 && r.LeaseID != "":
				r = r.Failed(r.LeaseID, "no", backoff, now)
				leasedUntil = time.Time{}
			case step < 16:
				same(t, "after a failure under another lease", r.Failed(lease, "no", backoff, now), r)
			case step < 18:
				r = r.DeadLettered("no route", now)
			case step < 20:
				r = r.Revived()
			default:
				r = r.Sent(now)
				sent = true
			}
			same(t, "loading", r.Load(), nil)
			same(t, "delivered", r.State() == outbox.Delivered, sent)
			_, comesDue := r.Due()
			same(t, "owed, and either due some day or shown as stuck", comesDue || r.Stuck(now), !sent)
		}
	})
}

func TestReceiptThatIsStillOwedDoesNotExpire(t *testing.T) {
	late := epoch.AddDate(0, 0, 364)
	r := receiptOf(t, does(task.Block, "Which?"))
	r = r.Leased("l", time.Minute, late).Failed("l", "no", task.Backoff{}, late)
	same(t, "expiry", r.ExpiresAt, late.AddDate(0, 0, 365).Unix())
}

func TestNoWorkerIDBecomesAWildcard(t *testing.T) {
	literal := regexp.MustCompile(`^p\.delegation(\.[^\s.*>]+)+$`)
	rapid.Check(t, func(t *rapid.T) {
		worker := rapid.StringOfN(rapid.RuneFrom([]rune("*>. \r\naé")), 1, 12, -1).Draw(t, "worker")
		event := outbox.BusEvent{Kind: outbox.Delegation, Worker: worker}
		subject := event.Subject("p")
		same(t, subject, literal.MatchString(subject), true)
		same(t, "the subject that it listens on", outbox.WorkerSubjects("p", worker)[0], subject)
	})
	same(t, "an id that is a subject already", outbox.WorkerSubjects("p", "team.forge")[0], "p.delegation.team.forge")
}

func FuzzParseBusEvent(f *testing.F) {
	f.Add([]byte(`{"v":"1.0","event":"ship","task_id":"0000000a","terminal_event_id":"x"}`))
	f.Add([]byte(`{"event":"ship","task_id":"*"}`))
	f.Add([]byte(`null`))
	f.Fuzz(func(t *testing.T, data []byte) {
		event, err := outbox.ParseBusEvent(data)
		if err != nil {
			return
		}
		again, err := outbox.ParseBusEvent(event.Encode())
		same(t, "id, and read again", []any{task.CheckID(event.TaskID), err, again}, []any{nil, nil, event})
	})
}
