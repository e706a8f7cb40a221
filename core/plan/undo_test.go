package plan_test

import (
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/clawcrew/clawcrew/core/plan"
	"github.com/clawcrew/clawcrew/core/task"
)

func TestUndoRevertsEachLandedTaskOnceWithOneTaskForEachBranch(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		w := newWorld(t)
		id, ids := w.add(spec("a", "b", "c", "d"))
		want := map[string][]string{}
		for _, taskID := range ids {
			if branch := rapid.SampledFrom([]string{"", "main", "next"}).Draw(t, "branch"); branch != "" {
				w.land(taskID, branch)
				want[branch] = append(want[branch], taskID)
			}
		}
		_, err := plan.Undo(w.records(), pm, id)
		refused(t, err, task.NotAllowed)
		u, err := plan.Undo(w.records(), person, id)
		if len(want) == 0 {
			refused(t, err, task.WrongStatus)
			return
		}
		must(t, err)
		same(t, "reverting tasks", len(u.Drafts), len(want))
		for _, d := range u.Drafts {
			var undone []string
			for _, work := range d.Git.Undo {
				undone = append(undone, work.Task)
			}
			same(t, "undone together", undone, want[w.tasks[undone[0]].Landing.Branch])
		}
	})
}

func TestWorkIsGoneOnceItsUndoIsAskedForAndBackOnlyOnceThatIsUndone(t *testing.T) {
	w := newWorld(t)
	_, ids := w.add(spec("work", "dropped", "undo", "redo"))
	work, dropped, undo, redo := ids[0], ids[1], ids[2], ids[3]
	expect := func(when string, want bool) {
		t.Helper()
		undone, err := plan.IsUndone(w.records(), new(w.tasks[work]))
		must(t, err)
		same(t, when, undone, want)
	}
	w.land(work, "main")
	expect("landed", false)
	w.edit(work, func(t *task.Task) { t.UndoneBy = dropped })
	expect("asked for", true)
	w.abandon(dropped)
	expect("given up", false)
	w.edit(work, func(t *task.Task) { t.UndoneBy = undo })
	w.land(undo, "main")
	w.edit(undo, func(t *task.Task) { t.UndoneBy = redo })
	expect("asked to come back", true)
	w.land(redo, "main")
	expect("back", false)
}

func TestUndoNamesWhatBuiltOnTheWorkAndWhatIsHeld(t *testing.T) {
	w := newWorld(t)
	id, ids := w.add(spec("base", "landed", "waiting base", "unrelated"))
	w.land(ids[0], "main")
	w.land(ids[1], "main")
	w.edit(ids[1], func(t *task.Task) { t.After = ids[:1] })
	w.land(ids[3], "main")
	u, err := plan.Undo(w.records(), person, ids[0])
	must(t, err)
	u.Affects(w.view(id).Tasks)
	same(t, "the reply", strings.Split(u.String(), "\n"), []string{
		"These have landed on top of that work, and stay: " + ids[1] + " (landed).",
		"These come after it, and are held: " + ids[2] + " (waiting).",
		fmt.Sprintf(
			"Task %s reverts %s, and lands once the checks pass. To stop it: /fleetmind abandon %[1]s",
			u.Tasks[0],
			ids[0],
		),
	})
}

func TestPullRequestDecidesWhoCanBuildOnWorkAndWhereItsRevertGoes(t *testing.T) {
	for name, c := range map[string]struct {
		end                          plan.Stage
		elsewhere, lost, revertJoins bool
	}{
		"open":   {elsewhere: true, revertJoins: true},
		"merged": {end: plan.Merged},
		"closed": {end: plan.Abandoned, lost: true},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			id, ids := w.add(spec("a"))
			w.land(ids[0], "fleetmind/"+id)
			w.edit(ids[0], func(t *task.Task) { t.Branch = t.Landing.Branch })
			w.plans[id] = w.plans[id].WithPull(func(p *plan.Pull) { p.End = c.end })

			_, later := w.add(spec("b " + ids[0]))
			waiter := w.tasks[later[0]]
			same(t, "waits", waiter.Waiting(), c.elsewhere || c.lost)
			awaited, err := plan.Await(w.records(), &waiter)
			must(t, err)
			same(t, "elsewhere", awaited[0].Elsewhere, c.elsewhere)
			same(t, "lost", awaited[0].Lost != "", c.lost)

			u, err := plan.Undo(w.records(), person, ids[0])
			if c.lost {
				refused(t, err, task.WrongStatus)
				return
			}
			must(t, err)
			same(t, "the revert joins the plan", u.Drafts[0].Into == id, c.revertJoins)
		})
	}
}
