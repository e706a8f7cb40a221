package fleetmind

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/tools/e2e/suite"
	"github.com/clawcrew/clawcrew/tools/internal/gateway"
	"github.com/clawcrew/clawcrew/tools/internal/standin"
	"github.com/clawcrew/clawcrew/tools/internal/testbed"
)

const table = "fleet-tasks"

var fleet *testbed.Fleet

// startServers leaves NATS stopped and the table unmade: the gateway must start without them.
func startServers(ctx context.Context, g *gateway.Gateway) (err error) {
	fleet, err = testbed.StartFleet(ctx)
	if err != nil {
		return err
	}
	g.Env = append(g.Env, fleet.Env...)
	if err := fleet.CutOffTable(table); err != nil {
		return err
	}
	return fleet.StopNATS()
}

// originalConfig has no key that the TypeScript plugin lacks.
func originalConfig() gateway.Config {
	servers := []string{fleet.NATSURL}
	return gateway.Config{
		"tableName": table, "awsRegion": fleet.Region,
		"workerAgentIds":   gateway.Config{"forge-agent": "forge", "reviewer": "pixel"},
		"reviewerAgentIds": []string{"reviewer"},
		"terminalEvents":   gateway.Config{"natsServers": servers, "subjectPrefix": "fleetmind", "pmAgentId": "main"},
		"delegationEvents": gateway.Config{
			"natsServers": servers, "subjectPrefix": "fleetmind", "agentId": "forge-agent",
			"workerHomeSlack": gateway.Config{"accountId": "default", "conversationId": "C0HOME"},
		},
	}
}

func TestDropInOnDynamoDBAndNATS(t *testing.T) {
	r := rig{shared.Get(t), t, []string{"--table", table}}
	defer fleet.Close()
	suite.Must(t, r.Configure(gateway.Config{config: originalConfig(), "tools": gateway.Config{"profile": "full"}}))

	// Both services start with NATS and DynamoDB down, and recover by themselves.
	suite.Must(t, r.WaitLog(t.Context(), "NATS is out of reach", 2))
	suite.Must(t, r.WaitLog(t.Context(), "the ledger is out of reach", 2))
	suite.Must(t, r.WaitLog(t.Context(), "the ledger is the DynamoDB table "+table, 1))
	suite.Must(t, fleet.RestoreTable(table))
	r.cli("table", "create")
	offline, _ := newID()
	r.Model.Script(offline, ship(offline))
	r.create(offline, "forge", "--thread", ownChannel(offline))
	suite.Must(t, fleet.ResumeNATS())
	suite.Must(t, r.WaitLog(t.Context(), "listening to NATS", 2))
	r.woken(offline)

	r.flags = append(r.flags, "--nats", fleet.NATSURL)
	together(t, r, map[string]func(*testing.T, rig){
		"AgentsSeeExactlySevenTools":         agentsSeeExactlySevenTools,
		"GatesHoldInsideEachTool":            gatesHold,
		"WorkerIsWokenInItsThreadAndShips":   workerIsWokenInItsThread,
		"HomeChannelGetsAFreshThread":        homeChannelGetsAFreshThread,
		"FailedSlackSendStopsNothingForEver": failedSendIsRetried,
		"NoNameBecomesAMentionOrAHiddenLink": noNameBecomesAMention,
	})
	t.Run("DoctorPassesThroughTheHostCommand", func(t *testing.T) { doctorPasses(t, rig{r.Gateway, t, r.flags}) })
}

var toolName = regexp.MustCompile(`fleetmind_(task|plan)_[a-z_]+`)

// visibleTools returns the verbs of the tools that the host offers an agent's model.
func visibleTools(t *testing.T, r rig, marker string) (verbs []string) {
	t.Helper()
	request, err := r.Play(
		t.Context(),
		"agent:forge-agent:"+marker,
		marker,
		standin.Use("tool_search", args{"query": "fleetmind task", "limit": 50}),
	)
	suite.Must(t, err)
	for _, name := range toolName.FindAllString(string(request.Body), -1) {
		verbs = append(verbs, strings.TrimPrefix(name, "fleetmind_task_"))
	}
	slices.Sort(verbs)
	return slices.Compact(verbs)
}

func agentsSeeExactlySevenTools(t *testing.T, r rig) {
	want := []string{"ack", "block", "get", "list_active", "merge", "ship", "signoff"}
	if diff := cmp.Diff(want, visibleTools(t, r, "seven")); diff != "" {
		t.Error(diff)
	}
}

func gatesHold(t *testing.T, r rig) {
	id, thread := newID()
	r.create(id, "pixel", "--thread", permalink(thread))
	asPixel, one := args{"taskId": id, "worker": "pixel"}, args{"taskId": id}
	suite.Holds(t, r.invoke("stranger", "ack", asPixel, true), "workerAgentIds")
	suite.Holds(t, r.invoke("forge-agent", "ack", asPixel, true), "wrong worker")
	suite.Holds(t, r.invoke("reviewer", "ship", asPixel, true), "wrong status", "ack")
	r.invoke("reviewer", "ack", asPixel, false)
	r.invoke("reviewer", "ship", asPixel, false)
	suite.Holds(t, r.invoke("forge-agent", "signoff", one, true), "reviewerAgentIds")
	suite.Holds(t, r.invoke("reviewer", "signoff", one, true), "own work")
	got := r.invoke("stranger", "get", one, false)
	want := r.cli("task", "get", "--json", "--task-id", id)
	if got+"\n" != want {
		t.Errorf("the tool gave %s, and the command %s", got, want)
	}
}

