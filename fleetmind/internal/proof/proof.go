// Package proof finds out for itself whether shipped work is done: it runs a
// project's checks on a clean copy of the commit, merged with the branch.
package proof

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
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
	task.Terms
	Setup, Checks []string
	// Timeout bounds each command.
	Timeout time.Duration
	// Tests and Protect are globs.
	Tests, Protect []string
	// Scratch is the folder that copies are made in.
	Scratch string

	removing sync.WaitGroup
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

// Prove judges a task's commit against the tip of the branch. Work that fails gives
// a proof that says why. An error is never the worker's fault, and may be a *repo.Trouble.
func (p *Project) Prove(ctx context.Context, t *task.Task, commit, tip string) (task.Proof, error) {
	proof := task.Proof{Commit: commit, Branch: p.Branch, Base: tip}
	changes, err := p.inspect(ctx, t, &proof)
	if err != nil || proof.Problem != "" {
		return proof, err
	}
	var links []string
	if slices.ContainsFunc(changes, func(c repo.Change) bool { return c.Link }) {
		if links, err = p.Links(ctx, proof.Tree); err != nil {
			return proof, err
		}
	}
	err = p.inCopy(ctx, t, proof.Tree, tip, func(folder string) (err error) {
		if leaving := leavingLinks(folder, links, changes); len(leaving) > 0 {
			proof.Problem = "These links lead out of the repository, so the commit would not stand by itself: " + some(leaving)
			return nil
		}
		proof.Commands, err = p.check(ctx, folder)
		return err
	})
	if err != nil || proof.Problem != "" {
		return proof, err
	}
	if c := failed(proof.Commands); c != nil {
		proof.Problem = fmt.Sprintf("%s, on a clean copy of the work merged with %s.", how(c), p.Branch)
		return proof, p.checkBranch(ctx, t, tip)
	}
	proof.Passed = true
	return proof, p.flag(ctx, t, &proof, changes)
}

// inspect finds what is wrong with a change without running anything.
func (p *Project) inspect(ctx context.Context, t *task.Task, proof *task.Proof) (changes []repo.Change, err error) {
	var conflicts []string
	if proof.Tree, conflicts, err = p.Merge(ctx, proof.Base, proof.Commit); err != nil {
		return nil, err
	}
	if len(conflicts) > 0 {
		proof.Problem = fmt.Sprintf("The work conflicts with %s, in: %s", p.Branch, some(conflicts))
		return nil, nil
	}
	changes, err = p.Changes(ctx, proof.Base, proof.Tree)
	unresolved, markerErr := p.Unresolved(ctx, proof.Base, proof.Tree)
	var outside []string
	for _, c := range changes {
		if proof.FileCount++; proof.FileCount <= maxFiles {
			proof.Files = append(proof.Files, task.File{Path: task.Line(c.Path, 200), Added: c.Added, Removed: c.Removed})
		}
		if len(t.Paths) > 0 && !Matches(t.Paths, c.Path) {
			outside = append(outside, c.Path)
		}
	}
	switch {
	case len(changes) == 0:
		proof.Problem = fmt.Sprintf("The change is empty: nothing in the task's folder differs from %s. Ignored files do not count.", p.Branch)
	case len(unresolved) > 0:
		proof.Problem = "The markers of a conflict are still in: " + some(unresolved)
	case len(outside) > 0:
		proof.Problem = fmt.Sprintf("The task may change only the paths %s. Undo the changes outside them: %s", some(t.Paths), some(outside))
	}
	return changes, cmp.Or(err, markerErr)
}

func some(paths []string) string { return task.Line(task.Some(paths, len(paths), 20), 2000) }

// leavingLinks returns the links by which a change reaches outside its copy. One
// that the branch had, and that left by itself, is the owner's affair.
func leavingLinks(folder string, links []string, changes []repo.Change) (leaving []string) {
	root, err := os.OpenRoot(folder)
	if err != nil {
		return links
	}
	defer root.Close()
	for _, link := range links {
		target, _ := root.Readlink(link)
		inside := path.Join(path.Dir(link), target)
		plainly := filepath.IsAbs(target) || !filepath.IsLocal(inside) || Matches([]string{".git"}, inside)
		_, err := root.Stat(link)
		changed := slices.ContainsFunc(changes, func(c repo.Change) bool { return c.Path == link })
		if plainly && changed || !plainly && err != nil && !errors.Is(err, fs.ErrNotExist) {
			leaving = append(leaving, link)
		}
	}
	return leaving
}

