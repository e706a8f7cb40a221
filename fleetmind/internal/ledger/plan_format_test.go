package ledger_test

import (
	"testing"
	"time"

	"github.com/clawcrew/clawcrew/core/plan"
	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/fleetmind/internal/ledger"
)

func TestPlanOfVersion1IsUpgradedOnceAndKeepsAllThatItHad(t *testing.T) {
	each(t, func(t *testing.T, f *fixture) {
		id, _ := mustSubmit(t, f, spec("a", "b a"))
		made := readPlan(t, f, id).Plan
		same(t, "a new plan", []any{made.Format, made.UpgradedAt}, []any{2, task.Stamp("")})
		released := made.WithPull(func(p *plan.Pull) { p.Number = 7 })
		released.Format = 1
		write := ledger.Write{Plans: []ledger.Change[plan.Plan]{{Old: &made, New: &released}}}
		must(t, f.Store.Write(t.Context(), write))

		upgrade := time.Now()
		want := released
		want.Format = 2
		want.UpgradedAt = task.At(upgrade)
		want.Revision++
		for _, now := range []time.Time{upgrade, upgrade.Add(time.Hour)} {
			f.Now = func() time.Time { return now }
			_, err := f.UpdatePlan(t.Context(), id, func(p plan.Plan) plan.Plan { return p })
			must(t, err)
			same(t, "the stored plan", readPlan(t, f, id).Plan, want)
		}
	})
}
