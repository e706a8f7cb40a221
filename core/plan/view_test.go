package plan_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/clawcrew/clawcrew/core/budget"
	"github.com/clawcrew/clawcrew/core/plan"
	"github.com/clawcrew/clawcrew/core/roster"
	"github.com/clawcrew/clawcrew/core/task"
)

func TestStageFollowsTheTasks(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		w := newWorld(t)
		id, ids := w.add(spec("a", "b", "c"))
		fates := map[string]bool{}
		for _, taskID := range ids {
			fate := rapid.SampledFrom([]string{"open", "finished", "abandoned"}).Draw(t, "fate")
			fates[fate] = true
			switch fate {
			case "finished":
				w.finish(taskID)
			case "abandoned":
				w.abandon(taskID)
			}
		}
		want := plan.Abandoned
		if fates["open"] {
			want = plan.Running
		} else if fates["finished"] {
			want = plan.Done
		}
		same(t, "stage", w.view(id).Stage(), want)
	})
}

func TestTaskIsAbandonedBeforeThoseThatItWaitsFor(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		w := newWorld(t)
		id, ids := w.add(drawSpec(t))
		order, err := w.view(id).ToAbandon(person, w.team)
		must(t, err)
		same(t, "tasks", slices.Sorted(slices.Values(order)), slices.Sorted(slices.Values(ids)))
		for at, taskID := range order {
			for _, awaited := range w.tasks[taskID].After {
				if slices.Index(order, awaited) < at {
					t.Fatalf("in %v, %s goes before %s, which waits for it", order, awaited, taskID)
				}
			}
		}
	})
}

func TestStartIsRefusedOnceAnythingThatWasApprovedHasChanged(t *testing.T) {
	for name, change := range map[string]func(*task.Task){
		"description": func(t *task.Task) { t.Description = "More." },
		"done":        func(t *task.Task) { t.DefinitionOfDone = "More." },
		"after":       func(t *task.Task) { t.After = []string{"0000000a"} },
		"paths":       func(t *task.Task) { t.Paths = []string{"*"} },
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			c, err := w.submit(plan.Whole(pm, spec("a", "b"), task.Draft{DelegatedBy: "pm", Proposed: true}))
			must(t, err)
			proposal := w.view(c.Plan.ID).Proposal()
			seen := proposal.Digest()
			must(t, proposal.Check(person, task.Start, seen))
			refused(t, proposal.Check(pm, task.Start, seen), task.NotAllowed)

			w.edit(c.Tasks[1].ID, change)
			refused(t, w.view(c.Plan.ID).Proposal().Check(person, task.Start, seen), task.WorkChanged)
		})
	}
}

func TestPMGetsNoFreshBudgetByAddingTasks(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		w := newWorld(t)
		w.team.Projects["calc"] = roster.Project{MaxCost: 2}
		id, asked := w.add(spec("a", "b"))
		for i := range rapid.IntRange(1, 5).Draw(t, "added") {
			woken := task.Draft{DelegatedBy: "pm", WokenFor: id}
			c, err := w.submit(plan.Whole(pm, spec(fmt.Sprint("more-", i)), woken))
			must(t, err)
			same(t, "limit for an added task", w.view(id).Limit(w.team, c.Tasks[0].ID), budget.Budget{Cost: 4})
		}
		same(t, "limit for a task that was asked for", w.view(id).Limit(w.team, asked[0]), budget.Budget{})
	})
}

func TestNewBudgetMustBeAPersonsAndAboveWhatIsSpent(t *testing.T) {
	w := newWorld(t)
	id, tasks := w.add(spec("a", "b"))
	w.spend(tasks[0], 3)
	w.apply(tasks[0], task.OverPlanBudget(w.view(id).Used(), budget.Budget{Cost: 2}))
	v := w.view(id)

	_, err := v.ToResume(person, budget.Budget{Cost: 3}, w.team)
	refused(t, err, task.BadInput)
	_, err = v.ToResume(task.Actor{Name: "shell", Roles: []task.Role{task.AsShell}}, budget.Budget{Cost: 4}, w.team)
	refused(t, err, task.NotAllowed)
	resumed, err := v.ToResume(person, budget.Budget{Cost: 4}, w.team)
	must(t, err)
	same(t, "resumed", resumed, tasks[:1])
}

func TestLeasePassesToAnotherGatewayOnlyOnceItHasRunOut(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		const term = time.Minute
		now := newWorld(t).now
		p := plan.Plan{}.WatchedBy("first", term, now)
		for range 10 {
			now = now.Add(time.Duration(rapid.IntRange(0, 90).Draw(t, "seconds")) * time.Second)
			asker := rapid.SampledFrom([]string{"first", "second"}).Draw(t, "asker")
			want := p.Watcher.Gateway
			if p.Watcher.Until.Time().Before(now) {
				want = asker
			}
			p = p.WatchedBy(asker, term, now)
			same(t, "holder", p.Watcher.Gateway, want)
			if want == asker && p.Watcher.Until.Time().Before(now.Add(term/2)) {
				t.Fatalf("at %v, the lease is left to end at %v", now, p.Watcher.Until)
			}
		}
	})
}
