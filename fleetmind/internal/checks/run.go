package checks

import (
	"context"
	"runtime"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/clawcrew/clawcrew/core/proof"
	"github.com/clawcrew/clawcrew/core/results"
	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/fleetmind/internal/repo"
)

// run is one run of the setup and the checks, on a clean copy of a commit.
type run struct {
	commands []proof.CommandRun
	tests    *results.Run
	// made is what they have made of the copy.
	made repo.Products
	// leaving are the links that lead out of it. With any, nothing has run.
	leaving []string
}

func (r *run) failure() *proof.CommandRun { return failed(r.commands) }

// target is a commit to run them on.
type target struct {
	taskID, commit, tip string
	// alone has it wait until no other check of the project runs.
	alone bool
	// trial is for a tree that will never be a base. Its checks all run, even after one has failed.
	trial bool
	// links, if set, returns those of the copy that lead out of it.
	links func(folder string) []string
}

// Width is how many of the project's checks may run at once.
func (p *Project) Width() int {
	if p.Concurrency > 0 {
		return p.Concurrency
	}
	return min(max(runtime.NumCPU()/2, 2), 4)
}

type slots struct {
	once sync.Once
	free *semaphore.Weighted
}

func (p *Project) takeSlot(ctx context.Context, alone bool) (release func(), err error) {
	p.shared().slots.once.Do(func() { p.shared().slots.free = semaphore.NewWeighted(int64(p.Width())) })
	n := int64(1)
	if alone {
		n = int64(p.Width())
	}
	return func() { p.shared().slots.free.Release(n) }, p.shared().slots.free.Acquire(ctx, n)
}

func (p *Project) run(ctx context.Context, on target) (r *run, err error) {
	r = &run{tests: &results.Run{}}
	return r, p.inCopy(ctx, on.taskID, on.commit, on.tip, func(folder string) error {
		if on.links != nil {
			if r.leaving = on.links(folder); r.leaving != nil {
				return nil
			}
		}
		if err := p.check(ctx, folder, on, r); err != nil || on.trial || len(r.commands) == 0 {
			return err
		}
		// Once landed, this tree is the next task's base.
		passed := r.failure() == nil
		if r.made, err = p.NoteProducts(ctx, folder, on.commit, p.commands(), passed); err == nil && passed {
			err = p.keepResults(ctx, on.commit, r.tests)
		}
		return err
	})
}

// check runs the setup and the checks in a folder.
func (p *Project) check(ctx context.Context, folder string, on target, r *run) error {
	if len(p.commands()) == 0 {
		return nil
	}
	release, err := p.takeSlot(ctx, on.alone)
	if err != nil {
		return err
	}
	defer release()
	shell, err := p.OpenShell(ctx, ForChecks, folder)
	if err != nil {
		return err
	}
	defer shell.Close()
	for i, line := range p.commands() {
		c, tests, err := shell.Run(ctx, line, i >= len(p.Setup))
		if err != nil {
			return err
		}
		r.commands = append(r.commands, c)
		r.tests.Add(tests)
		switch {
		case c.Exit != 0 && DiskFull(c.Output) && !hasRoom(folder):
			return repo.Troubled("disk full", c.Output, "The gateway's disk is full; make room.")
		case c.Exit != 0 && (!on.trial || i < len(p.Setup)):
			return nil
		}
	}
	return nil
}

// settle returns a run that failed only if it fails again alone. If it then passes, it also returns the one that failed.
func (p *Project) settle(ctx context.Context, on target, first *run) (last, flaky *run, err error) {
	if c := first.failure(); c == nil || c.Exit == notFound {
		return first, nil, nil
	}
	on.alone = true
	if last, err = p.run(ctx, on); err != nil || last.failure() != nil {
		return last, nil, err
	}
	return last, first, nil
}

// runSettled is run, and then settle.
func (p *Project) runSettled(ctx context.Context, on target) (*run, error) {
	first, err := p.run(ctx, on)
	if err != nil {
		return nil, err
	}
	last, _, err := p.settle(ctx, on, first)
	return last, err
}

// baseResults returns how the tests come out on a tip of the branch. They run there once.
func (p *Project) baseResults(ctx context.Context, taskID, tip string) (*results.Run, error) {
	if known, _ := p.knownResults(ctx, tip); known != nil || len(p.Checks) == 0 {
		return orNone(known), nil
	}
	p.shared().onBase.Lock() // Tasks that began together have one base, and one run serves them all.
	defer p.shared().onBase.Unlock()
	if known, _ := p.knownResults(ctx, tip); known != nil {
		return known, nil
	}
	r, err := p.runSettled(ctx, target{taskID: taskID, commit: tip, tip: tip})
	if err != nil {
		return nil, err
	}
	return r.tests, nil
}

func orNone(r *results.Run) *results.Run {
	if r == nil {
		return &results.Run{}
	}
	return r
}

// justPassed is for how long a tip that has passed is taken to pass still, in the queue.
const justPassed = time.Minute

// checkBranch returns a *repo.Trouble if the branch fails its checks without the task.
func (p *Project) checkBranch(ctx context.Context, t *task.Task, tip string) error {
	if _, at := p.knownResults(ctx, tip); t.Stage() == task.StageLanding && time.Since(at) < justPassed {
		return nil
	}
	r, err := p.runSettled(ctx, target{taskID: t.ID, commit: tip, tip: tip})
	if err == nil && r.failure() != nil {
		return p.Blame(r.failure(), len(r.commands) <= len(p.Setup))
	}
	return err
}

func (p *Project) commands() []string { return slices.Concat(p.Setup, p.Checks) }
