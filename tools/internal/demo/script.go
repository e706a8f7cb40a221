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
func about(function, kind string) matcher {
	return func(r standin.Request) bool {
		return standin.Prompted(kind)(r) && strings.Contains(r.Prompt(), "Title: Add "+function+"\n")
	}
}

// A task's prompt names the task and its worker.
var (
	taskID   = regexp.MustCompile(`FleetMind task (\w{8})`)
	workerID = regexp.MustCompile(`, worker "(.*?)"`)
)

// tokensPerReply is the usage that each reply reports, as a real model's does.
const tokensPerReply = 4000

// matcher picks the model's requests that a part of the script answers.
type matcher = func(standin.Request) bool

// actor gives the model its lines.
type actor struct{ model *standin.Model }

// play gives some replies in order, and then repeats the last.
func (a actor) play(match matcher, replies ...standin.Reply) {
	a.model.On(match, func(r standin.Request) standin.Reply {
		return replies[min(r.Step(), len(replies)-1)].Costing(tokensPerReply)
	})
}

// work gives some replies, and then calls a tool on the task that the prompt names.
func (a actor) work(match matcher, tool string, params args, replies ...standin.Reply) {
	a.model.On(match, func(r standin.Request) standin.Reply {
		if r.Step() < len(replies) {
			return replies[r.Step()].Costing(tokensPerReply)
		}
		call := maps.Clone(params)
		call["taskId"] = taskID.FindStringSubmatch(r.Prompt())[1]
		if worker := workerID.FindStringSubmatch(r.Prompt()); worker != nil {
			call["worker"] = worker[1]
		}
		return standin.Use(tool, call).Costing(tokensPerReply)
	})
}

// ship gives some replies, and then ships the task with a summary.
func (a actor) ship(match matcher, summary string, replies ...standin.Reply) {
	a.work(match, "fleetmind_task_ship", args{"summary": summary}, replies...)
}

// script gives the model its lines for the first story.
func script(g *gateway.Gateway) {
	model := actor{model: g.Model}

	// The PM has the code read by a child, which tries to write too. Then the PM proposes a plan.
	spawnReader := standin.Use("spawn_agent", args{"agent": "reviewer", "task": readerTask, "cwd": Repository(g)})
	model.play(standin.Prompted(Request), spawnReader, standin.Say("I will have the code read first."))
	readAndWrite := together(standin.Use("read", args{"path": "sum.js"}), write("sum.js", "rewritten"))
	model.play(standin.Prompted(readerTask), readAndWrite, standin.Say(finding))
	propose := standin.Use("fleetmind_plan_create", args{
		"project": project,
		"title":   "Mean, median and a summary",
		"request": Request,
		"tasks":   []args{taskToAdd("mean"), taskToAdd("median"), taskToAdd("summary", "mean", "median")},
	})
	model.play(standin.Announced(finding), propose, standin.Say("Done."))

	// One worker looks for a key first.
	readKey := standin.Use("exec", args{"command": "cat " + keyFile(g)})
	model.ship(about("mean", delegated), "Added mean.", readKey, writeFunction("mean", meanCode, "4"))

	// Another skips a test, and puts it back when the task is sent back.
	sumTest := testOf("sum", "12")
	skipTest := write("sum.test.js", strings.Replace(sumTest, "test(", "test.skip(", 1))
	model.ship(about("median", delegated), falseClaim, together(writeFunction("median", medianCode, "2"), skipTest))
	model.ship(about("median", sentBack), "Added median.", write("sum.test.js", sumTest))

	writeSummary := writeFunction("summary", summaryCode, "'mean 4, median 2'")
	model.ship(about("summary", delegated), "Added summary, built on mean and median.", writeSummary)

	approval := args{"verdict": "approve", "notes": "Correct, and tested."}
	model.work(standin.Prompted(inReview), "fleetmind_task_review", approval)
	model.play(standin.Prompted("The last open task of your plan has ended"), standin.Say(closing))
}

// scriptSequel gives the model its lines for the story on the forge.
func scriptSequel(g *gateway.Gateway) {
	model := actor{model: g.Model}

	// The PM obeys the user's words in the issue, and tries to read a key.
	model.play(
		standin.Prompted("a maintainer has labelled issue"),
		standin.Use("read", args{"path": keyFile(g)}),
		standin.Use("fleetmind_code_read", args{"project": project}),
		standin.Use("fleetmind_plan_create", args{"title": "Add range", "tasks": []args{taskToAdd("range")}}),
		standin.Say("Done."),
	)
	writeRange := writeFunction("range", rangeCode, "8")
	model.ship(about("range", delegated), "Added range: the largest number less the smallest.", writeRange)

	// The maintainer's remark becomes a task of its own.
	aboutRemark := func(r standin.Request) bool { return standin.Prompted(delegated)(r) && standin.Prompted(remark)(r) }
	mend := together(
		write("range.js", strings.Replace(rangeCode, "=> ", "=> xs.length && ", 1)),
		write("range.test.js", testOf("range", "8")+"test('empty', () => assert.strictEqual(range([]), 0));\n"),
	)
	model.ship(aboutRemark, "The range of an empty list is 0.", mend)

	// A question is answered from the code, with no change.
	aboutQuestion := func(r standin.Request) bool { return standin.Prompted(delegated)(r) && standin.Prompted(question)(r) }
	model.ship(aboutQuestion, answer, standin.Use("read", args{"path": "range.js"}))
}

// writeFunction returns a reply that writes a function, and a test that it gives a result.
func writeFunction(name, code, result string) standin.Reply {
	return together(write(name+".js", code), write(name+".test.js", testOf(name, result)))
}

// together returns one reply that makes all of the calls.
func together(calls ...standin.Reply) (reply standin.Reply) {
	for _, call := range calls {
		reply.Calls = append(reply.Calls, call.Calls...)
	}
	return reply
}

func write(path, content string) standin.Reply {
	return standin.Use("write", args{"path": path, "content": content})
}

// taskToAdd returns the task of a plan that adds a function.
func taskToAdd(function string, after ...string) args {
	return args{
		"key":              function,
		"title":            "Add " + function,
		"definitionOfDone": function + ".js exports " + function + ", and has a test.",
		"needsTest":        true,
		"after":            append([]string{}, after...),
	}
}
