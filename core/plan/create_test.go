package plan_test

import (
	"errors"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/clawcrew/clawcrew/core/plan"
	"github.com/clawcrew/clawcrew/core/roster"
	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/core/text"
)

func TestEachTaskWaitsForJustTheTasksThatItsKeysName(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		w := newWorld(t)
		s := drawSpec(t)
		id, _ := w.add(s)
		v := w.view(id)
		must(t, v.Load())
		same(t, "tasks", len(v.Tasks), len(s.Tasks))
		for i, made := range v.Tasks {
			keys := []string{}
			for _, awaited := range made.After {
				keys = append(keys, v.KeyOf(awaited))
			}
			same(t, "after", keys, s.Tasks[i].After)
			same(t, "waiting", made.Waiting(), len(keys) > 0)
		}
	})
}

func TestRepeatedCallAddsNothingAndEveryProcessPicksTheSameIDs(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s := drawSpec(t)
		w := newWorld(t)
		_, ids := w.add(s)
		repeat, err := w.submit(plan.Whole(pm, s, fromPM))
		must(t, err)
		same(t, "stored", repeat.Stored, true)
		same(t, "ids of the repeat", repeat.TaskIDs(), ids)

		other := newWorld(t)
		other.ops = 1000
		_, otherIDs := other.add(s)
		same(t, "ids in another process", otherIDs, ids)
	})
}

func TestUnnamedWorkersGetEvenShares(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		w := newWorld(t)
		w.team.Workers = map[string]string{"forge": "forge", "pixel": "pixel"}
		w.team.Served = []string{"forge", "pixel"}
		s := drawSpec(t)
		for i := range s.Tasks {
			s.Tasks[i].Worker = ""
		}
		id, _ := w.add(s)
		shares := map[string]int{}
		for _, made := range w.view(id).Tasks {
			shares[made.Worker]++
		}
		if gap := shares["forge"] - shares["pixel"]; gap < -1 || gap > 1 {
			t.Fatalf("the shares are %v", shares)
		}
	})
}

func TestOnlyAPersonGivesAPlanMoreThanItsProjectAllows(t *testing.T) {
	w := newWorld(t)
	w.team.Projects["calc"] = roster.Project{MaxPlanCost: 5}
	s := spec("a")
	s.MaxCost = 6
	_, err := w.submit(plan.Whole(pm, s, fromPM))
	refused(t, err, task.NotAllowed)
	_, err = w.submit(plan.Whole(person, s, fromPM))
	must(t, err)
}

func TestPlanOfAnIssueWaitsForStartAndReachesNothingOutsideItself(t *testing.T) {
	w := newWorld(t)
	_, outside := w.add(spec("old"))
	issue := plan.Asked{Plan: plan.IDForIssue("calc", 7, w.now), Project: "calc", Title: "A stranger's words"}
	ask := func(s plan.Spec) error {
		_, err := w.submit(plan.ForIssue(pm, issue, s, fromPM))
		return err
	}
	refused(t, ask(spec("a "+outside[0])), task.NoSuchTask)

	first := spec("a")
	first.Title = ""
	first.Tasks[0].Project = "secrets"
	must(t, ask(first))
	v := w.view(issue.Plan)
	same(t, "stage", v.Stage(), plan.Proposed)
	same(t, "project", v.Tasks[0].Project, "calc")
	if screened := string(text.JSON(v.Screened(), "")); strings.Contains(screened, "stranger") {
		t.Errorf("the screened plan has the issue's words: %s", screened)
	}

	more := spec("b a")
	refused(t, ask(more), task.NotAllowed)
	more.PlanID = issue.Plan
	must(t, ask(more))
	w.apply(v.Tasks[0].ID, task.StartedBy("ann"))
	late := spec("c")
	late.PlanID = issue.Plan
	refused(t, ask(late), task.NotAllowed)
}

func TestFailedReadIsNeverTakenForAMissingRecord(t *testing.T) {
	w := newWorld(t)
	id, tasks := w.add(spec("a", "b a"))
	broken := errors.New("the disk failed")
	records := w.records()
	records.Task = func(string) (task.Task, error) { return task.Task{}, broken }

	errs := map[string]error{}
	_, errs["Create"] = plan.Whole(pm, spec("c"), fromPM).Create(records, w.team, "op", w.now)
	_, errs["Read"] = plan.Read(records, id)
	_, errs["Await"] = plan.Await(records, new(w.tasks[tasks[1]]))
	_, errs["Undo"] = plan.Undo(records, person, tasks[0])
	for name, err := range errs {
		if !errors.Is(err, broken) {
			t.Errorf("%s gave %v", name, err)
		}
	}
}

func TestEditIsRefusedJustWhenItMakesACircle(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		w := newWorld(t)
		id, ids := w.add(drawSpec(t))
		v := w.view(id)
		index := rapid.IntRange(0, len(ids)-1)
		edited := index.Draw(t, "edited")
		awaited := index.Draw(t, "awaited")
		after := plan.Links(v.Tasks)
		after[edited] = []int{awaited}

		edit, err := plan.Resolve(w.records(), v.Tasks[edited], task.Edit{After: &[]string{v.KeyOf(ids[awaited])}})
		if !canAllStart(after) {
			refused(t, err, task.BadInput)
			return
		}
		must(t, err)
		same(t, "after", *edit.After, []string{ids[awaited]})
	})
}
