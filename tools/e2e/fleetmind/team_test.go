package fleetmind

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/tools/e2e/suite"
	"github.com/clawcrew/clawcrew/tools/internal/gateway"
	"github.com/clawcrew/clawcrew/tools/internal/standin"
)

// team gives the plugin a team with no AWS and no NATS, changed at each path of its config.
func team(t testing.TB, changes gateway.Config) rig {
	t.Helper()
	r := rig{shared.Get(t), t, nil}
	r.reconfigure(changes)
	t.Cleanup(func() { // so that no task of this test runs on into the next
		var open []task.Row
		suite.Must(
			t,
			json.Unmarshal(
				[]byte(r.cli("task", "list", "--json", "--status", "delegated,accepted", "--limit", "0")),
				&open,
			),
		)
		for _, row := range open {
			if row.Worker != "nobody" {
				_ = r.command("task", "abandon", "--task-id", row.ID).Run() // It may have ended meanwhile.
			}
		}
	})
	return r
}

func (r rig) reconfigure(changes gateway.Config) {
	r.t.Helper()
	const started = "the ledger is the SQLite file"
	before := len(r.Log(started))
	id, _ := newID()
	senders := []string{
		"telegram:" + approver,
		"slack:" + slackApprover,
		"unused:" + id,
	} // The last makes each config a new one.
	for _, phone := range phones {
		senders = append(senders, "telegram:"+phone)
	}
	workers := gateway.Config{}
	for _, worker := range []string{"forge", "anvil", "spare", "poor", "shaky", "boxed", "walled", "shut"} {
		workers[worker+"-agent"] = worker
	}
	all := gateway.Config{
		"tools": gateway.Config{
			"profile":   "coding",
			"alsoAllow": []string{"fleetmind-delegation", "released", "message", "spawn-agent"},
		},
		config: gateway.Config{
			"workerAgentIds":    workers,
			"reviewerAgentIds":  []string{"reviewer"},
			"pmAgentIds":        []string{"main"},
			"reviewerSenderIds": senders,
			"delegationEvents": gateway.Config{
				"agentIds":    slices.Sorted(maps.Keys(workers)),
				"concurrency": 12,
			},
			"terminalEvents": gateway.Config{},
		},
	}
	for path, value := range changes {
		top, _, _ := strings.Cut(path, ".")
		if !slices.Contains([]string{"plugins", "agents", "gateway", "memory"}, top) {
			path = config + "." + path
		}
		all[path] = value
	}
	suite.Must(r.t, r.Configure(all))
	suite.Must(r.t, r.WaitLog(r.t.Context(), started, before+1))
}

func TestTeamOnSQLiteAlone(t *testing.T) {
	together(t, team(t, gateway.Config{"delegationEvents.postReplies": true}), map[string]func(*testing.T, rig){
		"TaskGoesFromADMToMergedByAPerson": fromADMToMerged,
		"PMToolsAreOpenOnlyToThePM":        pmTools,
		"FailedRunIsTriedAgain":            failedRunIsTriedAgain,
		"OneTurnCreatesAtMostAHundred":     oneTurnCreatesAHundredTasks,
		"PersonDecidesOnTheBoard":          decidedOnTheBoard,
	})
}

// say sends a chat command, and returns the answer that has the words.
func (r rig) say(user, command string, words ...string) string {
	r.t.Helper()
	seen := len(
		r.Telegram.Posts.All(func(p standin.Post) bool { return p.Chat == user && standin.Saying(words...)(p) }),
	)
	r.Telegram.DM(user, command)
	var answers []standin.Post
	r.until("an answer to "+command, func() bool {
		answers = r.Telegram.Posts.All(
			func(p standin.Post) bool { return p.Chat == user && standin.Saying(words...)(p) },
		)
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

	leaked := r.Telegram.Posts.All(
		func(p standin.Post) bool { return p.Chat == outsider && strings.Contains(p.Text, id) },
	)
	if len(leaked) > 0 {
		t.Errorf("an unauthorized sender was told %+v", leaked)
	}
	if asked := r.Model.Requests.All(standin.Prompted("/fleetmind rework " + id)); len(asked) > 0 {
		t.Errorf("a model was asked: %s", asked[0].Prompt())
	}
}

func pmTools(t *testing.T, r rig) {
	if tools := visibleTools(t, r, "fourteen"); len(tools) != 14 {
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
	r.reaches(id, task.StageBlocked)
	r.invoke("main", "unblock", args{"taskId": id, "reason": "The key is in the vault."}, false)
	woken := r.woken(id + " has been unblocked")
	suite.Holds(t, woken.Prompt(), "The key is in the vault.")
	suite.Holds(t, string(woken.Body), "agent:forge-agent:fleetmind:"+id)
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
