package chat_test

import (
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/clawcrew/clawcrew/core/chat"
	"github.com/clawcrew/clawcrew/core/task"
)

var (
	now      = time.Date(2026, 1, 1, 9, 0, 0, 0, time.UTC)
	operator = task.Actor{Name: "ann", Roles: []task.Role{task.AsOperator}}
	accept   = operator.Request(task.Move{Action: task.Ack, Worker: "forge"})
	ask      = operator.Request(task.Move{Action: task.Block, Worker: "forge", Note: "Which port?"})
)

func newTask(t interface{ Fatal(...any) }, n int, events ...task.Event) task.Task {
	d := task.Draft{ID: fmt.Sprintf("%08x", n), Project: "calc", Worker: "forge", DelegatedBy: "pm"}
	d.DefinitionOfDone = "It adds."
	made, err := task.New(d, "create", now)
	if err != nil {
		t.Fatal(err)
	}
	for i, e := range events {
		made, err = task.Next(made, e, fmt.Sprint("op-", i), now)
		if err != nil {
			t.Fatal(err)
		}
	}
	return made
}

func each(tasks []task.Task) iter.Seq2[task.Task, error] {
	return func(yield func(task.Task, error) bool) {
		for _, t := range tasks {
			if !yield(t, nil) {
				return
			}
		}
	}
}

// drawTasks draws open tasks, and returns the ids of those that ask a question too.
func drawTasks(t *rapid.T) (tasks []task.Task, asking []string) {
	for n := range rapid.IntRange(1, 50).Draw(t, "tasks") {
		events := []task.Event{accept, ask}[:rapid.IntRange(0, 2).Draw(t, "events")]
		tasks = append(tasks, newTask(t, n, events...))
		if len(events) == 2 {
			asking = append(asking, tasks[n].ID)
		}
	}
	return tasks, asking
}

func TestMorningNamesEveryOpenTaskOnOneScreen(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		tasks, asking := drawTasks(t)
		view, err := chat.Morning(each(tasks), nil, nil, chat.Gateway{}, now)
		if err != nil || strings.Count(view, "\n") > 25 {
			t.Fatalf("got %v and:\n%s", err, view)
		}
		firstParagraph, others, _ := strings.Cut(view, "\n\n")
		for _, open := range tasks {
			part := others
			if slices.Contains(asking, open.ID) {
				part = firstParagraph
			}
			if !strings.Contains(part, open.ID) {
				t.Fatalf("%s is not where it belongs in:\n%s", open.ID, view)
			}
		}
	})
}

func TestMorningSaysWhenItIsPausedAndWhenSpendingIsUnknown(t *testing.T) {
	got, err := chat.Morning(each(nil), nil, nil, chat.Gateway{Paused: true, Unknown: errors.New("unreadable")}, now)
	const want = "This gateway is paused. To go on: /fleetmind resume\n\nNothing needs you.\n\nSpent today: unreadable"
	if diff := cmp.Diff(want, got); diff != "" || err != nil {
		t.Error(diff, err)
	}
}

func TestListPutsQuestionsFirstAndCountsWhatItLeavesOut(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		tasks, asking := drawTasks(t)
		list, err := chat.List(func([]task.Status) iter.Seq2[task.Task, error] { return each(tasks) }, "", now)
		if err != nil {
			t.Fatal(err)
		}
		rows := strings.Split(list, "\n")
		for i, id := range asking[:min(len(asking), 20)] {
			if !strings.HasPrefix(rows[i], id) {
				t.Fatalf("row %d is not of %s in:\n%s", i, id, list)
			}
		}
		more := len(tasks) - 20
		if strings.Contains(list, fmt.Sprintf("And %d more.", more)) != (more > 0) || len(rows) != min(len(tasks), 21) {
			t.Fatalf("%d tasks give:\n%s", len(tasks), list)
		}
	})
}