// inCopy does something in a clean copy of a tree, which it then removes.
func (p *Project) inCopy(ctx context.Context, t *task.Task, tree, tip string, do func(folder string) error) error {
	if err := os.MkdirAll(p.Scratch, 0o700); err != nil {
		return err
	}
	folder, err := os.MkdirTemp(p.Scratch, "check-"+t.ID+"-")
	if err != nil {
		return err
	}
	defer p.removing.Go(func() { _ = os.RemoveAll(folder) }) // The next start clears what is left.
	if err := p.CopyTree(ctx, t, tree, tip, folder); err != nil {
		return err
	}
	return do(folder)
}

// Wait waits until the copies that are done with are gone.
func (p *Project) Wait() { p.removing.Wait() }

// CopyTree makes a clean copy of a tree, as one commit on top of the branch.
func (p *Project) CopyTree(ctx context.Context, t *task.Task, tree, tip, folder string) error {
	commit, err := p.Commit(ctx, tree, tip, t.Worker, t.Headline(72))
	if err != nil {
		return err
	}
	return p.Copy(ctx, commit, folder)
}

// check runs the setup and the checks.
func (p *Project) check(ctx context.Context, folder string) ([]task.Command, error) {
	ran, err := p.Run(ctx, folder, slices.Concat(p.Setup, p.Checks)...)
	if c := failed(ran); c != nil && DiskFull(c.Output) && !hasRoom(folder) {
		return ran, repo.Troubled("disk full", c.Output, "The gateway's disk is full; make room.")
	}
	return ran, err
}

// DiskFull reports whether some output speaks of a full disk.
func DiskFull(output string) bool {
	output = strings.ToLower(output)
	return strings.Contains(output, "no space left on device") || strings.Contains(output, "quota exceeded")
}

// hasRoom tries the disk, since a test can print what it likes.
func hasRoom(folder string) bool {
	return os.WriteFile(filepath.Join(folder, ".git", "room"), make([]byte, 8<<20), 0o600) == nil
}

// checkBranch returns a *repo.Trouble if the branch fails its checks without the task.
func (p *Project) checkBranch(ctx context.Context, t *task.Task, tip string) error {
	return p.inCopy(ctx, t, tip+"^{tree}", tip, func(folder string) error {
		ran, err := p.check(ctx, folder)
		if c := failed(ran); c != nil && err == nil {
			return p.Blame(c, len(ran) <= len(p.Setup))
		}
		return err
	})
}

// Blame returns the *repo.Trouble for a command that fails on the branch itself.
func (p *Project) Blame(c *task.Command, setup bool) error {
	switch {
	case c.Exit == notFound:
		return repo.Troubled("no command", c.Output, "%s; install it on the gateway, or mend the project's commands.", how(c))
	case setup:
		return repo.Troubled("setup fails", c.Output, "The setup fails on %s itself: %s. Mend it, or the project's setup.", p.Branch, how(c))
	}
	return repo.Troubled("branch is red", c.Output, "The checks are already red on %s itself: %s. Mend the branch.", p.Branch, how(c))
}

// flag names the changes that passing checks cannot vouch for, because they bear on the checks.
func (p *Project) flag(ctx context.Context, t *task.Task, proof *task.Proof, changes []repo.Change) error {
	add := func(c repo.Change, reason string) {
		if len(proof.Flags) < maxFlags {
			proof.Flags = append(proof.Flags, task.Flag{Path: task.Line(c.Path, 200), Reason: reason})
		}
	}
	var tests []repo.Change
	for _, c := range changes {
		isTest := Matches(p.Tests, c.Path)
		switch {
		case Matches(p.Protect, c.Path):
			add(c, "is protected")
		case isTest && c.Gone:
			add(c, "is a test, and is gone")
		case isTest && c.Shorter:
			add(c, "is a test, and is shorter")
		}
		if isTest {
			tests = append(tests, c)
		}
	}
	if len(tests) == 0 {
		return nil
	}
	tree, err := p.Without(ctx, proof.Tree, tests)
	if err != nil {
		return err
	}
	return p.inCopy(ctx, t, tree, proof.Base, func(folder string) error {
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
