package fleetmind

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/tools/internal/standin"
)

// pmWake starts the prompt that wakes the PM.
const pmWake = "FleetMind plan update"

// inPersonsTurn matches the turn of a person's message, and no wake that quotes it.
func inPersonsTurn(marker string) func(standin.Request) bool {
	return func(q standin.Request) bool { return standin.Prompted(marker)(q) && !standin.Prompted(pmWake)(q) }
}

func playing(steps ...standin.Reply) func(standin.Request) standin.Reply {
	steps = append(steps, standin.Say("done"))
	return func(q standin.Request) standin.Reply { return steps[min(q.Step(), len(steps)-1)] }
}

func (r rig) scriptForPerson(marker string, steps ...standin.Reply) {
	r.Model.On(inPersonsTurn(marker), playing(steps...))
}

// The PM is woken 5 s after a plan's end, so these requests come before, with and after its wake.
func requestsAfterLandings(t *testing.T, r rig) {
	phone := phones[3]
	work := func(key, worker string) args {
		return args{
			"key":              key,
			"project":          "capped",
			"worker":           worker,
			"lifecycle":        "shipped-is-done",
			"definitionOfDone": "It works.",
		}
	}
	// The request after one landing makes the plan that lands next.
	key := func(round int) string { return fmt.Sprint("round ", round) }
	id := func(round int) string { return task.IDForKey(key(round)) }
	delays := []time.Duration{0, 2 * time.Second, 4 * time.Second, 6 * time.Second}
	var finish []func()
	for round := range len(delays) + 1 {
		finish = append(finish, r.hold(delegated(id(round)), ship(id(round)).Costing(100)))
	}
	r.ask(phone, work(key(0), "forge"))

	for round, delay := range delays {
		summary, request := "Summary of "+id(round), "Next request after "+id(round)
		aboutRound := func(q standin.Request) bool {
			return standin.Prompted(pmWake)(q) && standin.Prompted("Task "+id(round))(q) &&
				standin.Prompted("last open task")(q)
		}
		steps := []standin.Reply{standin.Say(summary)}
		if round == len(delays)-1 {
			steps = []standin.Reply{use("create", work("follow-up", "nobody")), standin.Say(summary)}
		}
		r.Model.On(aboutRound, playing(steps...))
		r.scriptForPerson(request, use("create", work(key(round+1), "forge")), standin.Say("Answer to "+request))

		finish[round]()
		r.post(&r.Telegram.Posts, "shipped task "+id(round))
		time.Sleep(delay)
		r.Telegram.DM(phone, request)
		r.post(&r.Telegram.Posts, "Answer to "+request)
		r.post(&r.Telegram.Posts, summary)

		for _, wake := range r.Model.Requests.All(aboutRound) {
			if strings.Contains(string(wake.Body), request) {
				t.Errorf("the wake was given the request that came %s after the landing", delay)
			}
		}
		if r.task(id(round+1)).Plan == r.task(id(round)).Plan {
			t.Errorf("the request that came %s after the landing joined the finished plan", delay)
		}
	}

	// What a wake creates stays in its plan. The person's session hears of its reply.
	last, followUp := r.task(id(len(delays)-1)), r.task(task.IDForKey("follow-up"))
	if followUp.Plan != last.Plan {
		t.Errorf("the wake's task is in %s, and not in %s", followUp.Plan, last.Plan)
	}
	r.invoke("main", "abandon", args{"taskId": task.IDForKey("follow-up")}, false)
	if len(r.Model.Requests.All(inPersonsTurn("Summary of "+id(0)))) == 0 {
		t.Error("no later turn of the person's was told of the first summary")
	}
	r.cli("task", "abandon", "--task-id", id(len(delays)))
}
