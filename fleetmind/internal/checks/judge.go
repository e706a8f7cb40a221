package checks

import (
	"context"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/clawcrew/clawcrew/core/changeset"
	"github.com/clawcrew/clawcrew/core/proof"
	"github.com/clawcrew/clawcrew/core/results"
	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/core/text"
	"github.com/clawcrew/clawcrew/fleetmind/internal/repo"
)

// judging is a change whose checks have exited with 0, and whose tests have yet to be weighed.
type judging struct {
	*Project
	task  *task.Task
	proof *proof.Proof
	on    target
	// tests and others are its edits.
	tests, others []repo.Edit
	results.Evidence
}

func (p *Project) isTest(file string) bool {
	return changeset.Matches(p.Tests, file) || changeset.IsTest(file)
}

// judge finds what passing checks cannot vouch for. earlier is a proof of the same change on another tip, if there is one.
func (j *judging) judge(ctx context.Context, edits []repo.Edit, earlier *proof.Proof) (err error) {
	j.sort(edits)
	j.NeedsTest, j.Insisted = j.task.NeedsTest &&
		earlier == nil, j.task.InsistedOn() ||
		earlier != nil && earlier.Tests != nil && earlier.Tests.Lost.Count > 0
	if len(j.Lost()) > 0 && !j.Explained() { // A test may skip itself now and then, or take its name from chance.
		j.on.alone = true
		again, err := j.run(ctx, j.on)
		if err != nil {
			return err
		} else if again.failure() == nil {
			j.Change, j.Again = again.tests, j.Change
		}
	}
	if earlier == nil && len(j.tests) > 0 && len(j.Checks) > 0 {
		if err := j.tryTests(ctx); err != nil {
			return err
		}
	}
	if earlier != nil { // What its tests show of the change itself has been found, and the branch's moving does not alter it.
		j.Edited, j.proof.Flags = nil, slices.Clone(earlier.Flags)
	}
	v := j.Judge()
	if j.proof.Tests, j.proof.Problem = v.Tests, v.Problem; earlier != nil && earlier.Tests != nil && v.Tests != nil {
		v.Tests.Failing, v.Tests.Broken, v.Tests.Inseparable = earlier.Tests.Failing, earlier.Tests.Broken, earlier.Tests.Inseparable
	}
	unchecked, err := j.uncheckedModules(ctx, edits)
	for _, flag := range slices.Concat(j.flagsByPath(edits), unchecked, v.Flags) {
		j.flag(flag)
	}
	return err
}

func (j *judging) sort(edits []repo.Edit) {
	for _, e := range edits {
		if !j.isTest(e.Path) {
			j.others, j.Others = append(j.others, e), append(j.Others, e.Path)
		} else if j.tests, j.TestFiles = append(j.tests, e), append(j.TestFiles, e.Path); !e.New && !e.Gone && !e.Shorter {
			j.Edited = append(j.Edited, e.Path)
		}
	}
}

func (j *judging) flag(f proof.Flag) {
	if f.Path = text.Line(f.Path, 200); len(j.proof.Flags) < maxFlags && !slices.Contains(j.proof.Flags, f) {
		j.proof.Flags = append(j.proof.Flags, f)
	}
}

func (j *judging) flagsByPath(edits []repo.Edit) (flags []proof.Flag) {
	for _, e := range edits {
		reason := j.Protects(e.Path)
		switch isTest := j.isTest(e.Path); {
		case reason != "":
		case isTest && e.Gone:
			reason = "is a test, and is gone"
		case isTest && e.Shorter:
			reason = "is a test, and is shorter"
		}
		if reason != "" {
			flags = append(flags, proof.Flag{Path: e.Path, Reason: reason})
		}
	}
	return flags
}