func workerIsWokenInItsThread(t *testing.T, r rig) {
	id, thread := newID()
	r.Model.Script(id, use("ack", args{"taskId": id, "worker": "forge"}), ship(id))
	r.create(id, "forge", "--thread", permalink(thread))
	for range 3 {
		suite.Must(
			t,
			fleet.Publish(
				"fleetmind.delegation.forge",
				fmt.Sprintf(`{"v":"1.0","event":"delegation","task_id":%q}`, id),
			),
		)
	}
	for _, words := range []string{"forge accepted task ", "forge shipped task "} {
		if post := r.post(&r.Slack.Posts, words+id); post.Chat != "C0PLAN" || post.Thread != thread {
			t.Errorf("posted %+v", post)
		}
	}
	last, err := r.Model.Requests.Wait(
		t.Context(),
		"the turn's last call",
		func(q standin.Request) bool { return standin.Prompted(id)(q) && q.Step() == 1 },
	)
	suite.Must(t, err)
	suite.Holds(t, strings.Join(last.Results(), "\n"), "is accepted")
	suite.Holds(t, string(last.Body), "agent:forge-agent:fleetmind:"+id)
	if last.Model != "other" || r.wakes(id) != 1 {
		t.Errorf("%d wakes, on model %q and not the agent's own", r.wakes(id), last.Model)
	}
	r.invoke("reviewer", "signoff", args{"taskId": id}, false)
	r.invoke("reviewer", "merge", args{"taskId": id}, false)
}

// homeChannelGetsAFreshThread plays FleetMind's CLI, which writes no outbox item.
func homeChannelGetsAFreshThread(t *testing.T, r rig) {
	id, thread := newID()
	r.create(id, "nobody")
	update := func(expression string, values args) {
		suite.Must(t, fleet.UpdateItem(args{
			"TableName": table, "Key": args{"PK": args{"S": task.Key(id)}}, "UpdateExpression": expression,
			"ExpressionAttributeValues": values, "ExpressionAttributeNames": args{"#s": "status"},
		}))
	}
	s := func(text string) args { return args{"S": text} }
	update(
		"SET worker = :w, delivery_context = :c, #s = :s",
		args{":w": s("forge"), ":s": s("delegated"), ":c": args{"M": args{
			"provider": s("slack"), "accountId": s("default"), "conversationId": s("C0PLAN"), "threadId": s(thread),
		}}},
	)
	suite.Must(
		t,
		fleet.Publish("fleetmind.delegation.forge", fmt.Sprintf(`{"v":"1.0","event":"delegation","task_id":%q}`, id)),
	)
	opening := r.post(&r.Slack.Posts, "accepted task "+id)
	if opening.Chat != "C0HOME" || opening.Thread != "" {
		t.Errorf("posted %+v", opening)
	}
	suite.Holds(t, string(r.woken(id).Body), "agent:forge-agent:fleetmind:"+id)

	update(
		"SET #s = :s, GSI2PK = :k, shipped_at = :at",
		args{":s": s("shipped"), ":k": s("STATUS#shipped"), ":at": s("2030-01-01T00:00:00Z")},
	)
	suite.Must(
		t,
		fleet.Publish(
			"fleetmind.task."+id+".ship",
			fmt.Sprintf(`{"v":"1.0","event":"ship","task_id":%q,"worker":"forge"}`, id),
		),
	)
	if receipt := r.post(&r.Slack.Posts, "shipped task "+id); receipt.Chat != "C0PLAN" || receipt.Thread != thread {
		t.Errorf("posted %+v", receipt)
	}
}

func failedSendIsRetried(t *testing.T, r rig) {
	id, thread := newID()
	var mended atomic.Bool
	r.Slack.Refusing.Store(new(func(p standin.Post) bool { return p.Thread == thread && !mended.Load() }))
	r.Model.Script(id, ship(id))
	r.create(id, "forge", "--thread", permalink(thread))
	r.post(&r.Slack.Refused, "accepted task "+id)
	r.post(&r.Slack.Refused, "shipped task "+id)
	mended.Store(true)
	r.post(&r.Slack.Posts, "shipped task "+id)
}

func noNameBecomesAMention(t *testing.T, r rig) {
	id, thread := newID()
	const worker = "<!channel> <@U1>"
	title := `&lt;!here&gt; &#60;@U2&#62; \<#C1> [a](https://a.example) <https://b.example|b> www.c.example @everyone`
	r.create(id, worker, "--thread", permalink(thread), "--title", title)
	r.cli("task", "block", "--task-id", id, "--worker", worker, "--reason", title)
	post := r.post(&r.Slack.Posts, "blocked on task "+id)
	if live := regexp.MustCompile(`<[!@#]|\|[ab]>|@\w`).FindString(post.Text); live != "" {
		t.Errorf("%q is live in %q", live, post.Text)
	}
	suite.Holds(t, post.Text, "channel", "everyone", "https://a.example", "www.c.example")
}

func doctorPasses(t *testing.T, r rig) {
	r.until(
		"the outbox to empty",
		func() bool { return strings.Contains(r.cli("outbox", "list"), "Every receipt is delivered") },
	)
	out, err := r.OpenClaw(t.Context(), "fleetmind", "doctor")
	if err != nil {
		t.Errorf("%v: %s", err, out)
	}
	suite.Holds(
		t,
		out,
		"OK      host",
		"OK      agents",
		"OK      tools",
		"OK      ledger: DynamoDB table "+table,
		"OK      indexes",
		"OK      nats",
	)
}
