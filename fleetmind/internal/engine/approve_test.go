package engine_test

import (
	"context"
	"errors"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/clawcrew/clawcrew/core/plan"
	"github.com/clawcrew/clawcrew/core/roster"
	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/fleetmind/internal/engine"
	"github.com/clawcrew/clawcrew/fleetmind/internal/front/chat"
	"github.com/clawcrew/clawcrew/fleetmind/internal/notify"
	"github.com/clawcrew/clawcrew/fleetmind/testbed/ledgertest"
)

// types sends a chat command as the person.
func (r *rig) types(command string) string {
	return (&chat.Commands{Ledger: r.ownLedger(), Dir: r.dir, Resumed: func() {}}).Answer(
		r.t.Context(),
		person,
		command,
	)
}

func titled(title string) func(*task.Draft) { return func(d *task.Draft) { d.Title = title } }

func (r *rig) needsApproval() {
	r.Team.Projects = map[string]roster.Project{"demo": {ApprovePlans: true, MaxCost: 5, MaxPlanCost: 25}}
}

func TestNothingOfAPlanStartsUntilAPersonPressesStart(t *testing.T) {
	simulated(t, func(t *testing.T, r *rig) {
		r.needsApproval()
		var planning atomic.Bool
		planning.Store(true)
		r.worker(func(e *engine.Engine) { e.InTurn = func(context.Context, string) bool { return planning.Load() } })
		r.pm()
		a := r.plan("a", titled("Parse"))
		pass(40 * second) // The PM is slow.
		b := r.plan("b", titled("Print"), after("a"))
		planning.Store(false)
		pass(8 * 24 * time.Hour)
		id := r.Task(a).Plan
		same(t, "turns, posts", []int{len(r.Turns()), len(r.Posts())}, []int{0, 1})
		holds(t, r.Posts()[0].Text, id+" waits for you", "1. Parse\n2. Print (after 1)", "at most $10.")
		holds(t, r.types(""), "Needs you (1)", "/fleetmind start "+id)
		holds(t, r.types("show "+id), "is proposed", "Done when: ")

		for _, m := range []task.Move{{Action: task.Unblock}, {Action: task.Update, Edit: task.Edit{After: new([]string)}}, {Action: task.Reassign, To: "forge"}} {
			_, _ = r.Ledger.Do(t.Context(), pmAgent, a, m)
		}
		holds(t, r.types("answer "+a+" go"), "/fleetmind start "+id)
		for _, by := range []task.Actor{pmAgent, {Name: "shell", Roles: []task.Role{task.AsShell}}} {
			if _, err := r.Steer(t.Context(), by, id, plan.Move{Action: task.Start}); !errors.Is(err, task.NotAllowed) {
				t.Errorf("%s started it: %v", by.Name, err)
			}
		}
		pass(time.Hour)
		same(t, "turns, posts", []int{len(r.Turns()), len(r.saying("waits for you"))}, []int{0, 1})

		holds(t, r.types(r.Posts()[0].Buttons[0].Command), "is running")
		pass(time.Minute)
		same(
			t,
			"stages",
			[]task.Stage{r.Task(a).Stage(), r.Task(b).Stage()},
			[]task.Stage{task.StageWorking, task.StageWaiting},
		)
		holds(t, r.types(r.Posts()[0].Buttons[1].Command), "nothing of it waits")
	})
}

func TestRevisedPlanIsSentAgainAndItsOldButtonsRefuse(t *testing.T) {
	simulated(t, func(t *testing.T, r *rig) {
		r.needsApproval()
		a := r.plan("a")
		id := r.Task(a).Plan
		r.OnTurn = func(ctx context.Context, turn *turn) (string, error) {
			if !strings.Contains(turn.Message, "The person has answered it:\nUse euros") {
				return "", nil
			}
			_, err := r.Ledger.Do(
				ctx,
				pmAgent,
				a,
				task.Move{Action: task.Update, Edit: task.Edit{Description: new("In euros.")}},
			)
			return "NO_REPLY", err
		}
		r.worker()
		r.pm(func(s *notify.Service) {
			s.PM = &notify.PM{Runner: r.runner(), Agents: []string{r.Task(a).DelegatedBy}, Off: true}
		})
		pass(time.Minute)
		holds(t, r.types("answer "+id+" Use euros"), "The PM gets your words")
		pass(2 * time.Minute)
		same(t, "posts", len(r.Posts()), 2)
		for _, old := range r.Posts()[0].Buttons {
			holds(t, r.types(old.Command), "has been revised")
		}
		r.types(r.Posts()[1].Buttons[0].Command)
		pass(time.Minute)
		holds(t, r.Turns()[1].Message, "Description: In euros.")

		// What is added later needs its own Start, and to drop that leaves the rest.
		b := r.plan("b")
		pass(time.Minute)
		holds(t, r.types(r.saying("has changed, and waits")[0].Buttons[1].Command), "is running")
		same(
			t,
			"stages",
			[]task.Stage{r.Task(a).Stage(), r.Task(b).Stage()},
			[]task.Stage{task.StageWorking, task.StageAbandoned},
		)
	})
}

func TestLargestPlanStartsInOneWrite(t *testing.T) {
	ledgertest.Each(t, func(t *testing.T, f *ledgertest.Fixture) {
		r := newRig(t, f)
		r.needsApproval()
		spec := plan.Spec{Project: "demo", Tasks: make([]plan.TaskSpec, plan.MaxTasks)}
		for i := range spec.Tasks {
			spec.Tasks[i].Worker, spec.Tasks[i].DefinitionOfDone = "forge", strings.Repeat("Long. ", 100)
		}
		made, _, err := r.Submit(t.Context(), plan.Whole(pmAgent, spec, task.Draft{DelegatedBy: "pm"}))
		must(t, err)
		v, err := r.Plan(t.Context(), made.Plan.ID)
		must(t, err)
		if text := v.Proposal().
			Message(r.Team); len(text) > 1200 ||
			!strings.Contains(text, "And 88 more tasks.\nIt may cost at most $25.") {
			t.Errorf("the message is: %s", text)
		}
		moved, err := r.Steer(t.Context(), person, v.ID, plan.Move{Action: task.Start})
		must(t, err)
		same(
			t,
			"unstarted tasks, announcements",
			[]int{len(moved.Proposal().Tasks), len(r.Announced())},
			[]int{0, plan.MaxTasks},
		)
	})
}

func TestTaskFromNoChatReportsToTheHomeChat(t *testing.T) {
	simulated(t, func(t *testing.T, r *rig) {
		before := r.Do(r.Add(unrouted), task.Block) // as FleetMind's own tools would make it
		r.Team.Home = &phone
		made, _, err := r.Delegate(
			t.Context(),
			task.Service(),
			task.Draft{Project: "demo", Worker: "forge", DelegatedBy: "me", DefinitionOfDone: "It works."},
		)
		must(t, err)
		r.Do(made.ID, task.Block)
		r.pm()
		pass(time.Minute)
		same(
			t,
			"where they are told",
			[]task.Route{r.saying(before)[0].To, r.saying(made.ID)[0].To},
			[]task.Route{phone, phone},
		)
	})
}
