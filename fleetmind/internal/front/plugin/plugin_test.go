package plugin_test

import (
	"fmt"
	"maps"
	"strings"
	"testing"

	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/fleetmind/testbed/ledgertest"
	"github.com/clawcrew/clawcrew/fleetmind/testbed/natsd"
	"github.com/clawcrew/clawcrew/tools/bridge"
)

func team() object {
	return object{
		"workerAgentIds":   object{"smith": "forge", "painter": "pixel", "both": "forge"},
		"reviewerAgentIds": []string{"judge", "both"}, "pmAgentIds": []string{"boss"},
		"reviewerSenderIds": []string{"telegram:7"},
	}
}

func TestEachToolIsOpenOnlyToThoseEntitled(t *testing.T) {
	l := start(t, team())
	shipped := []task.Action{task.Ack, task.Ship}
	for verb, c := range map[string]struct {
		after []task.Action
		want  string
	}{
		"get":         {nil, "[smith][painter][both][judge][boss][stranger][]"},
		"list_active": {nil, "[smith][painter][both][judge][boss][stranger][]"},
		"ack":         {nil, "[smith][both]"},
		"ship":        {shipped[:1], "[smith][both]"},
		"block":       {nil, "[smith][both]"},
		"signoff":     {shipped, "[judge]"},
		"merge":       {append(shipped, task.Signoff), "[judge]"},
		"create":      {nil, "[boss]"},
		"unblock":     {[]task.Action{task.Block}, "[smith][both][boss]"},
		"rework":      {shipped, "[both][judge][boss]"},
		"reassign":    {nil, "[boss]"},
		"abandon":     {nil, "[boss]"},
	} {
		var got strings.Builder
		for _, agent := range []string{"smith", "painter", "both", "judge", "boss", "stranger", ""} {
			id := l.Do(l.Add(), c.after...)
			before := l.Task(id)
			params := object{
				"taskId":           id,
				"worker":           "forge",
				"reason":           "Why.",
				"project":          "demo",
				"definitionOfDone": "Done.",
				"agentId":          "boss",
			}
			if _, ok := l.tool("fleetmind_task_"+verb, object{"agentId": agent}, params); ok {
				got.WriteString("[" + agent + "]")
			} else {
				same(t, verb+" refused to "+agent, l.Task(id), before)
			}
		}
		same(t, "who may "+verb, got.String(), c.want)
	}
}

func TestUnblockWithABlankReasonIsRefused(t *testing.T) {
	l := start(t, team())
	blankReason := object{"taskId": l.Do(l.Add(), task.Block), "reason": " "}
	text, ok := l.tool("fleetmind_task_unblock", object{"agentId": "boss"}, blankReason)
	if ok || !strings.Contains(text, "the reason is empty") {
		t.Error(text)
	}
}

func TestListActiveFiltersByWorkerAndStatus(t *testing.T) {
	l := start(t, object{})
	delegated, accepted, others := l.Add(), l.Do(l.Add(), task.Ack), l.Do(l.Add(), task.Reassign)
	for want, params := range map[string]object{
		others: {"worker": "pixel"}, accepted: {"status": "accepted"}, delegated: {"worker": "forge", "status": "delegated"},
	} {
		text, _ := l.tool("fleetmind_task_list_active", nil, params)
		if strings.Count(text, "task_id") != 1 || !strings.Contains(text, want) {
			t.Errorf("%v gave %s", params, text)
		}
	}
}

func TestCreateRecordsTheCallingConversation(t *testing.T) {
	l := start(t, team())
	for key, c := range map[string]struct {
		from object
		want task.Route
	}{
		"slack thread": {
			object{"channel": "slack", "to": "channel:C1", "accountId": "work", "threadId": "1700000000.000100"},
			task.Route{Provider: "slack", Account: "work", Conversation: "C1", Thread: "1700000000.000100"},
		},
		"slack dm": {object{"channel": "slack", "to": "user:U1", "threadId": nil}, task.Route{Provider: "slack", Conversation: "user:U1"}},
		"telegram topic": {
			object{"channel": "telegram", "to": "telegram:-100", "threadId": 12}, task.Route{Provider: "telegram", Conversation: "-100", Thread: "12"},
		},
		"web chat": {object{"channel": "webchat", "to": "x"}, task.Route{}},
		"nowhere":  {nil, task.Route{}},
	} {
		text, _ := l.tool("fleetmind_task_create", object{"agentId": "boss", "deliveryContext": c.from},
			object{"key": key, "project": "demo", "worker": "forge", "definitionOfDone": "Done."})
		made := l.Task(task.IDForKey(key))
		route, routed := made.Route()
		gotTask := []any{route, made.DelegatedBy, made.Lifecycle, strings.Contains(text, "No receipt")}
		same(t, key, gotTask, []any{c.want, "boss", task.RequiresSignoff, !routed})
	}
}

