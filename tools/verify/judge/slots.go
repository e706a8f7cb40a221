package judge

import (
	"context"
	"runtime"

	"golang.org/x/sync/semaphore"
)

// Machine bounds the runs of the checks over all the repositories whose judges share it.
type Machine struct {
	width int
	slots *semaphore.Weighted
}

// NewMachine returns a bound of one run for each core. It is at least 2, and at least what any of the policies asks for.
func NewMachine(policies ...Policy) *Machine {
	width := max(2, runtime.NumCPU())
	for _, policy := range policies {
		width = max(width, policy.Concurrency)
	}
	return &Machine{width: width, slots: semaphore.NewWeighted(int64(width))}
}

// Width is how many runs there may be at once.
func (m *Machine) Width() int { return m.width }

// takeSlot waits until the repository has room for one more run or, with all, has no other; and then until the
// machine has room. The machine's slot comes last, so whoever holds one waits for nothing, and no two runs can wait
// for each other.
func (j *Judge) takeSlot(ctx context.Context, all bool) (release func(), err error) {
	releaseRepository, err := j.takeRepositorySlot(ctx, all)
	if err != nil || j.Machine == nil {
		return releaseRepository, err
	}
	if err := j.Machine.slots.Acquire(ctx, 1); err != nil {
		releaseRepository()
		return nil, err
	}
	return func() {
		j.Machine.slots.Release(1)
		releaseRepository()
	}, nil
}

func (j *Judge) takeRepositorySlot(ctx context.Context, all bool) (release func(), err error) {
	a := j.Activity
	width := int64(j.Policy.Width())
	a.makeSlots.Do(func() { a.slots = semaphore.NewWeighted(width) })
	n := int64(1)
	if all {
		n = width
	}
	if err := a.slots.Acquire(ctx, n); err != nil {
		return nil, err
	}
	return func() { a.slots.Release(n) }, nil
}
