package demo

import (
	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/tools/internal/gateway"
	"github.com/clawcrew/clawcrew/tools/internal/standin"
)

// What the person and the model say.
const (
	// Request starts the story.
	Request    = "Add mean, median and a summary of both to stats. I want to sign off the summary myself."
	readerTask = "Read this repository, and say how its code and tests are laid out."
	finding    = "One function a file, each with a test beside it."
	plan       = "I made three tasks. The summary waits for the other two."
	falseClaim = "Added median. All tests pass."
	closing    = "Mean, median and the summary are ready on team."

	// The words that start our prompts, after a task's id.
	delegated = " has been delegated to you"
	sentBack  = " has been sent back to you"
	inReview  = " is ready for your review"
)

var meanID, medianID, summaryID = task.IDForKey("mean"), task.IDForKey("median"), task.IDForKey("summary")

type args = gateway.Config

// script gives the model its lines. Each reply reports some tokens, as a real model's does.
func script(g *gateway.Gateway) {
	play := func(match func(standin.Request) bool, replies ...standin.Reply) {
		g.Model.On(match, func(r standin.Request) standin.Reply { return replies[min(r.Step(), len(replies)-1)].Costing(4000) })
	}
	play(standin.Prompted(Request),
		standin.Use("spawn_agent", args{"agent": "reviewer", "task": readerTask, "cwd": Repository(g)}), standin.Say("I will have the code read first."))
	play(standin.Prompted(readerTask),
		together(standin.Use("read", args{"path": "sum.js"}), write("sum.js", "rewritten")), standin.Say(finding))
	play(standin.Announced(finding),
		together(create("mean", "worker-1", args{}), create("median", "worker-2", args{}),
			create("summary", "worker-1", args{"after": []string{"mean", "median"}, "lifecycle": "requires-human-signoff"})),
		// In a turn that a child's result starts, only this tool reaches the chat.
		standin.Use("message", args{"action": "send", "message": plan}), standin.Say("Done."))

	done := standin.Say("Done.")
	play(standin.Prompted(meanID+delegated),
		together(write("mean.js", meanCode), write("mean.test.js", testOf("mean", "4"))), ship(meanID, "worker-1", "Added mean."), done)
	play(standin.Prompted(medianID+delegated),
		together(write("median.js", wrongMedianCode), write("median.test.js", testOf("median", "2"))), ship(medianID, "worker-2", falseClaim), done)
	play(standin.Prompted(medianID+sentBack),
		write("median.js", medianCode), ship(medianID, "worker-2", "Added median. It sorts first now."), done)
	play(standin.Prompted(summaryID+delegated),
		together(write("summary.js", summaryCode), write("summary.test.js", testOf("summary", "'mean 4, median 2'"))),
		ship(summaryID, "worker-1", "Added summary, built on mean and median."), done)
	for _, id := range []string{meanID, medianID, summaryID} {
		play(standin.Prompted(id+inReview),
			standin.UseDeferred("fleetmind_task_review", args{"taskId": id, "verdict": "approve", "notes": "Correct, and tested."}), done)
	}
	play(standin.Prompted("The last open task of your plan has ended"), standin.Say(closing))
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

func create(function, worker string, params args) standin.Reply {
	params["key"], params["project"], params["worker"] = function, project, worker
	params["title"], params["definitionOfDone"] = "Add "+function, function+".js exports "+function+", and has a test."
	return standin.UseDeferred("fleetmind_task_create", params)
}

func ship(id, worker, summary string) standin.Reply {
	return standin.UseDeferred("fleetmind_task_ship", args{"taskId": id, "worker": worker, "summary": summary})
}
