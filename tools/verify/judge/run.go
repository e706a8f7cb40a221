package judge

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/clawcrew/clawcrew/core/proof"
	"github.com/clawcrew/clawcrew/core/results"
	"github.com/clawcrew/clawcrew/tools/verify/gitstore"
	"github.com/clawcrew/clawcrew/tools/verify/sandbox"
)

// target is a commit to run the setup and the checks on.
type target struct {
	// id is that of the change that the run is for.
	id      string
	purpose Purpose
	// The copy is at commit, and has the branch at tip.
	branch      gitstore.Branch
	commit, tip gitstore.Commit
	// exclusive has it wait until no other check of the repository runs.
	exclusive bool
	// trial is for a tree that will never be a base. Its checks all run, even after one has failed.
	trial bool
	// links, if set, returns those of the copy that lead out of it.
	links func(folder string) []string
}

func (t target) exclusively() target {
	t.exclusive = true
	return t
}

// run is one run of the setup and the checks, on a clean copy of a commit.
type run struct {
	commands []proof.CommandRun
	tests    *results.Run
	// testsByCheck has the same tests, apart for each check that ran.
	testsByCheck []*results.Run
	// refused are the hosts that they have asked for in vain, and borrowed the lent ones that they have reached.
	refused, borrowed []string
	// made is what they have made of the copy.
	made gitstore.Products
	// leaving are the links that lead out of the copy. With any, nothing has run.
	leaving []string
}

// failure returns the first command that failed, or nil. In a trial, a later check may have passed.
func (r *run) failure() *proof.CommandRun {
	for i := range r.commands {
		if r.commands[i].Exit != 0 {
			return &r.commands[i]
		}
	}
	return nil
}

func (j *Judge) run(ctx context.Context, on target) (*run, error) {
	folder, remove, err := j.cleanCopy(ctx, on)
	if err != nil {
		return nil, err
	}
	defer remove()
	r := &run{tests: &results.Run{}}
	if on.links != nil {
		r.leaving = on.links(folder)
	}
	if r.leaving != nil || len(j.Policy.Commands()) == 0 {
		return r, nil
	}
	if err := j.runCommands(ctx, folder, on, r); err != nil {
		return nil, err
	}
	if on.trial {
		return r, nil
	}
	r.made, err = j.Store.FindProducts(ctx, folder, on.commit)
	if err != nil || r.failure() != nil {
		return r, err
	}
	// Once it has landed, this tree is the base of the next change.
	if err := j.Store.NoteProducts(ctx, on.commit, j.makers(), r.made); err != nil {
		return nil, err
	}
	return r, j.keepResults(ctx, on.commit, r.tests)
}

// makers returns what decides the products of a commit: the commands, and any lent hosts that they may download from.
func (j *Judge) makers() []string { return slices.Concat(j.Policy.Commands(), j.Access.Network.Lent) }

// runCommands runs the setup and the checks in a folder, and adds to r how they went.
func (j *Judge) runCommands(ctx context.Context, folder string, on target, r *run) error {
	release, err := j.takeSlot(ctx, on.exclusive)
	if err != nil {
		return err
	}
	defer release()
	shell, err := j.OpenShell(ctx, ChecksCache, folder)
	if err != nil {
		return err
	}
	defer shell.Close()
	defer func() {
		r.refused = shell.refused
		r.borrowed = shell.borrowed()
	}()

	for _, line := range j.Policy.Setup {
		j.announce(on.purpose, line)
		ran, err := shell.Run(ctx, line)
		if err != nil {
			return err
		}
		r.commands = append(r.commands, ran)
		if ran.Exit != 0 {
			return diskTrouble(folder, ran)
		}
	}
	for _, line := range j.Policy.Checks {
		j.announce(on.purpose, line)
		ran, tests, err := shell.RunCheck(ctx, line)
		if err != nil {
			return err
		}
		r.commands = append(r.commands, ran)
		r.tests.Add(tests)
		r.testsByCheck = append(r.testsByCheck, tests)
		if ran.Exit == 0 {
			continue
		}
		if err := diskTrouble(folder, ran); err != nil || !on.trial {
			return err
		}
	}
	return nil
}

// diskTrouble returns a Trouble if a command has failed because the disk is full.
func diskTrouble(folder string, failed proof.CommandRun) error {
	if SpeaksOfFullDisk(failed.Output) && !hasRoom(folder) {
		return gitstore.Troubled(DiskFull, failed.Output, "The gateway's disk is full; make room.")
	}
	return nil
}

// copyPrefix starts the name of each clean copy's folder.
const copyPrefix = "check-"

// cleanCopy makes a copy of a target in a new folder. It returns the folder, and a function that removes it.
func (j *Judge) cleanCopy(ctx context.Context, on target) (string, func(), error) {
	copies := filepath.Join(j.Home, "checks")
	if err := os.MkdirAll(copies, 0o700); err != nil {
		return "", nil, fmt.Errorf("make a folder for the checks: %w", err)
	}
	folder, err := os.MkdirTemp(copies, copyPrefix+on.id+"-")
	if err != nil {
		return "", nil, fmt.Errorf("make a folder for the checks: %w", err)
	}
	remove := func() {
		j.Activity.background.Go(func() { _ = sandbox.RemoveAll(folder) }) // RemoveCopies clears what is left.
	}
	if err := j.Store.Copy(ctx, on.commit, on.branch, on.tip, folder); err != nil {
		remove()
		return "", nil, err
	}
	return folder, remove, nil
}

// RemoveCopies removes the clean copies that a crash has left in a Home. Call it while no judge uses that.
func RemoveCopies(home string) {
	copies := filepath.Join(home, "checks")
	entries, _ := os.ReadDir(copies) // There is none before the first check.
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), copyPrefix) {
			_ = sandbox.RemoveAll(filepath.Join(copies, entry.Name())) // The next call tries again.
		}
	}
}
