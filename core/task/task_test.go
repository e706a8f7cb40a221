package task_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/core/text"
)

func TestWhichMovesEachStatusAllows(t *testing.T) {
	const anyOpen = "reassign>delegated abandon>abandoned"
	want := map[string]string{
		"delegated":  "ack>accepted block>blocked " + anyOpen,
		"accepted":   "ship>shipped block>blocked " + anyOpen,
		"shipped":    "signoff>signed_off rework>accepted " + anyOpen,
		"signed_off": "merge>merged rework>accepted " + anyOpen,
		"blocked":    "unblock>accepted " + anyOpen,
		"merged":     "", "abandoned": "",
	}
	for _, lifecycle := range []task.Lifecycle{task.RequiresSignoff, task.ShippedIsDone} {
		got := map[string]string{}
		for _, status := range task.Statuses() {
			var moves []string
			for _, action := range actions {
				if next, err := task.Next(in(t, status, lifecycle), asks(entitled(action)), "op", epoch); err == nil {
					moves = append(moves, fmt.Sprintf("%s>%s", action, next.Status))
				} else if !errors.Is(err, task.WrongStatus) {
					t.Errorf("%s of a %s task: %v", action, status, err)
				}
			}
			got[string(status)] = strings.Join(moves, " ")
		}
		same(t, string(lifecycle), got, want)
		want["shipped"] = "merge>merged rework>accepted " + anyOpen
	}
}

func TestRefusalSaysWhatIsWrongAndWhatWouldWork(t *testing.T) {
	for _, c := range []struct {
		status task.Status
		move   task.Move
		want   string
	}{
		{task.Delegated, entitled(task.Ship), "wrong status: task 0000000a is delegated, and ship needs it to be accepted; allowed now: ack, block, reassign, abandon"},
		{task.Merged, entitled(task.Rework), "wrong status: task 0000000a is merged, which is final"},
		{task.Accepted, task.Move{Action: task.Ship, Worker: "pixel"}, `wrong worker: task 0000000a is assigned to "forge", not "pixel"`},
		{task.Accepted, task.Move{Action: task.Ship}, "wrong worker"},
		{task.Blocked, task.Move{Action: task.Unblock, Worker: "pixel"}, "wrong worker"},
		{task.Shipped, task.Move{Action: task.Signoff, Worker: "forge"}, "own work"},
		{task.Shipped, task.Move{Action: task.Rework, Note: " "}, "bad input: the reason is empty"},
		{task.Shipped, task.Move{Action: task.Reassign, To: "pixel "}, "bad input: the new worker"},
		{task.Shipped, task.Move{Action: task.Create}, "bad input"},
	} {
		_, err := task.Next(in(t, c.status, task.RequiresSignoff), asks(c.move), "op", epoch)
		if err == nil || !strings.HasPrefix(err.Error(), c.want) {
			t.Errorf("%+v: got %v, want %s", c.move, err, c.want)
		}
	}
}

func TestWorkerCannotSignOffUnderItsOwnName(t *testing.T) {
	worker := task.Actor{Name: "forge", Roles: []task.Role{task.AsOperator}}
	shipped := in(t, task.Shipped, task.RequiresSignoff)
	_, err := task.Next(shipped, worker.Request(task.Move{Action: task.Signoff}), "op", epoch)
	if !errors.Is(err, task.OwnWork) {
		t.Error(err)
	}
}

