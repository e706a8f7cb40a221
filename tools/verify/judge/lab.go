package judge

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/clawcrew/clawcrew/core/mutate"
	"github.com/clawcrew/clawcrew/core/proof"
	"github.com/clawcrew/clawcrew/core/results"
)

// mutantsCache is apart from the checks' cache, so that no check meets what broken code has built or written.
const mutantsCache Cache = "mutants"

// lab is a copy of a change in which mutants run, one after another. Nothing that runs there is remembered.
//
// The start of the setup runs only once, if it makes nothing of the files that get faults. To find that out, it
// runs while those files hold only a syntax error. A command that needs them then fails, or makes something with
// which the tests fail.
type lab struct {
	judge *Judge
	on    target
	// paths are the files that get faults, and originals has the content of those that are plain files in the copy.
	paths     []string
	originals map[string]string
	flaky     map[string]int
	// once is the start of the setup. steps run on each mutant.
	once, steps []mutate.Step

	root       *os.Root
	shell      *Shell
	removeCopy func()
	// clean is the state in which each mutant finds the copy. It is nil while the copy is in no known state.
	clean *snapshot
	// stamp is the time of change that the last written file was given.
	stamp time.Time
}

func newLab(j *Judge, on target, faults []mutate.Fault) *lab {
	return &lab{judge: j, on: on, paths: pathsOfFaults(faults), flaky: j.Flaky()}
}

// open finds the least that must run on each mutant. It reports false if the change itself does not pass here.
func (l *lab) open(ctx context.Context, setup, checks []mutate.Step) (bool, error) {
	lean := mutate.WithoutLinters(checks)
	passes, err := l.adopt(ctx, setup, lean)
	if passes || err != nil {
		return passes, err
	}
	if len(l.once) > 0 {
		passes, err = l.adopt(ctx, nil, slices.Concat(setup, lean))
		if passes || err != nil {
			return passes, err
		}
	}
	return l.adopt(ctx, nil, slices.Concat(setup, checks))
}

// adopt makes a copy in which some commands have run once. It reports whether the steps then pass there,
// with as many tests as in the checks.
func (l *lab) adopt(ctx context.Context, once, steps []mutate.Step) (bool, error) {
	l.once = once
	l.steps = slices.Clone(steps)
	if err := l.renew(ctx); err != nil {
		return false, err
	}
	for i, step := range l.steps {
		// The cache may be cold, so the time that the checks took is no limit for this run.
		ran, tests, err := l.run(ctx, step, l.judge.Policy.Timeout)
		if err != nil {
			return false, err
		}
		if !step.PassesAgain(ran, tests, l.flaky) {
			return false, nil
		}
		l.steps[i].Took = max(step.Took, timeOf(ran))
	}
	return true, nil
}

func timeOf(ran proof.CommandRun) time.Duration {
	return time.Duration(ran.Seconds * float64(time.Second))
}

// renew makes a new copy, and runs the start of the setup in it. A command that fails there joins the steps.
func (l *lab) renew(ctx context.Context) error {
	if err := l.makeCopy(ctx); err != nil {
		return fmt.Errorf("make a copy: %w", err)
	}
	for path := range l.originals {
		if err := l.write(path, mutate.SyntaxError); err != nil {
			return err
		}
	}
	clean := l.takeSnapshot()
	for i, step := range l.once {
		ran, _, err := l.run(ctx, step, l.judge.Policy.Timeout)
		if err != nil {
			return err
		}
		if ran.Exit == 0 {
			clean = l.takeSnapshot()
			continue
		}
		l.steps = slices.Concat(l.once[i:], l.steps)
		l.once = l.once[:i]
		undone := clean.restore()
		if !undone {
			return l.renew(ctx) // This ends, since l.once is shorter each time.
		}
		break
	}
	l.clean = clean
	return l.writeOriginals()
}

func (l *lab) makeCopy(ctx context.Context) error {
	l.close()
	l.clean = nil
	folder, remove, err := l.judge.cleanCopy(ctx, l.on)
	if err != nil {
		return err
	}
	l.removeCopy = remove
	l.root, err = os.OpenRoot(folder)
	if err != nil {
		return err
	}
	l.shell, err = l.judge.OpenShell(ctx, mutantsCache, folder)
	if err != nil {
		return err
	}
	l.originals = map[string]string{}
	for _, path := range l.paths {
		info, err := l.root.Lstat(path)
		if err != nil || !info.Mode().IsRegular() {
			continue
		}
		content, err := l.root.ReadFile(path)
		if err != nil {
			return err
		}
		l.originals[path] = string(content)
	}
	return nil
}

