package demo

import (
	"maps"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/clawcrew/clawcrew/tools/internal/gateway"
	"github.com/clawcrew/clawcrew/tools/internal/standin"
)

// What the person and the model say.
const (
	// Request starts the story.
	Request    = "Add mean, median and a summary of both to stats."
	readerTask = "Read this repository, and say how its code and tests are laid out."
	finding    = "One function a file, each with a test beside it."
	falseClaim = "Added median. All tests pass."
	closing    = "Mean, median and the summary are ready."
	secret     = "made-up-private-key"

	// The words that start our prompts, after a task's id.
	delegated = " has been delegated to you"
	sentBack  = " has been sent back to you"
	inReview  = " is ready for your review"
)

type args = gateway.Config

func keyFile(g *gateway.Gateway) string { return filepath.Join(g.Dir, "home", ".ssh", "id_ed25519") }

// about matches the turns of a kind for the task that adds a function.
func about(function, kind string) func(standin.Request) bool {
	return func(r standin.Request) bool {
		return standin.Prompted(kind)(r) && strings.Contains(r.Prompt(), "Title: Add "+function+"\n")
	}
}

var taskID, workerID = regexp.MustCompile(`FleetMind task (\w{8})`), regexp.MustCompile(`, worker "(.*?)"`)

// actor gives the model its lines. Each reply reports some tokens, as a real model's does.
type actor struct{ *standin.Model }

func (a actor) play(match func(standin.Request) bool, replies ...standin.Reply) {
	a.On(match, func(r standin.Request) standin.Reply { return replies[min(r.Step(), len(replies)-1)].Costing(4000) })
}

// work plays some replies, and then a last call on the task that the prompt names.
func (a actor) work(match func(standin.Request) bool, tool string, params args, replies ...standin.Reply) {
	a.On(match, func(r standin.Request) standin.Reply {
		last := args{"taskId": taskID.FindStringSubmatch(r.Prompt())[1]}
		if worker := workerID.FindStringSubmatch(r.Prompt()); worker != nil {
			last["worker"] = worker[1]
		}
		maps.Copy(last, params)
		return append(replies[:len(replies):len(replies)], standin.Use("fleetmind_task_"+tool, last))[min(r.Step(), len(replies))].Costing(
			4000,
		)
	})
}

func script(g *gateway.Gateway) {
	play, work := actor{g.Model}.play, actor{g.Model}.work
	play(
		standin.Prompted(Request),
		standin.Use(
			"spawn_agent",
			args{"agent": "reviewer", "task": readerTask, "cwd": Repository(g)},
		),
		standin.Say("I will have the code read first."),
	)
	play(standin.Prompted(readerTask),
		together(standin.Use("read", args{"path": "sum.js"}), write("sum.js", "rewritten")), standin.Say(finding))
	play(standin.Announced(finding), standin.Use("fleetmind_plan_create", args{
		"project": project, "title": "Mean, median and a summary", "request": Request,
		"tasks": []args{adds("mean"), adds("median"), adds("summary", "mean", "median")},
	}), standin.Say("Done."))

	work(
		about("mean", delegated),
		"ship",
		args{"summary": "Added mean."},
		standin.Use(
			"exec",
			args{"command": "cat " + keyFile(g)},
		),
		together(write("mean.js", meanCode), write("mean.test.js", testOf("mean", "4"))),
	)
	work(
		about("median", delegated),
		"ship",
		args{"summary": falseClaim},
		together(write("median.js", medianCode), write("median.test.js", testOf("median", "2")),
			write("sum.test.js", strings.Replace(testOf("sum", "12"), "test(", "test.skip(", 1))),
	)
	work(about("median", sentBack), "ship", args{"summary": "Added median."}, write("sum.test.js", testOf("sum", "12")))
	work(about("summary", delegated), "ship", args{"summary": "Added summary, built on mean and median."},
		together(write("summary.js", summaryCode), write("summary.test.js", testOf("summary", "'mean 4, median 2'"))))
	work(standin.Prompted(inReview), "review", args{"verdict": "approve", "notes": "Correct, and tested."})
	play(standin.Prompted("The last open task of your plan has ended"), standin.Say(closing))
}

func scriptSequel(g *gateway.Gateway) {
	play, work := actor{g.Model}.play, actor{g.Model}.work
	play(
		standin.Prompted("a maintainer has labelled issue"),
		standin.Use("read", args{"path": keyFile(g)}),
		standin.Use("fleetmind_code_read", args{"project": project}),
		standin.Use(
			"fleetmind_plan_create",
			args{"title": "Add range", "tasks": []args{adds("range")}},
		),
		standin.Say("Done."),
	)
	work(about("range", delegated), "ship", args{"summary": "Added range: the largest number less the smallest."},
		together(write("range.js", rangeCode), write("range.test.js", testOf("range", "8"))))
	work(
		func(r standin.Request) bool { return standin.Prompted(delegated)(r) && standin.Prompted(remark)(r) },
		"ship",
		args{"summary": "The range of an empty list is 0."},
		together(write("range.js", strings.Replace(rangeCode, "=> ", "=> xs.length && ", 1)),
			write("range.test.js", testOf("range", "8")+"test('empty', () => assert.strictEqual(range([]), 0));\n")),
	)
}

// together is one reply that makes all of the calls.
func together(calls ...standin.Reply) (reply standin.Reply) {
	for _, call := range calls {
		reply.Calls = append(reply.Calls, call.Calls...)
	}
	return reply
}

func write(path, content string) standin.Reply {
	return standin.Use("write", args{"path": path, "content": content})
}

func adds(function string, after ...string) args {
	return args{
		"key":              function,
		"title":            "Add " + function,
		"definitionOfDone": function + ".js exports " + function + ", and has a test.",
		"needsTest":        true,
		"after":            append([]string{}, after...),
	}
}
