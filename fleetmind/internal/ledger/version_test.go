package ledger_test

import (
	"context"
	"testing"

	"github.com/clawcrew/clawcrew/core/budget"
	"github.com/clawcrew/clawcrew/core/plan"
	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/fleetmind/internal/ledger"
	"github.com/clawcrew/clawcrew/fleetmind/testbed/ledgertest"
)

// overtaken is a store on which something else happens between the first read and the first write.
type overtaken struct {
	ledger.Store
	meanwhile func()
}

func (s *overtaken) Write(ctx context.Context, w ledger.Write) error {
	if s.meanwhile != nil {
		s.meanwhile()
		s.meanwhile = nil
	}
	return s.Store.Write(ctx, w)
}

func TestVersionIsCheckedInTheSameWriteAsTheMove(t *testing.T) {
	each(t, func(t *testing.T, f *fixture) {
		abandon := func(id string, meanwhile task.Action) error {
			m := task.Move{Action: task.Abandon, Version: f.Task(id).DecisionVersion()}
			late := ledgertest.On(t, &overtaken{Store: f.Store, meanwhile: func() { f.Do(id, meanwhile) }})
			_, err := late.Move(t.Context(), id, m)
			return err
		}
		accepted, shipped := f.Add(), f.Do(f.Add(), task.Ack)
		must(t, abandon(accepted, task.Ack))
		refused(t, abandon(shipped, task.Ship), task.WorkChanged)
		statuses := []task.Status{f.Task(accepted).Status, f.Task(shipped).Status}
		same(t, "statuses", statuses, []task.Status{task.Abandoned, task.Shipped})
	})
}

func TestTaskThatShipsWhileItsPlanIsBeingAbandonedStaysOpen(t *testing.T) {
	each(t, func(t *testing.T, f *fixture) {
		id, tasks := mustSubmit(t, f, spec("a", "b"))
		f.Do(tasks[0], task.Ack)
		m := plan.Move{Action: task.Abandon, Version: readPlan(t, f, id).DecisionVersion()}
		late := ledgertest.On(t, &overtaken{Store: f.Store, meanwhile: func() { f.Do(tasks[0], task.Ship) }})
		_, err := late.Steer(t.Context(), ledgertest.Operator, id, m)
		refused(t, err, task.WorkChanged)
		statuses := []task.Status{f.Task(tasks[0]).Status, f.Task(tasks[1]).Status}
		same(t, "statuses", statuses, []task.Status{task.Shipped, task.Abandoned})
	})
}

func TestPlansBudgetIsRaisedOnceAndOnlyFromTheOneThatWasSeen(t *testing.T) {
	each(t, func(t *testing.T, f *fixture) {
		id, _ := mustSubmit(t, f, spec("a"))
		raise := func(store ledger.Store, version string, cost float64) error {
			l := ledgertest.On(t, store)
			_, err := l.RaisePlan(t.Context(), ledgertest.Operator, id, version, budget.Budget{Cost: cost})
			return err
		}
		losesReply := &interrupted{Store: f.Store, at: 1, through: true}
		must(t, raise(losesReply, readPlan(t, f, id).DecisionVersion(), 5))

		late := &overtaken{Store: f.Store, meanwhile: func() { must(t, raise(f.Store, "", 20)) }}
		refused(t, raise(late, readPlan(t, f, id).DecisionVersion(), 10), task.WorkChanged)
		same(t, "budget", readPlan(t, f, id).Budget, budget.Budget{Cost: 20})
	})
}
