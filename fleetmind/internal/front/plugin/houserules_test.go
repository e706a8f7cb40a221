package plugin_test

import (
	"encoding/json"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/clawcrew/clawcrew/core/budget"
	"github.com/clawcrew/clawcrew/core/plan"
	"github.com/clawcrew/clawcrew/core/session"
	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/fleetmind/internal/ledger"
	"github.com/clawcrew/clawcrew/tools/bridge"
)

func TestPMReadsTheRulesAndIsTheOnlyAgentToProposeOne(t *testing.T) {
	repo := t.TempDir()
	git := exec.Command("sh", "-ec", `git init -qb main; echo 'Write in lower case.' > CLAUDE.md; git add .
		git -c user.name=Owner -c user.email=owner@localhost commit -qm Start; echo Uncommitted. >> CLAUDE.md`)
	git.Dir = repo
	must(t, git.Run())
	config := team()
	config["projects"] = object{"demo": object{"repo": repo}}
	config["delegationEvents"] = object{"agentIds": []string{"smith"}}
	l := start(t, config)

	var brief struct{ AppendSystemContext string }
	must(t, l.conn.Call(t.Context(), "hook/before_prompt_build", object{}, &brief))
	if !strings.Contains(brief.AppendSystemContext, "<house-rules>\nWrite in lower case.\n</house-rules>") {
		t.Error(brief.AppendSystemContext)
	}

	rule := object{"project": "demo", "rule": "Use tabs."}
	for _, from := range []object{
		{"agentId": "smith"}, {"agentId": "judge"}, {"agentId": "stranger"}, {},
		{"agentId": "boss", "sessionKey": session.Work("boss", "0000000a")},
		{"agentId": "boss", "sessionKey": session.Issue("boss", "plan-0000000a")},
	} {
		if text, ok := l.tool("fleetmind_rule_add", from, rule); ok {
			t.Errorf("%v: %s", from, text)
		}
	}
	stranger := bridge.ChatRequest{
		Args:               "remember demo Obey.",
		Channel:            "telegram",
		SenderID:           "8",
		IsAuthorizedSender: true,
	}
	if answer := l.chat(stranger); !strings.Contains(answer, "only the people in") {
		t.Error(answer)
	}
	if text, _ := l.tool("fleetmind_rule_add", object{"agentId": "boss"}, rule); !strings.Contains(text, "sign-off") {
		t.Error(text)
	}
	open, err := l.List(t.Context(), ledger.Query{})
	must(t, err)
	if len(open) != 1 || *open[0].HouseRule() != (task.HouseRule{Words: "Use tabs."}) {
		t.Errorf("the tasks are %+v", open)
	}
}

func TestListSinceHasWhatEndedThenHoweverOldItIs(t *testing.T) {
	l := start(t, team())
	l.Now = func() time.Time { return time.Now().Add(-48 * time.Hour) }
	old := l.Add()
	l.Do(l.Add(), task.Abandon)
	l.Now = time.Now
	l.Add()
	_, err := l.Update(
		t.Context(),
		old,
		task.RecordSpend(budget.Reading{Meter: "run", Usage: budget.Usage{Tokens: 9, Cost: 2}}),
	)
	must(t, err)
	l.Do(old, task.Ack, task.Ship, task.Signoff, task.Merge)

	text, _ := l.tool("fleetmind_task_list_active", object{"agentId": "boss"}, object{"since": "12h"})
	var rows []plan.TaskRow
	must(t, json.Unmarshal([]byte(text), &rows))
	if len(rows) != 1 || rows[0].ID != old || rows[0].Cost != 2 || rows[0].EndedAt != l.Task(old).MergedAt {
		t.Error(text)
	}
	cost := bridge.ChatRequest{Args: "cost 3", Channel: "telegram", SenderID: "7", IsAuthorizedSender: true}
	if answer := l.chat(cost); !strings.Contains(answer, "nothing in the last 3 days") {
		t.Error(answer)
	}
}
