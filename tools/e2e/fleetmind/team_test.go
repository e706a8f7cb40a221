package fleetmind

import (
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/tools/e2e/suite"
	"github.com/clawcrew/clawcrew/tools/internal/gateway"
	"github.com/clawcrew/clawcrew/tools/internal/standin"
)

// team reloads the plugin for a team with no AWS and no NATS.
func team(t *testing.T, service gateway.Config) rig {
	t.Helper()
	r := rig{shared.Get(t), t, nil}
	const started = "the ledger is the SQLite file"
	before := len(r.Log(started))
	service["agentId"] = "forge-agent"
	tools := gateway.Config{"profile": "coding", "alsoAllow": []string{"fleetmind-delegation"}}
	suite.Must(t, r.Configure(gateway.Config{"tools": tools, config: gateway.Config{
		"workerAgentIds": gateway.Config{"forge-agent": "forge"}, "reviewerAgentIds": []string{"reviewer"},
		"pmAgentIds": []string{"main"}, "reviewerSenderIds": []string{"telegram:" + approver},
		"delegationEvents": service, "terminalEvents": gateway.Config{},
	}}))
	suite.Must(t, r.WaitLog(t.Context(), started, before+1))
	return r
}

func TestTeamOnSQLiteAlone(t *testing.T) {
	r := team(t, gateway.Config{"postReplies": true, "concurrency": 8})
	joins := orphanARun(t, r) // The other tests fill the wait for its lease to lapse.
	together(t, r, map[string]func(*testing.T, rig){
		"SecondWakeJoinsTheRunThatOutlivedItsProcess": joins,
		"TaskGoesFromADMToMergedByAPerson":            fromADMToMerged,
		"PMToolsAreOpenOnlyToThePM":                   pmTools,
		"FailedRunIsTriedAgain":                       failedRunIsTriedAgain,
	})
}

// say sends a chat command, and returns the answer that has the words.
func (r rig) say(user, command string, words ...string) string {
	r.t.Helper()
	seen := len(r.Telegram.Posts.All(func(p standin.Post) bool { return p.Chat == user && standin.Saying(words...)(p) }))
	r.Telegram.DM(user, command)
	var answers []standin.Post
	r.until("an answer to "+command, func() bool {
		answers = r.Telegram.Posts.All(func(p standin.Post) bool { return p.Chat == user && standin.Saying(words...)(p) })
		return len(answers) > seen
	})
	return answers[seen].Text
}

func fromADMToMerged(t *testing.T, r rig) {
	id := task.IDForKey("login page")
	r.Model.Script("please delegate", use("create", args{
		"key": "login page", "project": "site", "worker": "forge", "title": "Login", "definitionOfDone": "It loads.",
	}))
	r.Model.Script(id+" has been delegated", ship(id), standin.Say("First try is in."))
	r.Model.Script(id+" has been sent back", ship(id), standin.Say("Second try is in."))
	r.Telegram.DM(approver, "please delegate")
	for _, words := range []string{"forge shipped task " + id, "First try is in."} {
		if post := r.post(&r.Telegram.Posts, words); post.Chat != approver {
			t.Errorf("posted %+v", post)
		}
	}

	r.Telegram.DM(outsider, "/fleetmind show "+id)
	r.say(onlooker, "/fleetmind list", id, "shipped", "Login")
	r.say(onlooker, "/fleetmind signoff "+id, "not allowed")
	r.say(approver, "/fleetmind rework "+id+" The logo is missing", id+" is accepted")
	suite.Holds(t, r.woken(id+" has been sent back").Prompt(), "The logo is missing")
	suite.Holds(t, string(r.woken(id+" has been sent back").Body), "First try is in.")
	r.post(&r.Telegram.Posts, "Second try is in.")
	r.say(approver, "/fleetmind signoff "+id, id+" is signed off")
	r.say(approver, "/fleetmind merge "+id, id+" is merged")
	suite.Holds(t, r.say(onlooker, "/fleetmind show "+id, "History"), "All done.", "signoff by telegram", approver)

	if leaked := r.Telegram.Posts.All(func(p standin.Post) bool { return p.Chat == outsider && strings.Contains(p.Text, id) }); len(leaked) > 0 {
		t.Errorf("an unauthorized sender was told %+v", leaked)
	}
	if asked := r.Model.Requests.All(standin.Prompted("/fleetmind")); len(asked) > 0 {
		t.Errorf("a model was asked: %s", asked[0].Prompt())
	}
}

