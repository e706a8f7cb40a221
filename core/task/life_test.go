package task_test

import (
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"os"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/clawcrew/clawcrew/core/proof"
	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/core/text"
)

func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

var (
	epoch   = time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC)
	actions = []task.Action{
		task.Ack,
		task.Ship,
		task.Block,
		task.Signoff,
		task.Merge,
		task.Unblock,
		task.Rework,
		task.Reassign,
		task.Abandon,
	}
)

type tester interface {
	Helper()
	Errorf(string, ...any)
	Fatal(...any)
}

func same[T any](t tester, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func draft() task.Draft {
	return task.Draft{
		ID:               "0000000a",
		Project:          "demo",
		Worker:           "forge",
		DelegatedBy:      "pm",
		DefinitionOfDone: "It works.",
	}
}

func in(t tester, status task.Status, lifecycle task.Lifecycle) task.Task {
	made, err := task.New(draft(), "create", epoch)
	if err != nil {
		t.Fatal(err)
	}
	made.Status = status
	made.Lifecycle = lifecycle
	if err := made.Load(); err != nil {
		t.Fatal(err)
	}
	made.Unsaved = false
	return made
}

// asks is a move by a person who may make any.
func asks(m task.Move) task.Event {
	return task.Actor{Name: "someone", Roles: []task.Role{task.AsOperator}}.Request(m)
}

func entitled(action task.Action) task.Move {
	m := task.Move{Action: action, To: "pixel", Note: "because"}
	if action == task.Ack || action == task.Ship || action == task.Block {
		m.Worker = "forge"
	}
	return m
}

// life applies events to a task, a second apart, and reads it back after each as a store would.
type life struct {
	task.Task
	t   tester
	now time.Time
}

func lifeFrom(t tester, status task.Status) *life {
	return &life{Task: in(t, status, task.RequiresSignoff), t: t, now: epoch}
}

// inRepo returns a task in a repository that its worker has accepted. Its lifecycle is the default.
func inRepo(t tester) *life { return lifeFrom(t, task.Accepted).must(task.FoundInRepo()) }

func (l *life) try(e task.Event) (changed bool) {
	l.now = l.now.Add(time.Second)
	next, err := task.Next(l.Task, e, fmt.Sprint("op-", l.now.Unix()), l.now)
	if errors.Is(err, task.BadState) {
		l.t.Fatal(err)
	}
	if err != nil || next.Revision == l.Revision {
		return false
	}
	var stored task.Task
	if err := json.Unmarshal(text.JSON(next, ""), &stored); err != nil {
		l.t.Fatal(err)
	}
	if err := stored.Load(); err != nil || stored.Unsaved {
		l.t.Fatal("a task that an event has made does not load as it is: ", err)
	}
	l.Task = stored
	return true
}

func (l *life) must(events ...task.Event) *life {
	l.t.Helper()
	for i, e := range events {
		if !l.try(e) {
			l.t.Fatal("event ", i, " changed nothing of a task that ", l.Stage().Predicate())
		}
	}
	return l
}

func ships(commit string) task.Event {
	worker := task.Actor{Name: "forge", Worker: "forge", Agent: true, Roles: []task.Role{task.AsWorker}}
	return worker.Request(task.Move{Action: task.Ship, Content: task.Content{Commit: commit}})
}

func passes(commit string, rules task.Rules) task.Event {
	return task.RecordProof(proof.Proof{Commit: commit, Passed: true}, rules)
}

// gateEnds runs the step that is due, to an outcome.
func (l *life) gateEnds(outcome task.Outcome) *life {
	step, _ := l.Next()
	run := task.Run{ID: l.now.String(), Worker: l.Worker, Step: step}
	return l.must(run.Take(l.now), run.Record(outcome))
}

func pick[T any](t *rapid.T, what string, among ...T) T {
	return rapid.SampledFrom(among).Draw(t, what)
}