// tryTests runs the change's tests on the branch's code, and then the branch's tests on the change's code.
func (j *judging) tryTests(ctx context.Context) error {
	if len(j.others) == 0 {
		return nil // Each of those is a tree that has been checked.
	}
	on, err := j.without(ctx, j.others)
	if err != nil {
		return err
	}
	old, err := j.run(ctx, on)
	if err != nil {
		return err
	}
	for name := range j.Flaky() {
		delete(old.tests.Tests, name)
	}
	j.Without, j.WithoutFailed = old.tests, old.failure() != nil
	if on, err = j.without(ctx, j.tests); err != nil {
		return err
	}
	r, err := j.run(ctx, on)
	if err != nil {
		return err
	}
	// A test that fails both ways round has had its expectation changed. Any other failure may be chance.
	if failing := r.tests.With(
		results.Failed,
	); len(failing) == 0 ||
		slices.ContainsFunc(failing, func(name string) bool { return old.tests.Tests[name] != results.Failed }) {
		if r, _, err = j.settle(ctx, on, r); err != nil {
			return err
		}
	}
	for _, c := range r.commands {
		c.BranchTests = true
		j.proof.Commands = append(j.proof.Commands, c)
	}
	if r.failure() != nil {
		for _, file := range j.TestFiles {
			j.flag(
				proof.Flag{
					Path: file,
					Reason: fmt.Sprintf(
						"is a test that changed, and with the tests of %s in its place the checks fail",
						j.Branch,
					),
				},
			)
		}
		j.Edited = nil // They have their reason.
	}
	return nil
}

func (j *judging) without(ctx context.Context, edits []repo.Edit) (on target, err error) {
	tree, err := j.Project.Without(ctx, j.proof.Tree, edits)
	if err != nil {
		return on, err
	}
	commit, err := j.Checked(ctx, j.task, tree, j.proof.Base)
	return target{taskID: j.task.ID, commit: commit, tip: j.proof.Base, trial: true}, err
}

// uncheckedModules flags Go code in a module below the top one, which ./... leaves out, unless a check names it.
func (j *judging) uncheckedModules(ctx context.Context, edits []repo.Edit) (flags []proof.Flag, err error) {
	if !slices.Contains(j.Change.Runners, results.Go) {
		return nil, nil
	}
	files, err := j.Files(ctx, j.proof.Tree)
	for _, e := range edits {
		dir := path.Dir(e.Path)
		for dir != "." && !files[dir+"/go.mod"] {
			dir = path.Dir(dir)
		}
		if dir == "." || !strings.HasSuffix(e.Path, ".go") || strings.Contains(e.Path, "testdata/") ||
			strings.Contains(strings.Join(j.Checks, " "), dir) {
			continue
		}
		if !strings.Contains(j.File(ctx, j.proof.Tree, "go.work", 64<<10), dir) ||
			!strings.Contains(strings.Join(j.Checks, " "), " work") {
			flags = append(
				flags,
				proof.Flag{
					Path:   e.Path,
					Reason: "is in the Go module " + text.Line(dir, 100) + ", which no check names",
				},
			)
		}
	}
	return flags, err
}

// weighFlaky deals with a run that failed before the same files passed, if there was one.
func (j *judging) weighFlaky(failed *run, earlier *proof.Proof) error {
	if earlier != nil {
		j.proof.Flaky, j.proof.NewlyFlaky = earlier.Flaky, earlier.NewlyFlaky
	}
	if failed == nil {
		return nil
	}
	names, problem := results.Flaky(j.Base, failed.tests, j.Change)
	// Two runs that want one port are no fault of either's tests.
	if clash := regexp.MustCompile(`(?i)address already in use|EADDRINUSE`).
		MatchString(failed.failure().Output); problem != "" &&
		!clash {
		j.proof.Problem = problem
		return nil
	} else if len(
		names,
	) == 0 {
		names = []string{"the check " + text.Line(failed.failure().Command, 100)}
	}
	added, err := j.noteFlaky(names)
	j.proof.Flaky = proof.SomeOf(
		slices.Compact(slices.Sorted(slices.Values(slices.Concat(j.proof.Flaky.First, names)))),
	)
	j.proof.NewlyFlaky = proof.SomeOf(slices.Concat(j.proof.NewlyFlaky.First, added))
	return err
}
