package engine_test

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/fleetmind/internal/notify"
)

func TestEachPlanGetsItsSummaryWhateverElseItsChatHasOpen(t *testing.T) {
	simulated(t, func(t *testing.T, r *rig) {
		r.OnTurn = func(context.Context, *turn) (string, error) { return "Noted.", nil }
		parked := r.plan("parked", func(d *task.Draft) { d.Turn = "last week's" })
		planless := r.Add(func(d *task.Draft) { d.Planner = r.Task(parked).Planner }) // as an earlier release stored it
		a, b := r.plan("a"), r.plan("b")
		r.pm(func(p *notify.Service) {
			p.PM = &notify.PM{Runner: r.runner(), Agents: []string{"pm"}, Gather: 5 * second}
		})
		for _, id := range []string{a, b, planless} {
			r.Do(id, task.Ack, task.Ship, task.Signoff)
			pass(time.Minute)
		}
		same(t, "wakes", len(r.Turns()), 2)
		holds(
			t,
			r.Turns()[0].Message,
			"last open task",
			r.Task(a).Plan,
			a+" is signed off.\n│ note on ship",
			b+" is signed off",
		)
		holds(t, r.Turns()[1].Message, "last open task", planless+" is signed off")
		same(
			t,
			"whether a summary names the parked task",
			strings.Contains(r.Turns()[0].Message+r.Turns()[1].Message, parked),
			false,
		)
	})
}
