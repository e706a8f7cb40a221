// Package checks finds out for itself whether shipped work is done: it runs a
// project's checks on a clean copy of the change, applied to the branch.
package checks

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/clawcrew/clawcrew/core/prompt"
	"github.com/clawcrew/clawcrew/core/proof"
	"github.com/clawcrew/clawcrew/core/results"
	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/fleetmind/internal/repo"
)

// Project is a repository, and how work in it is judged.
type Project struct {
	repo.Repo
	Access
	Rules

	// whole is the project that On was called on.
	whole    *Project
	activity activity
}

// Rules are what a project's config says of its work.
type Rules struct {
	// Reviewer is the agent that must approve a change, if any.
	Reviewer string
	// Follow is the branch that its own takes in before a task starts, if any.
	Follow        string
	AutoMerge     bool
	Setup, Checks []string
	// Timeout bounds each command.
	Timeout time.Duration
	// Tests and Results are globs.
	Tests, Results []string
	// Concurrency is 0 for the default. See Width.
	Concurrency int
	// Pulls is nil unless its work goes by pull request.
	Pulls *Pulls
}

// Pulls says where a project's pull requests are.
type Pulls struct {
	Forge, URL, TokenEnv, IssueLabel string
	Poll                             time.Duration
}

// activity is what runs for a project, on whichever branch.
type activity struct {
	background      sync.WaitGroup
	onBase, listing sync.Mutex
	slots           slots
	ahead           ahead
}

// The most that a proof lists.
const (
	maxFiles = 200
	maxFlags = 50
)

// Brief returns what whoever plans work in the project is told of its repository.
func (p *Project) Brief(ctx context.Context) prompt.Branch {
	return prompt.Branch{Name: p.Branch, Checks: p.Checks, Subjects: p.Subjects(ctx), ByPull: p.Pulls != nil}
}

// On returns the project as a task sees it that lands on a plan's own branch. There the person decides on the forge.
func (p *Project) On(branch string) *Project {
	if branch == "" {
		return p
	}
	on := &Project{Repo: p.Repo, Access: p.Access, Rules: p.Rules, whole: p}
	on.Branch, on.Start, on.AutoMerge, on.Follow = branch, p.Branch, true, ""
	return on
}

func (p *Project) shared() *activity {
	if p.whole != nil {
		return &p.whole.activity
	}
	return &p.activity
}

// Prove judges a task's change against the tip of the branch. Work that fails gives a proof that says why. An error is never
// the worker's fault, and may be a *repo.Trouble. earlier is one that the change has passed under the same rules, or nil.
func (p *Project) Prove(
	ctx context.Context,
	t *task.Task,
	c task.Content,
	tip string,
	earlier *proof.Proof,
) (proof.Proof, error) {
	proven := proof.Proof{Commit: c.Commit, Branch: p.Branch, Base: tip}
	edits, err := p.inspect(ctx, t, c, &proven)
	if err == nil {
		err = p.KeepProof(ctx, t.ID, &proven)
	}
	if err != nil || proven.Problem != "" {
		return proven, err
	}
	on, err := p.targetOf(ctx, t, &proven, edits)
	if err != nil {
		return proven, err
	}
	first, err := p.runOrTake(ctx, proven.Tree, on)
	if err != nil {
		return proven, err
	} else if first.leaving != nil {
		proven.Problem = "These links lead out of the repository, so the commit would not stand by itself: " + some(
			first.leaving,
		)
		return proven, nil
	}
	last, flaky, err := p.settle(ctx, on, first)
	if err != nil {
		return proven, err
	}
	if proven.Commands = last.commands; last.failure() != nil {
		proven.Problem = fmt.Sprintf("%s, on a clean copy of the work merged with %s.", how(last.failure()), p.Branch)
		if names := last.tests.With(results.Failed); len(names) > 0 {
			proven.Problem += " These tests failed: " + some(names)
		}
		return proven, p.checkBranch(ctx, t, tip)
	}
	if t.Change.ByGit { // A person has asked for exactly this change, or has made it on another branch.
		if proven.Passed = true; len(last.tests.Tests) > 0 {
			proven.Tests = &proof.Tests{Passed: len(last.tests.With(results.Passed)), OnlyCounted: true}
		}
		return proven, nil
	}
	j := judging{Project: p, task: t, proof: &proven, on: on, Evidence: results.Evidence{Change: last.tests}}
	if j.Base, err = p.resultsBefore(ctx, t, tip); err != nil {
		return proven, err
	}
	if err := j.weighFlaky(flaky, earlier); err != nil || proven.Problem != "" {
		return proven, err
	}
	proven.Flags = slices.Clone(proven.Strays)
	err = j.judge(ctx, edits, earlier)
	proven.Passed = proven.Problem == ""
	return proven, err
}

