package plan_test

import (
	"strings"
	"testing"

	"github.com/clawcrew/clawcrew/core/plan"
)

func TestBadFileIsRefusedWithItsCause(t *testing.T) {
	for file, want := range map[string]string{
		``:                                           "it is empty",
		`{"tasks": [`:                                "cut short",
		`[{"definitionOfDone": "x"}]`:                "a plan is one JSON object",
		"{\n\"tasks\": [],\n}":                       "line 3: invalid character",
		`{"tasks": [{"dod": "x"}]}`:                  `unknown field "dod"; a plan has project, title, request, tasks, maxCost, planId, and each task has key, project, worker, definitionOfDone`,
		"{\"tasks\": [\n{\"after\":\"a\"}]}":         "line 2: tasks.after has a JSON string, where it needs a list",
		"{\"tasks\": [],\n\"Tasks\": []}":            `line 2: "Tasks" is given twice`,
		`{"tasks": [{"after": ["a"], "after": []}]}`: `line 1: "after" is given twice`,
		"{}\n{}":                                     "more after the plan, which ends on line 1",
		"{\"title\": \"Caf\xe9\"}":                   "save it as UTF-8",
	} {
		if _, err := plan.ReadSpec(strings.NewReader(file)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", file, err, want)
		}
	}
}

func FuzzReadSpec(f *testing.F) {
	f.Add(`{"project": "calc", "tasks": [{"key": "a", "worker": "forge", "definitionOfDone": "It adds."}]}`)
	f.Add(`{"tasks": [{"after": 1}]} x`)
	f.Fuzz(func(t *testing.T, file string) {
		s, err := plan.ReadSpec(strings.NewReader(file))
		if err != nil {
			return
		}
		if c, err := newWorld(t).submit(plan.Whole(person, s, fromPM)); err == nil {
			must(t, c.Plan.Load())
		}
	})
}
