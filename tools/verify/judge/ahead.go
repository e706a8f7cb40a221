package judge

import (
	"context"
	"strings"
	"sync"

	"github.com/clawcrew/clawcrew/tools/verify/gitstore"
)

// Changes land one at a time, each on a tree that has passed. So that they need not also be checked one at a time, the
// trees that the next few will make are checked ahead: A, A+B and A+B+C. A proof then finds its run done, or under way.

// Queue is the changes that are to land on the tip of a branch, in their order.
type Queue struct {
	Branch  gitstore.Branch
	Tip     gitstore.Commit
	Changes []Queued
	// Failed is called when a run that was begun ahead fails, since the changes behind it will then make other trees.
	Failed func()
}

// Queued is a change in a Queue.
type Queued struct {
	Change
	// Proven is the tree on which it has passed already.
	Proven gitstore.Tree
	// Lent are the hosts that its checks may reach, and those of no other change.
	Lent []string
}

// ahead is what has been worked out for a repository's queue.
type ahead struct {
	mu   sync.Mutex
	runs map[runKey]*earlyRun
	// merges has what each change makes of the tree before it. Only CheckAhead uses it, so it needs no lock.
	merges map[mergeKey]merge
}

// runKey tells the early runs apart. One tree may pass with some lent hosts, and fail with others.
type runKey struct {
	tree gitstore.Tree
	lent string
}

func (j *Judge) runKey(tree gitstore.Tree) runKey {
	return runKey{tree: tree, lent: strings.Join(j.Access.Network.Lent, " ")}
}

type mergeKey struct {
	onto   gitstore.Tree
	change gitstore.Commit
}

// merge has no tree if the change conflicts, or the store lacks it.
type merge struct {
	tree   gitstore.Tree
	commit gitstore.Commit
}

type earlyRun struct {
	cancel context.CancelFunc
	done   chan struct{}
	// run is set before done is closed, unless it could not be had.
	run *run
	// taken says that a proof has had it, or is waiting for it.
	taken bool
}

func (r *earlyRun) hasFailed() bool {
	select {
	case <-r.done:
		return r.run != nil && r.run.failure() != nil
	default:
		return false
	}
}

// lookAhead is how many trees are checked ahead: twice as many as can run, so that no slot waits for a landing.
func (j *Judge) lookAhead() int { return 2 * j.Policy.Width() }

// CheckAhead starts the runs that a queue will need, and ends those that it will not.
// It leaves out a change that is expected to fail. Call it from one goroutine.
func (j *Judge) CheckAhead(ctx context.Context, q Queue) error {
	tipTree, err := j.Store.TreeOf(ctx, q.Tip)
	if err != nil {
		return err
	}
	a := &j.Activity.ahead
	last := merge{tree: tipTree, commit: q.Tip}
	wanted := map[runKey]bool{}
	merges := map[mergeKey]merge{}
	for _, c := range q.Changes {
		if len(wanted) >= j.lookAhead() {
			break
		}
		key := mergeKey{onto: last.tree, change: c.Commit}
		next, known := a.merges[key]
		if !known {
			next, err = j.mergeAhead(ctx, c.Change, last.commit)
			if err != nil {
				return err
			}
		}
		merges[key] = next
		if next.tree == "" {
			continue
		}
		if next.tree != c.Proven {
			own := *j
			own.Access.Network.Lent = c.Lent
			wanted[own.runKey(next.tree)] = true
			on := target{id: c.ID, purpose: OnChange, branch: q.Branch, commit: next.commit, tip: last.commit}
			early := own.runAhead(ctx, next.tree, on, q.Failed)
			if early.hasFailed() {
				continue
			}
		}
		last = next
	}
	a.merges = merges
	a.keepOnly(wanted)
	return nil
}

func (j *Judge) mergeAhead(ctx context.Context, c Change, onto gitstore.Commit) (merge, error) {
	if c.Base == "" || !j.Store.Has(ctx, c.Commit) {
		return merge{}, nil
	}
	tree, conflicts, err := j.Store.Merge(ctx, c.Base, c.Commit, onto)
	if err != nil || len(conflicts) > 0 {
		return merge{}, err
	}
	commit, err := j.Store.Throwaway(ctx, c.ID, tree, onto, c.Subject)
	if err != nil {
		return merge{}, err
	}
	return merge{tree: tree, commit: commit}, nil
}

// runAhead returns the early run of a tree, and starts it if there is none.
func (j *Judge) runAhead(ctx context.Context, tree gitstore.Tree, on target, failed func()) *earlyRun {
	a := &j.Activity.ahead
	a.mu.Lock()
	defer a.mu.Unlock()
	key := j.runKey(tree)
	if early := a.runs[key]; early != nil {
		return early
	}
	if a.runs == nil {
		a.runs = map[runKey]*earlyRun{}
	}
	ctx, cancel := context.WithCancel(ctx)
	early := &earlyRun{cancel: cancel, done: make(chan struct{})}
	a.runs[key] = early
	j.Activity.background.Go(func() {
		defer cancel()
		early.run = j.tryRun(ctx, on)
		close(early.done)
		if early.hasFailed() {
			failed()
		}
	})
	return early
}

// tryRun returns nil after an error or a panic. The proof that needs the run meets the same, and reports it.
func (j *Judge) tryRun(ctx context.Context, on target) *run {
	defer func() { _ = recover() }()
	ran, err := j.run(ctx, on)
	if err != nil {
		return nil
	}
	return ran
}

// keepOnly forgets the other runs, and ends them unless a proof is waiting.
func (a *ahead) keepOnly(wanted map[runKey]bool) {
	a.mu.Lock()
	defer a.mu.Unlock()
	for key, early := range a.runs {
		if wanted[key] {
			continue
		}
		delete(a.runs, key)
		if !early.taken {
			early.cancel()
		}
	}
}

// take returns the early run of a tree, unless there is none or a proof has had it.
func (a *ahead) take(key runKey) *earlyRun {
	a.mu.Lock()
	defer a.mu.Unlock()
	early := a.runs[key]
	if early == nil || early.taken {
		return nil
	}
	early.taken = true
	return early
}

// runOrTake returns the run of a tree that was begun ahead, if it can serve, and otherwise makes the run now.
func (j *Judge) runOrTake(ctx context.Context, tree gitstore.Tree, on target) (*run, error) {
	if on.links != nil { // An early run has not looked at the links.
		return j.run(ctx, on)
	}
	early := j.Activity.ahead.take(j.runKey(tree))
	if early == nil {
		return j.run(ctx, on)
	}
	select {
	case <-ctx.Done():
		early.cancel()
		return nil, ctx.Err()
	case <-early.done:
	}
	if early.run == nil {
		return j.run(ctx, on)
	}
	return early.run, nil
}
