// Package checks finds out for itself whether shipped work is done: it runs a
// project's checks on a clean copy of the change, applied to the branch.
package checks

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/fleetmind/internal/repo"
)

// Project is a repository, and how work in it is judged.
type Project struct {
	repo.Repo
	Access
	// Reviewer is the agent that must approve a change, if any.
	Reviewer      string
	AutoMerge     bool
	Setup, Checks []string
	// Timeout bounds each command.
	Timeout time.Duration
	// Tests and Protect are globs.
	Tests, Protect []string

	removing sync.WaitGroup
	onBase   sync.Mutex
}

// The most that a proof lists.
const (
	maxFiles = 200
	maxFlags = 50
)

// Matches reports whether a path is one that the globs name, or lies in a folder that they name.
func Matches(globs []string, file string) bool {
	return slices.ContainsFunc(globs, func(glob string) bool {
		glob = strings.TrimPrefix(path.Clean(glob), "/")
		return glob == "." || doublestar.MatchUnvalidated(glob, file) || doublestar.MatchUnvalidated(glob+"/**", file)
	})
}

// Prove judges a task's change against the tip of the branch. Work that fails gives
// a proof that says why. An error is never the worker's fault, and may be a *repo.Trouble.
func (p *Project) Prove(ctx context.Context, t *task.Task, c task.Content, tip string) (task.Proof, error) {
	proof := task.Proof{Commit: c.Commit, Branch: p.Branch, Base: tip}
	edits, err := p.inspect(ctx, t, c, &proof)
	if err == nil {
		err = p.KeepProof(ctx, t.ID, &proof)
	}
	if err != nil || proof.Problem != "" {
		return proof, err
	}
	var links []string
	if slices.ContainsFunc(edits, func(e repo.Edit) bool { return e.Link }) {
		if links, err = p.Links(ctx, proof.Tree); err != nil {
			return proof, err
		}
	}
	merged, err := p.Checked(ctx, t, proof.Tree, tip)
	if err != nil {
		return proof, err
	}
	err = p.inCopy(ctx, t.ID, merged, tip, func(folder string) (err error) {
		if leaving := leavingLinks(folder, links, edits); len(leaving) > 0 {
			proof.Problem = "These links lead out of the repository, so the commit would not stand by itself: " + some(leaving)
			return nil
		}
		if proof.Commands, err = p.check(ctx, folder); err == nil && failed(proof.Commands) == nil && len(proof.Commands) > 0 {
			// Once landed, this tree is the next task's base. If that cannot be noted, the commands run on it again.
			_, _ = p.NoteProducts(ctx, folder, merged, p.commands(), true)
		}
		return err
	})
	if err != nil || proof.Problem != "" {
		return proof, err
	}
	if c := failed(proof.Commands); c != nil {
		proof.Problem = fmt.Sprintf("%s, on a clean copy of the work merged with %s.", how(c), p.Branch)
		return proof, p.checkBranch(ctx, t, tip)
	}
	proof.Passed, proof.Flags = true, slices.Clone(proof.Strays)
	return proof, p.flag(ctx, t, &proof, edits)
}

// WithoutProducts returns a shipped change less what the setup and the checks make of its base.
// It runs them there, unless they have passed on the same files before.
func (p *Project) WithoutProducts(ctx context.Context, t *task.Task) (task.Content, error) {
	c := t.Change.Content
	if empty, err := p.IsEmpty(ctx, c); empty || err != nil || len(p.commands()) == 0 {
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
	p.onBase.Lock() // Tasks that began together have one base, and one run serves them all.
	defer p.onBase.Unlock()
	made, known, err := p.KnownProducts(ctx, base, p.commands())
	if known || err != nil {
		return made, err
	}
	err = p.inCopy(ctx, t.ID, base, base, func(folder string) error {
		ran, err := p.check(ctx, folder)
		if err == nil {
			made, err = p.NoteProducts(ctx, folder, base, p.commands(), failed(ran) == nil)
		}
		return err
	})
	return made, err
}

// checkBranch returns a *repo.Trouble if the branch fails its checks without the task.
func (p *Project) checkBranch(ctx context.Context, t *task.Task, tip string) error {
	return p.inCopy(ctx, t.ID, tip, tip, func(folder string) error {
		ran, err := p.check(ctx, folder)
		if c := failed(ran); c != nil && err == nil {
			return p.Blame(c, len(ran) <= len(p.Setup))
		}
		return err
	})
}

// Blame returns the *repo.Trouble for a command that fails on the branch itself.
func (p *Project) Blame(c *task.CommandRun, setup bool) error {
	lacking := "If that passes in your checkout, it needs something that a copy lacks, such as a file that is not committed. " + p.Advice()
	switch {
	case c.Exit == notFound:
		return repo.Troubled("no command", c.Output, "%s; install it on the gateway, or mend the project's path or commands.", how(c))
	case setup:
		return repo.Troubled("setup fails", c.Output, "The setup fails on a clean copy of %s: %s. %s Mend the branch, or the project's setup.", p.Branch, how(c), lacking)
	}
	return repo.Troubled("branch is red", c.Output, "The checks are already red on %s, in a clean copy of it without this task: %s. %s Mend the branch, or the project's setup.",
		p.Branch, how(c), lacking)
}

// flag names the changes that passing checks cannot vouch for, because they bear on the checks.
func (p *Project) flag(ctx context.Context, t *task.Task, proof *task.Proof, edits []repo.Edit) error {
	add := func(e repo.Edit, reason string) {
		if len(proof.Flags) < maxFlags {
			proof.Flags = append(proof.Flags, task.Flag{Path: task.Line(e.Path, 200), Reason: reason})
		}
	}
	var tests []repo.Edit
	for _, e := range edits {
		isTest := Matches(p.Tests, e.Path)
		switch {
		case Matches(p.Protect, e.Path):
			add(e, "is protected")
		case isTest && e.Gone:
			add(e, "is a test, and is gone")
		case isTest && e.Shorter:
			add(e, "is a test, and is shorter")
		}
		if isTest {
			tests = append(tests, e)
		}
	}
	if len(tests) == 0 {
		return nil
	}
	tree, err := p.Without(ctx, proof.Tree, tests)
	if err != nil {
		return err
	}
	commit, err := p.Checked(ctx, t, tree, proof.Base)
	if err != nil {
		return err
	}
	return p.inCopy(ctx, t.ID, commit, proof.Base, func(folder string) error {
		ran, err := p.check(ctx, folder)
		for _, c := range ran {
			c.BranchTests = true
			proof.Commands = append(proof.Commands, c)
		}
		if c := failed(ran); c != nil {
			for _, test := range tests {
				add(test, fmt.Sprintf("is a test that changed, and with the tests of %s in its place the checks fail", p.Branch))
			}
		}
		return err
	})
}
