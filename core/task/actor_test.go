package task_test

import (
	"errors"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/clawcrew/clawcrew/core/task"
)

var actors = map[string]task.Actor{
	"worker":   {Name: "forge-agent", Agent: true, Worker: "forge", Roles: []task.Role{task.AsWorker}},
	"reviewer": {Name: "reviewer", Agent: true, Roles: []task.Role{task.AsReviewer}},
	"pm":       {Name: "pm", Agent: true, Roles: []task.Role{task.AsPM}},
	"shell":    {Name: "cli:me", Roles: []task.Role{task.AsShell}},
	"person":   {Name: "telegram:7", Roles: []task.Role{task.AsApprover}},
	"onlooker": {Name: "telegram:8"},
	"stranger": {Name: "stranger", Agent: true},
}

func TestWhoMayDoWhat(t *testing.T) {
	for action, want := range map[task.Action][2]string{ // without a repository, and with one
		task.Create:   {"pm shell", "pm shell"},
		task.Ship:     {"shell worker", "shell worker"},
		task.Signoff:  {"person reviewer shell", "person"},
		task.Merge:    {"person reviewer shell", "person"},
		task.Answer:   {"person", "person"},
		task.Pause:    {"person", "person"},
		task.Unblock:  {"person pm shell worker", "person pm worker"},
		task.Rework:   {"person pm reviewer shell", "person pm reviewer"},
		task.Reassign: {"person pm shell", "person pm"},
		task.Abandon:  {"person pm shell", "person pm"},
		task.Review:   {"", ""},
		task.Land:     {"", ""},
	} {
		var got [2]string
		for i, inRepo := range []bool{false, true} {
			got[i] = strings.Join(slices.DeleteFunc(slices.Sorted(maps.Keys(actors)), func(name string) bool {
				_, err := actors[name].Admit(action, inRepo)
				return errors.Is(err, task.NotAllowed)
			}), " ")
		}
		same(t, string(action), got, want)
	}
}

func TestNoAgentMergesItsOwnWork(t *testing.T) {
	both := task.Actor{
		Name:   "forge-agent",
		Agent:  true,
		Worker: "forge",
		Roles:  []task.Role{task.AsWorker, task.AsReviewer},
	}
	done := in(t, task.Shipped, task.ShippedIsDone)
	_, own := task.Next(done, both.Request(task.Move{Action: task.Merge}), "op", epoch)
	_, other := task.Next(done, actors["reviewer"].Request(task.Move{Action: task.Merge}), "op", epoch)
	same(t, "refused, and by another", []any{errors.Is(own, task.OwnWork), other}, []any{true, nil})
}

func TestAllowedNowIsWhatThisActorCanDo(t *testing.T) {
	shipped := in(t, task.Shipped, task.RequiresSignoff)
	same(
		t,
		"a person",
		shipped.AllowedTo(actors["person"], epoch),
		[]task.Action{task.Signoff, task.Rework, task.Update, task.Reassign, task.Abandon},
	)
	same(t, "an onlooker", shipped.AllowedTo(actors["onlooker"], epoch), nil)
}