func pmTools(t *testing.T, r rig) {
	if tools := visibleTools(t, r, "twelve"); len(tools) != 12 {
		t.Errorf("the tools are %v", tools)
	}
	id, _ := newID()
	create := args{"key": id, "project": "demo", "worker": "nobody", "definitionOfDone": "It works."}
	suite.Holds(t, r.invoke("forge-agent", "create", create, true), "pmAgentIds")
	r.invoke("main", "create", create, false)
	suite.Holds(t, r.invoke("main", "create", create, false), "already exists")
	r.invoke("reviewer", "reassign", args{"taskId": id, "worker": "forge"}, true)

	r.Model.Script(id+" has been delegated", use("block", args{"taskId": id, "worker": "forge", "reason": "No key."}))
	r.invoke("main", "reassign", args{"taskId": id, "worker": "forge"}, false)
	r.until("the block", func() bool { return r.task(id).Status == task.Blocked })
	r.invoke("main", "unblock", args{"taskId": id, "reason": "The key is in the vault."}, false)
	woken := r.woken(id + " has been unblocked")
	suite.Holds(t, woken.Prompt(), "The key is in the vault.")
	suite.Holds(t, string(woken.Body), "agent:forge-agent:main")
	r.invoke("main", "abandon", args{"taskId": id}, false)
}

func failedRunIsTriedAgain(t *testing.T, r rig) {
	id, thread := newID()
	r.Model.Script(id, standin.Reply{Status: 400})
	r.Model.On(func(q standin.Request) bool {
		return standin.Prompted(id)(q) && standin.Prompted("cut short")(q) && q.Step() == 0
	},
		func(standin.Request) standin.Reply { return ship(id) })
	r.create(id, "forge", "--thread", permalink(thread))
	r.post(&r.Slack.Posts, "shipped task "+id)
}

// orphanARun kills the plugin's process in the middle of a run, and returns the test of what follows.
func orphanARun(t *testing.T, r rig) func(*testing.T, rig) {
	id, thread := newID()
	finish := make(chan struct{})
	r.Model.On(standin.Prompted(id), func(q standin.Request) standin.Reply {
		select {
		case <-finish:
		case <-q.Gone:
		}
		return standin.Say("Finished " + id)
	})
	r.create(id, "forge", "--thread", permalink(thread))
	r.woken(id)
	suite.Must(t, r.KillPlugin(t.Context(), binary))
	return func(t *testing.T, r rig) {
		suite.Must(t, r.WaitLog(t.Context(), "waking the worker task="+id, 2))
		close(finish)
		r.post(&r.Slack.Posts, "Finished "+id)
		if claim := r.task(id).Claim; r.wakes(id) != 1 || !claim.Settled() {
			t.Errorf("the model was woken %d times, and the claim is %+v", r.wakes(id), claim)
		}
	}
}

func TestQuietAndSlowWorkers(t *testing.T) {
	r := team(t, gateway.Config{"idleMinutes": idle.Minutes(), "runTimeoutMinutes": 0.25})
	together(t, r, map[string]func(*testing.T, rig){
		"WorkerIsWokenAgainOnlyWhenItsChildIsQuietToo": childKeepsWorkerAwake,
		"RunThatTimesOutIsAFailure":                    timedOutRunFails,
	})
}

const idle = 4 * time.Second

func childKeepsWorkerAwake(t *testing.T, r rig) {
	id, thread := newID()
	const childTask = "toil-for-a-while"
	var mu sync.Mutex
	var asked, lastCall, runEnded time.Time // lastCall is the start of the child's last finished call.
	r.Model.On(standin.Prompted(id+" has been delegated"), func(q standin.Request) standin.Reply {
		if q.Step() == 0 {
			return standin.UseDeferred("sessions_spawn", args{"task": childTask})
		}
		// The worker's run ends once its child is at work. If it never is, the test's own wait fails.
		_, _ = r.Model.Requests.Wait(t.Context(), "the child", func(q standin.Request) bool { return standin.Prompted(childTask)(q) && q.Step() > 0 })
		mu.Lock()
		defer mu.Unlock()
		runEnded = time.Now()
		return standin.Say("My child is on it.")
	})
	r.Model.On(standin.Prompted(childTask), func(q standin.Request) standin.Reply {
		time.Sleep(idle / 8) // The child is slow on purpose.
		mu.Lock()
		defer mu.Unlock()
		if lastCall, asked = asked, time.Now(); !runEnded.IsZero() && time.Since(runEnded) > idle*3/2 {
			return standin.Say("Toiled.")
		}
		return use("list_active", args{"limit": q.Step()%100 + 1})
	})
	r.create(id, "forge", "--thread", permalink(thread))
	suite.Must(t, r.WaitLog(t.Context(), "task="+id+" cause=nudge", 1))
	mu.Lock()
	if quiet := time.Since(lastCall); lastCall.IsZero() || quiet < idle {
		t.Errorf("the worker was woken %s after its child called a tool", quiet)
	}
	mu.Unlock()
	r.cli("task", "abandon", "--task-id", id)
}

func timedOutRunFails(t *testing.T, r rig) {
	id, thread := newID()
	r.Model.On(standin.Prompted(id), func(q standin.Request) standin.Reply {
		<-q.Gone
		return standin.Say("Too late.")
	})
	r.create(id, "forge", "--thread", permalink(thread))
	suite.Must(t, r.WaitLog(t.Context(), "run failed task="+id, 1))
	r.cli("task", "abandon", "--task-id", id)
}
