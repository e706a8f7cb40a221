package ledger

import (
	"bytes"
	"context"

	"github.com/clawcrew/clawcrew/core/plan"
	"github.com/clawcrew/clawcrew/core/text"
)

// versionsSeen returns the version that each task must still have, for a decision on one version of a task or a plan.
func (l *Ledger) versionsSeen(ctx context.Context, id, version string) (plan.Versions, error) {
	if version == "" {
		return plan.Versions{}, nil
	}
	if plan.LooksLikeID(id) {
		v, err := l.Plan(ctx, id)
		if err != nil {
			return nil, err
		}
		return v.VersionsSeen(version)
	}
	t, err := l.Get(ctx, id)
	if err != nil {
		return nil, err
	}
	return plan.Versions{id: version}, t.CheckVersion(version)
}

// updatePlanAt is UpdatePlan for a person's decision. It is refused unless the plan has the version that was seen.
func (l *Ledger) updatePlanAt(ctx context.Context, id, version string, change func(plan.Plan) plan.Plan) error {
	if version == "" {
		_, err := l.UpdatePlan(ctx, id, change)
		return err
	}
	read := func(ctx context.Context) (plan.View, error) { return l.Plan(ctx, id) }
	v, err := read(ctx)
	if err != nil {
		return err
	}
	var tried *plan.Plan
	_, err = swap(ctx, l, v.PK, v, read, func(v plan.View) (plan.View, *Write, error) {
		if tried != nil && sameRecord(tried, &v.Plan) { // The last try took effect, although its answer was lost.
			return v, nil, nil
		}
		if err := v.CheckVersion(version); err != nil {
			return v, nil, err
		}
		next := change(v.Upgraded(l.Now()))
		if next.Revision == v.Revision {
			return v, nil, nil
		}
		tried = &next
		return v, &Write{Plans: []Change[plan.Plan]{{Old: &v.Plan, New: &next}}}, nil
	})
	return err
}

func sameRecord(a, b *plan.Plan) bool { return bytes.Equal(text.JSON(a, ""), text.JSON(b, "")) }
