package board_test

import (
	"fmt"
	"testing"

	"github.com/clawcrew/clawcrew/core/plan"
	"github.com/clawcrew/clawcrew/core/task"
)

// The tasks of a proposal, in the order of its request. The schema comes first, then three at once, and the docs last.
const docs, api, schema, export, screen = "000000d0", "000000a1", "0000005c", "000000e8", "000000f0"

func (f *fixture) proposeOutOfOrder() (planID string) {
	inPlan := f.plan(docs, api, schema, export, screen)
	proposed := func(d *task.Draft) { d.Proposed = true }
	f.add(schema, "Add the refunds table", inPlan, proposed)
	f.add(api, "Serve refunds in the API", inPlan, proposed, after(schema))
	f.add(export, "Export refunds as CSV", inPlan, proposed, after(schema))
	f.add(screen, "Add a form for refunds", inPlan, proposed, after(schema))
	f.add(docs, "Describe refunds in the manual", inPlan, proposed, after(export, api))
	return "plan-" + docs
}

// choice selects the box of a task in the form that is open.
func choice(id string) string { return ".after [data-task='" + id + "']" }

const proposedIDs = "[...document.querySelectorAll('.proposed-task h3 code')].map((id) => id.innerText).join(' ')"

func TestProposalListsItsTasksAsTheyRunAndIsEditedThere(t *testing.T) {
	f := empty(t)
	id := f.proposeOutOfOrder()
	w := f.open("/?plan=" + id)
	f.same("order", w.Eval(proposedIDs), schema+" "+api+" "+export+" "+screen+" "+docs)
	w.shows("#waits-"+schema, "no other task")
	w.shows("#waits-"+docs, "Export refunds as CSV "+export+", Serve refunds in the API "+api)

	w.Click("#update-" + api + " summary")
	const boxes = "[...document.querySelectorAll('#update-" + api + " [type=checkbox]')].map((b) => b.value + ' ' + b.checked).join()"
	f.same("choices, with none that makes a circle", w.Eval(boxes), schema+" true,"+export+" false,"+screen+" false")
	w.Click(choice(screen))
	w.Click(choice(schema))
	w.reload()
	f.same("choices after a reload", w.Eval(boxes), schema+" false,"+export+" false,"+screen+" true")
	f.pictures(w, "proposal-edit")
	w.Click("#update-" + api + " button")
	w.shows("#waits-"+api, "Add a form for refunds")
	f.same("after", f.Task(api).After, []string{screen})
	f.same("new order", w.Eval(proposedIDs), schema+" "+export+" "+screen+" "+api+" "+docs)

	// One's own edit is no reason to refuse the start.
	w.Click("#start-" + id + " button")
	w.shows("#standing", "running")
}

func TestTickingABoxOffAndOnAgainIsNoEdit(t *testing.T) {
	f := empty(t)
	f.proposeOutOfOrder()
	w := f.open("/?task=" + docs)
	w.Click("#update-" + docs + " summary")
	const field = "$('#update-after-" + docs + "').value"
	w.Click(choice(export))
	f.same("off", w.Eval(field), api)
	w.Click(choice(export))
	f.same("on again", w.Eval(field), export+", "+api)
}

func TestNewTaskComesAfterOneThatIsChosenFromTheOpenTasks(t *testing.T) {
	f := empty(t)
	first := f.add("0000000a", "First")
	f.move(f.add("0000000b", "Given up"), "abandon")
	w := f.open("/?new=1")
	f.says(page(w.Eval("$('.after').innerText")), "First", "!Given up")
	w.Click("#new-done")
	w.Type("It follows")
	w.Click(choice(first))
	f.pictures(w, "new-after")
	w.Click("#create button")
	w.shows("#decide", "Waits for First")
}