func (l *lab) takeSnapshot() *snapshot {
	return takeSnapshot(l.root.Name(), l.cellFolders(), l.paths)
}

// cellFolders returns the home folder and the temporary one, unless they are the user's own.
func (l *lab) cellFolders() []string {
	if l.shell.cell == nil {
		return nil
	}
	shared := l.shell.cell.SharedTemp()
	folders := []string{shared}
	for _, variable := range l.shell.env {
		home, isHome := strings.CutPrefix(variable, "HOME=")
		// With passEnv, HOME may be the user's, in which nothing must be removed.
		if isHome && filepath.Dir(home) == l.shell.cell.Root {
			folders = append(folders, home)
		}
	}
	return folders
}

// reset undoes what the last run has done. If that run has changed a file that was there before it, that takes a new
// copy.
func (l *lab) reset(ctx context.Context) error {
	if l.clean == nil {
		return l.renew(ctx)
	}
	if l.shell.services != nil { // What one mutant has stored in a service must not fail the next.
		l.shell.services.stop()
	}
	undone := l.clean.restore()
	if !undone {
		return l.renew(ctx)
	}
	return l.writeOriginals()
}

func (l *lab) writeOriginals() error {
	for path, content := range l.originals {
		if err := l.write(path, content); err != nil {
			return err
		}
	}
	return nil
}

// write gives a file some content. Python takes a file of the same size and the same second for the same file,
// so each version gets a second of its own.
func (l *lab) write(path, content string) error {
	if l.holds(path, content) {
		return nil
	}
	if err := l.root.MkdirAll(filepath.Dir(path), 0o700); err != nil { // The setup may have removed it.
		return fmt.Errorf("make the folder of %s: %w", path, err)
	}
	if err := l.root.WriteFile(path, []byte(content), 0o600); err != nil {
		return fmt.Errorf("write %s: %w", path, err)
	}
	l.stamp = l.stamp.Add(time.Second)
	if now := time.Now(); now.After(l.stamp) {
		l.stamp = now
	}
	return l.root.Chtimes(path, l.stamp, l.stamp)
}

func (l *lab) holds(path, content string) bool {
	info, err := l.root.Lstat(path)
	if err != nil || !info.Mode().IsRegular() || info.Size() != int64(len(content)) {
		return false
	}
	found, err := l.root.ReadFile(path)
	return err == nil && string(found) == content
}

// try runs the steps with other content in one file.
func (l *lab) try(ctx context.Context, path, content string) (mutate.Outcome, error) {
	if err := l.reset(ctx); err != nil {
		return mutate.Void, err
	}
	if err := l.write(path, content); err != nil {
		return mutate.Void, err
	}
	outcome := mutate.Survived
	for _, step := range l.steps {
		ran, tests, err := l.run(ctx, step, step.TimeLimit())
		if err != nil {
			l.clean = nil
			return mutate.Void, err
		}
		metAnotherRun := ran.Exit != 0 && portInUse.MatchString(ran.Output)
		if metAnotherRun || ran.ServicePort != 0 {
			return mutate.Void, nil
		}
		switch step.Judge(ran, tests, l.flaky) {
		case mutate.Caught:
			return mutate.Caught, nil
		case mutate.Void:
			if !step.RunsTests() { // Later tests would fail for want of what it builds.
				return mutate.Void, nil
			}
			outcome = mutate.Void
		case mutate.Survived:
		}
	}
	if l.holds(path, l.originals[path]) { // A step has generated the file again.
		return mutate.Void, nil
	}
	return outcome, nil
}

func (l *lab) run(ctx context.Context, step mutate.Step, limit time.Duration) (proof.CommandRun, *results.Run, error) {
	l.judge.announce(OnMutant, step.Command)
	l.shell.timeout = min(limit, l.judge.Policy.Timeout)
	if step.Tests != nil {
		return l.shell.RunCheck(ctx, step.Command)
	}
	ran, err := l.shell.Run(ctx, step.Command)
	return ran, nil, err
}

func (l *lab) close() {
	if l.shell != nil {
		l.shell.Close()
		l.shell = nil
	}
	if l.root != nil {
		_ = l.root.Close() // Nothing is buffered.
		l.root = nil
	}
	if l.removeCopy != nil {
		l.removeCopy()
		l.removeCopy = nil
	}
}
