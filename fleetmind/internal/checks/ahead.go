package checks

import (
	"context"
	"sync"

	"github.com/clawcrew/clawcrew/core/task"
)

// Tasks land one at a time, each on a tree that has passed. So that they need not also be checked one at a time, the
// trees that the next few will make are checked ahead: A, A+B and A+B+C. A proof then finds its run done, or under way.

// ahead is what a project has worked out for its queue.
type ahead struct {
	mu sync.Mutex
	// runs are by tree.
	runs map[string]*earlyRun
	// merges has what each change makes of the tree before it. Only CheckAhead uses it.
	merges map[[2]string]merge
}

type merge struct{ tree, commit string }

type earlyRun struct {
	cancel context.CancelFunc
	done   chan struct{}
	// run is set before done is closed, unless it could not be had.
	run *run
	// taken says that a proof has had it, or is waiting for it.
	taken bool
}

func (r *earlyRun) failed() bool {
	select {
	case <-r.done:
		return r.run != nil && r.run.failure() != nil
	default:
		return false
	}
}

// CheckAhead starts the runs that a queue of approved tasks will need on a tip, and ends those that it will not. It leaves
// out a task that is expected to go back, and calls failed when that turns out for another. Call it from one goroutine.
func (p *Project) CheckAhead(ctx context.Context, tip string, queue []task.Task, failed func()) error {
	tree, err := p.TreeOf(ctx, tip)
	if err != nil {
		return err
	}
	last, wanted, merges := merge{tree, tip}, map[string]bool{}, map[[2]string]merge{}
	for i := 0; i < len(queue) && len(wanted) < 2*p.Width(); i++ { // Twice as many as can run, so that no slot waits for a landing.
		t := &queue[i]
		key := [2]string{last.tree, t.Change.Commit}
		next, known := p.shared().ahead.merges[key]
		if !known {
			if next, err = p.mergeAhead(ctx, t, last.commit); err != nil {
				return err
			}
		}
		if merges[key] = next; next.tree == "" {
			continue
		}
		if t.Change.Proof.Tree != next.tree {
			wanted[next.tree] = true
			if p.runAhead(ctx, next.tree, target{taskID: t.ID, commit: next.commit, tip: last.commit}, failed).
				failed() {
				continue
			}
		}
		last = next
	}
	p.shared().ahead.mu.Lock()
	defer p.shared().ahead.mu.Unlock()
	p.shared().ahead.merges = merges
	for tree, r := range p.shared().ahead.runs {
		if !wanted[tree] {
			if delete(p.shared().ahead.runs, tree); !r.taken {
				r.cancel()
			}
		}
	}
	return nil
}

// mergeAhead gives no tree for a change that conflicts, or that the store lacks.
func (p *Project) mergeAhead(ctx context.Context, t *task.Task, onto string) (m merge, err error) {
	if !p.HasContent(ctx, t) {
		return m, nil
	}
	tree, conflicts, err := p.Merge(ctx, t.Change.Base, t.Change.Commit, onto)
	if err != nil || len(conflicts) > 0 {
		return m, err
	}
	commit, err := p.Checked(ctx, t, tree, onto)
	return merge{tree, commit}, err
}

func (p *Project) runAhead(ctx context.Context, tree string, on target, failed func()) *earlyRun {
	p.shared().ahead.mu.Lock()
	defer p.shared().ahead.mu.Unlock()
	if r := p.shared().ahead.runs[tree]; r != nil {
		return r
	} else if p.shared().ahead.runs == nil {
		p.shared().ahead.runs = map[string]*earlyRun{}
	}
	ctx, cancel := context.WithCancel(ctx)
	r := &earlyRun{cancel: cancel, done: make(chan struct{})}
	p.shared().ahead.runs[tree] = r
	p.shared().background.Go(func() {
		defer cancel()
		if ran, err := p.run(ctx, on); err == nil { // The proof meets any error again, and reports it.
			r.run = ran
		}
		if close(r.done); r.failed() {
			failed()
		}
	})
	return r
}

// runOrTake returns the run of a tree that was begun ahead, if there is one that no proof has had, and otherwise makes it.
func (p *Project) runOrTake(ctx context.Context, tree string, on target) (*run, error) {
	p.shared().ahead.mu.Lock()
	early := p.shared().ahead.runs[tree]
	usable := early != nil && !early.taken && on.links == nil
	if usable {
		early.taken = true
	}
	p.shared().ahead.mu.Unlock()
	if usable {
		select {
		case <-ctx.Done():
			early.cancel()
			return nil, ctx.Err()
		case <-early.done:
		}
		if early.run != nil {
			return early.run, nil
		}
	}
	return p.run(ctx, on)
}