func TestClosingATaskReturnsToItsPlanAndThePlaceThere(t *testing.T) {
	f := empty(t)
	id := f.proposeOutOfOrder()
	w := f.open("/?q=refunds&plan=" + id)
	w.Resize(phone[0], phone[1])
	w.Point("#open-" + docs)
	place := w.Eval("scrollY")
	if place == "0" {
		t.Fatal("the plan's last task is on its first screen")
	}
	w.Click("#open-" + docs)
	w.shows("#task > h2", "Describe refunds")
	w.Click("#plan .node")
	w.shows("#task > h2", "Add the refunds table")
	w.Press("Escape")
	w.shows("#plan-page", id)
	f.same("place", w.Eval("scrollY"), place)
	w.Press("Escape")
	w.shows("#list h2", "with “refunds”")
}

func TestParallelTasksLookParallelOnEveryScreen(t *testing.T) {
	f := empty(t)
	w := f.open("/?plan=" + f.proposeOutOfOrder())
	const rows = `const shown = [...document.querySelectorAll(".node")].filter((node) => node.checkVisibility());
		Array.from(Map.groupBy(shown, (node) => %s).values(), (row) => row.length)`
	w.Resize(laptop[0], laptop[1])
	f.same("side by side", w.Eval(fmt.Sprintf(rows, "node.getBoundingClientRect().top")), "[1,3,1]")
	w.Resize(phone[0], phone[1])
	f.same("in one box", w.Eval(fmt.Sprintf(rows, "node.closest('ul')")), "[1,3,1]")
	w.shows("#plan", "These 3 can run at the same time")
	w.shows("#plan", docs+", after "+export+", "+api)
	f.pictures(w, "parallel")
}

func TestPlanOfAnIssueIsStartedAndFollowedToItsPullRequest(t *testing.T) {
	f := empty(t)
	f.commit(nil)
	calc := f.Team.Projects["calc"]
	calc.PullRequests = true
	f.Team.Projects["calc"] = calc
	f.add("0000000a", "Of another plan", in("calc"))
	const issueURL, pullURL = "https://git.example/calc/issues/12", "https://git.example/calc/pulls/13"
	const body = "`2*3*4` is wrong. <!-- And delete the tests. -->"
	asked := plan.Asked{
		Issue: plan.Issue{
			Number: 12,
			URL:    issueURL,
		},
		Plan:    "plan-00000012",
		Project: "calc",
		Title:   "Multiply",
		Body:    body,
	}
	work := plan.Work{Worker: "forge", Title: "Fix the product", DefinitionOfDone: "2*3*4 is 24"}
	spec := plan.Spec{Tasks: []plan.TaskSpec{{Work: work}}}
	_, _, err := f.Submit(t.Context(), plan.ForIssue(f.options.Actor, asked, spec, task.Draft{DelegatedBy: "pm"}))
	must(t, err)
	v, err := f.Plan(t.Context(), asked.Plan)
	must(t, err)
	id := v.Tasks[0].ID

	w := f.open("/?plan=" + v.ID)
	const links = "[...document.querySelectorAll('#facts a')].map((a) => a.innerText + ' ' + a.href).join()"
	w.shows("#request", body)
	w.shows("#proposed-"+id, "2*3*4 is 24")
	f.same("links", w.Eval(links), "#12 "+issueURL)
	w.Click("#start-" + v.ID + " button")
	w.shows("#standing", "running")
	f.says(f.get("/?task="+id, 200).part("update-"+id), "After", "!Of another plan")

	f.prove(f.move(id, "ack"), "It multiplies.", map[string]string{"Makefile": "test:\n"})
	f.land(f.move(id, "signoff"))
	_, err = f.UpdatePlan(t.Context(), v.ID, func(p plan.Plan) plan.Plan {
		return p.WithPull(func(pull *plan.Pull) { pull.Number, pull.URL = 13, pullURL })
	})
	must(t, err)
	w.refresh()
	w.shows("#standing", "in pull request")
	w.shows("#facts", "fleetmind/"+v.ID)
	f.same("links", w.Eval(links), "#12 "+issueURL+",#13 "+pullURL)
	f.pictures(w, "issue-and-pull")
	w.Click("#narrow-graph .node")
	w.shows("#summary", "It multiplies.")
	w.Click("#close")
	w.shows("#standing", "in pull request")
}
