package fleetmind

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/core/text"
	"github.com/clawcrew/clawcrew/tools/e2e/suite"
	"github.com/clawcrew/clawcrew/tools/internal/standin"
)

// inSight lists our tools that a model can call directly.
func inSight(q standin.Request) string {
	ours := slices.DeleteFunc(
		slices.Sorted(maps.Keys(q.Tools)),
		func(name string) bool { return !strings.HasPrefix(name, "fleetmind_") },
	)
	return strings.NewReplacer("fleetmind_task_", "", "fleetmind_", "").Replace(strings.Join(ours, " "))
}

func rolesAndTheirTools(t *testing.T, r rig, dir repository) {
	id, phone := task.IDForKey("steered"), phones[7]
	call := func(verb string, params args) standin.Reply { return standin.Use("fleetmind_"+verb, params) }
	r.Model.Script(
		"Steer this",
		call("code_read", args{"project": "asked", "search": "lower"}),
		call(
			"task_create",
			args{
				"key":              "steered",
				"project":          "asked",
				"worker":           "forge",
				"title":            "Steer",
				"definitionOfDone": "It works.",
			},
		),
		standin.Say("Planned."),
	)
	r.Model.Script(
		"Make it teal",
		call("task_update", args{"taskId": id, "description": "In teal.", "paths": []string{"steered.txt"}}),
		standin.Say("Revised."),
	)
	r.Model.Script(delegated(id), write("steered.txt", "teal\n"), standin.Say("I fixed it."))
	r.Model.Script(id+" is still open", call("task_ship", args{"taskId": id, "worker": "forge", "summary": "Teal."}))
	r.Model.Script(
		toReview(id),
		call("code_read", args{"search": "teal"}),
		call("task_review", args{"taskId": id, "verdict": "approve"}),
	)
	proposals := func(n int) (posts []standin.Post) {
		r.until("a proposal", func() bool {
			posts = r.Telegram.Posts.All(
				func(p standin.Post) bool { return p.Chat == phone && p.Buttons()["Start"] != "" },
			)
			return len(posts) == n
		})
		return posts
	}

	r.Telegram.DM(phone, "Steer this")
	proposals(1)
	suite.Holds(t, r.results("Steer this", 1)[0], "AGENTS.md:1:Write in lower case.")
	suite.Holds(t, r.woken("Steer this").System(), "the branch main", "sh test.sh", "│ Start")
	r.Telegram.DM(phone, "Make it teal")
	r.Telegram.Press(phone, proposals(2)[0], "Start")
	r.post(&r.Telegram.Posts, "has been revised")
	r.Telegram.Press(phone, proposals(2)[1], "Start")
	r.post(&r.Telegram.Posts, id, "landed on main")

	suite.Holds(t, dir.sh(t, "git show main:steered.txt"), "teal")
	suite.Holds(t, r.woken(delegated(id)).Prompt(), "In teal.", "only: steered.txt")
	suite.Holds(t, r.results(toReview(id), 1)[0], "steered.txt:1:teal")
	suite.Holds(t, string(text.JSON(r.task(id).Trail, "")), "write steered.txt", "fleetmind_code_read teal")
	calls := len(r.Model.Requests.All(standin.Prompted("FleetMind task " + id)))
	want := []any{
		"code_read plan_create rule_add abandon create get list_active reassign rework unblock update",
		"block ship",
		"code_read review",
		5,
	}
	got := []any{inSight(r.woken("Steer this")), inSight(r.woken(delegated(id))), inSight(r.woken(toReview(id))), calls}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("the tools of the PM, the worker and the reviewer, and the task's model calls (-want +got):\n%s", diff)
	}
}

func commandOnSlack(t *testing.T, r rig) {
	id, _ := newID()
	r.create(id, "nobody")
	suite.Must(t, r.Slack.Mention(t.Context(), slackOnlooker, "C0TYPED", "fleetmind abandon "+id+" mine"))
	r.woken("abandon " + id + " mine") // For anyone but an approver, it is a message like any other.
	suite.Must(t, r.Slack.Mention(t.Context(), slackApprover, "C0TYPED", "fleetmind abandon "+id+" needless"))
	r.post(&r.Slack.Posts, id+" is abandoned")
	if r.wakes(id+" needless") > 0 {
		t.Error("a model was asked")
	}
}
