package judge

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/clawcrew/clawcrew/core/changeset"
	"github.com/clawcrew/clawcrew/core/proof"
	"github.com/clawcrew/clawcrew/core/results"
	"github.com/clawcrew/clawcrew/core/text"
	"github.com/clawcrew/clawcrew/tools/verify/gitstore"
)

// The most that a proof lists.
const (
	maxFiles  = 200
	maxStrays = 50
)

// hearing is one Request on its way to a proof.
type hearing struct {
	*Judge
	Request
	proof proof.Proof
	// tree is the change merged with the tip, and edits are what that does to the tip.
	tree  gitstore.Tree
	edits []gitstore.Edit
	// diffs has the same files with their lines, and a renamed one as one.
	diffs []changeset.Diff
	// merged is where the checks run on that tree.
	merged target
}

// Prove judges a change against the tip of a branch. A change that fails gives a proof that says why.
// An error is never the fault of the change, and may be a [*gitstore.Trouble].
func (j *Judge) Prove(ctx context.Context, r Request) (proof.Proof, error) {
	h := &hearing{Judge: j, Request: r}
	h.proof = proof.Proof{Commit: string(r.Commit), Branch: string(r.Branch), Base: string(r.Tip)}
	err := h.hear(ctx)
	h.proof.Passed = err == nil && !h.failed()
	return h.proof, err
}

func (h *hearing) failed() bool { return h.proof.Problem != "" }

func (h *hearing) hear(ctx context.Context) error {
	if err := h.inspect(ctx); err != nil {
		return err
	}
	if err := h.Store.Keep(ctx, h.ID, h.Tip, h.tree); err != nil {
		return err
	}
	if h.failed() {
		return nil
	}
	checked, err := h.runChecks(ctx)
	if err != nil || h.failed() {
		return err
	}
	defer h.flagBorrowed(checked.last)
	if h.ByGit { // A person has asked for exactly this change, or has made it on another branch.
		h.countTests(checked.last.tests)
		return nil
	}
	if err := h.weigh(ctx, checked); err != nil || h.failed() {
		return err
	}
	return h.tryMutants(ctx, checked.last)
}

// flagBorrowed leaves a change to a person if its checks have reached a host that the branch's will not have.
// It comes last, since weighing may put the flags of an earlier proof in place.
func (h *hearing) flagBorrowed(passed *run) {
	var flags []proof.Flag
	for _, host := range passed.borrowed {
		flags = append(flags, proof.LentHostFlag(host))
	}
	h.proof.AddFlags(flags)
}

// runChecks runs the checks on the merged change, and notes any problem.
func (h *hearing) runChecks(ctx context.Context) (confirmed, error) {
	if err := h.prepareTarget(ctx); err != nil {
		return confirmed{}, err
	}
	first, err := h.runOrTake(ctx, h.tree, h.merged)
	if err != nil {
		return confirmed{}, err
	}
	if first.leaving != nil {
		h.proof.Problem = "These links lead out of the repository, so the commit would not stand by itself: " +
			some(first.leaving)
		return confirmed{}, nil
	}
	checked, err := h.confirm(ctx, h.merged, first)
	if err != nil {
		return confirmed{}, err
	}
	h.proof.Commands = checked.last.commands
	h.proof.Refused = checked.last.refused
	failure := checked.last.failure()
	if failure == nil {
		return checked, nil
	}
	h.proof.Problem = fmt.Sprintf("%s, on a clean copy of the work merged with %s.", describeFailure(failure), h.Branch)
	if names := checked.last.tests.With(results.Failed); len(names) > 0 {
		h.proof.Problem += " These tests failed: " + some(names)
	}
	return checked, h.checkTip(ctx)
}

func (h *hearing) prepareTarget(ctx context.Context) error {
	commit, err := h.Store.Throwaway(ctx, h.ID, h.tree, h.Tip, h.Subject)
	if err != nil {
		return err
	}
	h.merged = target{id: h.ID, purpose: OnChange, branch: h.Branch, commit: commit, tip: h.Tip}
	if !slices.ContainsFunc(h.edits, func(e gitstore.Edit) bool { return e.Link }) {
		return nil
	}
	links, err := h.Store.Links(ctx, h.tree)
	if err != nil {
		return err
	}
	h.merged.links = func(folder string) []string { return leavingLinks(folder, links, h.edits) }
	return nil
}

// alone returns the target of a commit with no change on it.
func (h *hearing) alone(commit gitstore.Commit) target {
	return target{id: h.ID, purpose: OnBase, branch: h.Branch, commit: commit, tip: commit}
}

// freshFor is how long a tip that has passed counts as fresh.
const freshFor = time.Minute

// checkTip returns a Trouble if the branch fails its checks without the change.
func (h *hearing) checkTip(ctx context.Context) error {
	_, passedAt := h.knownResults(ctx, h.Tip)
	if h.TrustFreshTip && time.Since(passedAt) < freshFor {
		return nil
	}
	onTip, err := h.runConfirmed(ctx, h.alone(h.Tip))
	if err != nil {
		return err
	}
	switch failure := onTip.failure(); {
	case failure == nil:
		return nil
	case failure.ServicePort != 0:
		return h.serviceTrouble(h.Branch, failure)
	case len(onTip.commands) <= len(h.Policy.Setup):
		return h.SetupTrouble(h.Branch, failure)
	default:
		return h.checksTrouble(h.Branch, failure)
	}
}

func (h *hearing) countTests(run *results.Run) {
	if len(run.Tests) > 0 {
		h.proof.Tests = &proof.Tests{Passed: len(run.With(results.Passed)), OnlyCounted: true}
	}
}

// resultsBefore returns those that the change is compared with.
// For a merge, only the tests that pass on both branches count.
func (h *hearing) resultsBefore(ctx context.Context) (*results.Run, error) {
	before, err := h.baseResults(ctx, h.alone(h.Tip))
	if err != nil || h.Merges == "" {
		return before, err
	}
	theirs, err := h.baseResults(ctx, h.alone(h.Merges))
	if err != nil {
		return nil, err
	}
	maps.DeleteFunc(before.Tests, func(name string, _ results.Status) bool {
		return theirs.Tests[name] != results.Passed
	})
	return before, nil
}

// some lists the first few of some names on one line.
func some(names []string) string { return text.Line(text.Some(names, len(names), 20), 2000) }