// resultsBefore returns those that a change is compared with. For a merge, only the tests that both branches have count.
func (p *Project) resultsBefore(ctx context.Context, t *task.Task, tip string) (*results.Run, error) {
	before, err := p.baseResults(ctx, t.ID, tip)
	if err != nil || t.Merges() == "" {
		return before, err
	}
	theirs, err := p.baseResults(ctx, t.ID, t.Merges())
	if err == nil {
		maps.DeleteFunc(
			before.Tests,
			func(name string, _ results.Status) bool { return theirs.Tests[name] != results.Passed },
		)
	}
	return before, err
}

func (p *Project) targetOf(
	ctx context.Context,
	t *task.Task,
	proven *proof.Proof,
	edits []repo.Edit,
) (on target, err error) {
	on = target{taskID: t.ID, tip: proven.Base}
	if slices.ContainsFunc(edits, func(e repo.Edit) bool { return e.Link }) {
		links, err := p.Links(ctx, proven.Tree)
		if err != nil {
			return on, err
		}
		on.links = func(folder string) []string { return leavingLinks(folder, links, edits) }
	}
	on.commit, err = p.Checked(ctx, t, proven.Tree, proven.Base)
	return on, err
}

// WithoutProducts returns a shipped change less what the setup and the checks make of its base.
// It runs them there, unless they have passed on the same files before.
func (p *Project) WithoutProducts(ctx context.Context, t *task.Task) (task.Content, error) {
	c := t.Change.Content
	if empty, err := p.IsEmpty(ctx, c); empty || err != nil || len(p.commands()) == 0 || t.Change.ByGit {
		return c, err
	}
	made, known, err := p.KnownProducts(ctx, c.Base, p.commands())
	if !known && err == nil {
		made, err = p.productsOf(ctx, t, c.Base)
	}
	if err != nil {
		return c, err
	}
	return p.Trim(ctx, t, c, made)
}

func (p *Project) productsOf(ctx context.Context, t *task.Task, base string) (repo.Products, error) {
	p.shared().onBase.Lock() // Tasks that began together have one base, and one run serves them all.
	defer p.shared().onBase.Unlock()
	made, known, err := p.KnownProducts(ctx, base, p.commands())
	if known || err != nil {
		return made, err
	}
	r, err := p.run(ctx, target{taskID: t.ID, commit: base, tip: base})
	return r.made, err
}

// Blame returns the *repo.Trouble for a command that fails on the branch itself.
func (p *Project) Blame(c *proof.CommandRun, setup bool) error {
	lacking := "If that passes in your checkout, it needs something that a copy lacks, such as a file that is not committed. " + p.Advice()
	switch {
	case c.Exit == notFound:
		return repo.Troubled(
			"no command",
			c.Output,
			"%s; install it on the gateway, or mend the project's path or commands.",
			how(c),
		)
	case setup:
		return repo.Troubled(
			"setup fails",
			c.Output,
			"The setup fails on a clean copy of %s: %s. %s Mend the branch, or the project's setup.",
			p.Branch,
			how(c),
			lacking,
		)
	}
	return repo.Troubled(
		"branch is red",
		c.Output,
		"The checks are already red on %s, in a clean copy of it without this task: %s. %s Mend the branch, or the project's setup.",
		p.Branch,
		how(c),
		lacking,
	)
}
