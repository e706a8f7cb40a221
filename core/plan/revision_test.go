package plan_test

import (
	"strings"
	"testing"
	"time"

	"github.com/clawcrew/clawcrew/core/plan"
	"github.com/clawcrew/clawcrew/core/task"
)

// propose puts a plan to a person, lets a minute pass, and returns the message.
func (w *world) propose(id string) string {
	proposal := w.view(id).Proposal()
	w.apply(proposal.Tasks[0].ID, task.Proposed(proposal.Digest()))
	message := w.view(id).Proposal().Message(w.team)
	w.now = w.now.Add(time.Minute)
	return message
}

func (w *world) addUnstarted(s plan.Spec) (string, []string) {
	project := w.team.Projects["calc"]
	project.ApprovePlans = true
	w.team.Projects["calc"] = project
	return w.add(s)
}

func TestRevisedPlanShowsWhatChangedSinceItWasLastSent(t *testing.T) {
	w := newWorld(t)
	id, ids := w.addUnstarted(spec("a", "b", "c"))
	if first := w.propose(id); strings.Contains(first, "New:") {
		t.Error(first)
	}
	w.abandon(ids[0])
	edit := task.Edit{DefinitionOfDone: new("It writes CSV.")}
	w.apply(ids[1], person.Request(task.Move{Action: task.Update, Edit: edit}))
	more := spec("d")
	more.PlanID = id
	w.add(more)
	w.now = w.now.Add(time.Minute)
	const want = "Dropped: a\nChanged: b\n│ The definition of done is now: It writes CSV.\nNew: d\n│ Done when: It works.\n"
	if second := w.propose(id); !strings.Contains(second, want) {
		t.Error(second)
	}
	same(t, "standing", w.view(id).Standing(), id+" is proposed, with 0 of 3 tasks finished, not counting 1 abandoned.")

	w.abandon(ids[2])
	if third := w.propose(id); !strings.Contains(third, "Dropped: c") || strings.Contains(third, "CSV") {
		t.Error(third)
	}
}

func TestStartDoesNotClaimToBeginTasksBehindAnAbandonedOne(t *testing.T) {
	w := newWorld(t)
	id, ids := w.addUnstarted(spec("a", "b a", "c b", "d"))
	same(t, "at first", w.view(id).Proposal().Begins(), "Start begins 4 tasks.")
	w.abandon(ids[0])
	const want = "Start begins 1 task. It leaves 2 tasks waiting for work that is abandoned or undone: "
	if message := w.propose(id); !strings.Contains(message, want+ids[1]+", "+ids[2]) {
		t.Error(message)
	}
}

func TestMessagesThatDoNotFitAreRefusedAndNoneIsLost(t *testing.T) {
	w := newWorld(t)
	_, ids := w.add(spec("a"))
	words := strings.Repeat("x", 40<<10)
	update := person.Request(task.Move{Action: task.Update, Note: words})
	w.apply(ids[0], update)
	_, err := task.Next(w.tasks[ids[0]], update, w.op(), w.now)
	refused(t, err, task.TooLarge)
}