func TestBadDraftIsRefused(t *testing.T) {
	for want, spoil := range map[string]func(*task.Draft){
		"not a task id":     func(d *task.Draft) { d.ID = "0000000A" },
		"project is empty":  func(d *task.Draft) { d.Project = "" },
		"control character": func(d *task.Draft) { d.Worker = "a\r\nPUB" },
		"limit is 256":      func(d *task.Draft) { d.Project = strings.Repeat("p", 257) },
		"limit is 64 KiB":   func(d *task.Draft) { d.Title = strings.Repeat("é", 32<<10) + "x" },
		"not UTF-8":         func(d *task.Draft) { d.Description = "\xe9" },
		"unknown lifecycle": func(d *task.Draft) { d.Lifecycle = "soon" },
		"wait for itself":   func(d *task.Draft) { d.After = []string{d.ID} },
		"400 KB": func(d *task.Draft) {
			full := strings.Repeat("x", 64<<10)
			d.Title, d.Description, d.DefinitionOfDone, d.Tracker, d.Requestor, d.EnvelopeTS = full, full, full, full, full, full
		},
	} {
		d := draft()
		spoil(&d)
		if _, err := task.New(d, "op", epoch); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestAckIsRepeatableOnlyForATaskThatTheServiceClaimed(t *testing.T) {
	run := task.Run{ID: "run", Worker: "forge", Lease: time.Minute}
	claimed, err := task.Next(in(t, task.Delegated, task.RequiresSignoff), run.Take(time.Time{}), "run", epoch)
	again, ackErr := task.Next(claimed, asks(entitled(task.Ack)), "op", epoch)
	same(t, "errors", []error{err, ackErr}, []error{nil, nil})
	same(t, "task", again, claimed)

	unblocked, _ := task.Next(in(t, task.Blocked, task.RequiresSignoff), asks(entitled(task.Unblock)), "unblock", epoch)
	if _, err := task.Next(unblocked, asks(entitled(task.Ack)), "op", epoch); !errors.Is(err, task.WrongStatus) {
		t.Errorf("with a claim that no service has taken up: %v", err)
	}
	_, err = task.Next(claimed, asks(task.Move{Action: task.Ack, Worker: "pixel"}), "op", epoch)
	if !errors.Is(err, task.WrongWorker) {
		t.Errorf("by another worker: %v", err)
	}
}

func TestAnyLifeKeepsTheRecordSound(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		current, now := in(t, task.Delegated, task.RequiresSignoff), epoch
		var runs []task.Run
		var holder string
		var leasedUntil time.Time
		for i := range rapid.IntRange(1, 120).Draw(t, "steps") {
			now = now.Add(time.Duration(rapid.IntRange(0, 90).Draw(t, "seconds")) * time.Second)
			runs = append(
				runs,
				task.Run{ID: fmt.Sprint("op-", i), Worker: current.Worker, Lease: time.Minute, Idle: time.Minute},
			)
			fresh, old := runs[i], rapid.SampledFrom(runs).Draw(t, "run")
			m := entitled(rapid.SampledFrom(actions[:8]).Draw(t, "action"))
			m.To, m.Note = "forge", strings.Repeat("é", rapid.SampledFrom([]int{1, 300, 32 << 10}).Draw(t, "note"))
			event := rapid.SampledFrom([]task.Event{
				asks(m), fresh.Take(time.Time{}), old.Record(task.Settled(task.Hold{})), old.Record(task.Failed("no")),
			}).Draw(t, "event")
			step := func(t task.Task) (task.Task, error) { return task.Next(t, event, fresh.ID, now) }

			before := slices.Clone(current.History)
			next, err := step(current)
			same(t, "the history of the task passed in", current.History, before)
			if err != nil {
				continue
			}
			repeated, err := step(next)
			same(t, "a repeated step", []any{repeated.Revision, err}, []any{next.Revision, nil})
			same(t, "whether it changed", next.Revision != current.Revision, !cmp.Equal(next, current))
			same(t, "soundness", []any{next.Load(), next.CheckSize(), len(next.History) <= 50}, []any{nil, nil, true})
			same(t, "index key", next.ProjectKey, "PROJECT#demo#STATUS#"+string(next.Status))
			if next.State.Claim != nil && next.Status != task.Accepted {
				t.Fatalf("a %s task has the claim %+v", next.Status, next.State.Claim)
			}
			// Each run keeps its own account of its lease, as two gateways would.
			if !fresh.Holds(&current) && fresh.Holds(&next) {
				if now.Before(leasedUntil) {
					t.Fatalf("%s took the task from a run that has it until %s", fresh.ID, leasedUntil)
				}
				holder, leasedUntil = fresh.ID, now.Add(fresh.Lease)
			} else if next.Status != current.Status || next.State.Claim != nil && !next.State.Claim.Running() && old.ID == holder {
				leasedUntil = time.Time{}
			}
			current = next
		}
	})
}

func TestHistoryKeepsTheLatestFifty(t *testing.T) {
	current := in(t, task.Delegated, task.RequiresSignoff)
	for i := range 70 {
		current, _ = task.Next(current, asks(entitled(task.Reassign)), fmt.Sprint(i), epoch)
	}
	same(t, "length", len(current.History), 50)
	same(
		t,
		"oldest",
		current.History[0],
		task.Entry{
			Op:     "20",
			At:     "2026-03-01T12:00:00Z",
			Action: task.Reassign,
			By:     "someone",
			Worker: "pixel",
			Note:   "because",
		},
	)
	var decoded task.Task
	same(t, "decoding", json.Unmarshal(text.JSON(current, ""), &decoded), nil)
	same(t, "through JSON", decoded, current)
}