func TestChatCommandChangesATaskOnlyForReviewers(t *testing.T) {
	l := start(t, team())
	id := l.Do(l.Add(func(d *task.Draft) { d.Title = "<!here>" }), task.Ack, task.Ship)
	own := l.Add(func(d *task.Draft) { d.Worker = "telegram:7" })
	l.Tamper(own, func(r *task.Record) { r.Status = task.Shipped })
	for _, c := range []struct {
		sender     string
		authorized bool
		args, want string
	}{
		{"telegram:7", false, "list", "not authorized"},
		{"telegram:7", false, "signoff " + id, "not authorized"},
		{"telegram:8", true, "signoff " + id, "not allowed"},
		{"slack:7", true, "merge " + id, "not allowed"},
		{"telegram:8", true, "list", id + " · shipped · forge"},
		{"telegram:8", true, "show " + id, "Title: ‹!here›"},
		{"telegram:8", true, "", "Needs you (2)"},
		{"telegram:7", true, "ship " + id, "Use: /fleetmind"},
		{"telegram:7", true, "show 0000dead", "no such task"},
		{"telegram:7", true, "rework " + id, "reason is empty"},
		{"telegram:7", true, "signoff " + own, "own work"},
		{"telegram:7", true, " Signoff\u00a0" + strings.ToUpper(id), "is signed off"},
		{"telegram:7", true, "rework " + id + "\nNo Logo", "is accepted"},
	} {
		channel, sender, _ := strings.Cut(c.sender, ":")
		request := bridge.ChatRequest{
			Args:               c.args,
			Channel:            channel,
			SenderID:           sender,
			IsAuthorizedSender: c.authorized,
		}
		got := l.chat(request)
		if !strings.Contains(got, c.want) {
			t.Errorf("%+v: got %q", c, got)
		}
	}
	same(t, "reason, history", []any{l.Task(id).ReworkReason, len(l.Task(id).History)}, []any{"No Logo", 5})
}

func TestBadConfigIsAnErrorAndNeverAQuietFallback(t *testing.T) {
	for want, config := range map[string]object{
		"without tableName": {"awsRegion": "us-west-2"},
		"tablename":         {"tablename": "tasks"},
		"subjectPrefix":     {"terminalEvents": object{"natsServers": []string{"127.0.0.1:1"}, "subjectPrefix": "fleet.*"}},
	} {
		if _, err := tryStart(t, config); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%v: got %v", config, err)
		}
	}
}

func TestShipPublishesOnceOverWhicheverBlockHasNATS(t *testing.T) {
	server, err := natsd.Start()
	must(t, err)
	defer server.Stop()
	for block, settings := range map[string]object{"terminalEvents": {}, "delegationEvents": {"agentId": "smith"}} {
		tap, err := server.Tap()
		must(t, err)
		defer tap.Close()
		config := team()
		settings["natsServers"], config[block] = []string{server.URL}, settings
		l := start(t, config)
		id := l.Do(l.Add(), task.Ack)
		for range 2 {
			l.tool("fleetmind_task_ship", object{"agentId": "smith"}, object{"taskId": id, "worker": "forge"})
		}
		r := l.Receipts()[0]
		same(t, block, tap.Messages(), []natsd.Message{
			{
				Subject: "fleetmind.task." + id + ".ship",
				Data: `{"v":"1.0","event":"ship","task_id":"` + id + `","project":"demo","worker":"forge","at":"` + string(
					r.At,
				) +
					`","terminal_event_id":"` + r.ID + `"}`,
			},
		})
	}
}

func TestHowARunEndedDecidesWhatBecomesOfItsTask(t *testing.T) {
	cases := map[string]struct {
		state object
		want  string
	}{
		"0000000a": {object{"status": "ok", "lastWords": "Which one?"}, "quiet: Which one?"},
		"0000000b": {object{"status": "ok", "lastWords": "NO_REPLY"}, "quiet: "},
		"0000000c": {object{"status": "error", "cutOff": true, "lastWords": "Half an"}, "quiet: Half an"},
		"0000000d": {object{"status": "timeout"}, "failed"},
		"0000000e": {
			object{"status": "error", "error": "too long for the rate limit", "failure": "context_overflow"},
			"failed",
		},
		"0000000f": {object{"status": "error", "error": "503", "failure": "overloaded"}, "unavailable: 503"},
		"00000010": {object{"status": "error", "error": "Gateway is draining"}, "unavailable: Gateway is draining"},
	}
	workers, agents := object{}, []string{}
	for id := range cases { // A worker for each, since an outage holds up all of a worker's tasks.
		workers[id], agents = id, append(agents, id)
	}
	l := start(t, object{"workerAgentIds": workers, "delegationEvents": object{"agentIds": agents}})
	l.hostCall = func(name string, params object) any {
		if name != "begin" {
			return nil
		}
		state := maps.Clone(cases[params["taskId"].(string)].state)
		state["done"], state["version"] = true, 1
		return state
	}
	l.serve("worker")
	for id := range cases {
		l.Add(func(d *task.Draft) { d.ID, d.Worker = id, id }) // Another process adds it, so only a sweep finds it.
	}
	for id, c := range cases {
		var got string
		ledgertest.Until(t, "the run of "+id, func() bool {
			if found := l.Task(id); found.State.Hold != nil {
				got = fmt.Sprintf("%s: %s", found.State.Hold.Kind, found.State.Hold.Words)
			} else if l.Logged.Count("run failed task="+id) > 0 {
				got = "failed"
			}
			return got != ""
		})
		same(t, id, got, c.want)
	}
	same(t, "whether the log names the ledger", l.Logged.Count("the ledger is the SQLite file"), 1)
}
