package judge

import (
	"context"

	"github.com/clawcrew/clawcrew/core/results"
	"github.com/clawcrew/clawcrew/tools/verify/gitstore"
)

// confirmed is a run whose failure, if any, is not chance.
type confirmed struct {
	last *run
	// flaky is an earlier run of the same files that failed, if last has passed.
	flaky *run
}

// confirm repeats a run that has failed, with no other run beside it.
func (j *Judge) confirm(ctx context.Context, on target, first *run) (confirmed, error) {
	failure := first.failure()
	if failure == nil || failure.Exit == notFound {
		return confirmed{last: first}, nil
	}
	second, err := j.run(ctx, on.exclusively())
	if err != nil {
		return confirmed{}, err
	}
	if second.failure() != nil {
		return confirmed{last: second}, nil
	}
	return confirmed{last: second, flaky: first}, nil
}

// runConfirmed returns a run that has failed only if it did so twice.
func (j *Judge) runConfirmed(ctx context.Context, on target) (*run, error) {
	first, err := j.run(ctx, on)
	if err != nil {
		return nil, err
	}
	checked, err := j.confirm(ctx, on, first)
	return checked.last, err
}

// baseResults returns how the tests come out on a base. If they pass there, they run there only once.
func (j *Judge) baseResults(ctx context.Context, base target) (*results.Run, error) {
	if known, _ := j.knownResults(ctx, base.commit); known != nil {
		return known, nil
	}
	if len(j.Policy.Checks) == 0 {
		return &results.Run{}, nil
	}
	j.Activity.onBase.Lock()
	defer j.Activity.onBase.Unlock()
	if known, _ := j.knownResults(ctx, base.commit); known != nil { // Another change has just run them.
		return known, nil
	}
	ran, err := j.runConfirmed(ctx, base)
	if err != nil {
		return nil, err
	}
	return ran.tests, nil
}

// Products returns what the setup and the checks make of a change's base, which is no part of that change.
// It runs them there, unless they have passed on the same files before.
func (j *Judge) Products(ctx context.Context, c Change, branch gitstore.Branch) (gitstore.Products, error) {
	made, known, err := j.Store.KnownProducts(ctx, c.Base, j.makers())
	if known || err != nil {
		return made, err
	}
	j.Activity.onBase.Lock()
	defer j.Activity.onBase.Unlock()
	made, known, err = j.Store.KnownProducts(ctx, c.Base, j.makers())
	if known || err != nil { // Another change has just run them.
		return made, err
	}
	ran, err := j.run(ctx, target{id: c.ID, purpose: OnBase, branch: branch, commit: c.Base, tip: c.Base})
	if err != nil {
		return gitstore.Products{}, err
	}
	return ran.made, nil
}
