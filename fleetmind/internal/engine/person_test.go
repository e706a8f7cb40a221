package engine_test

// These tests have a person at work in the repository. They show what the engine does about each
// kind of event. The tests of gitstore have the many forms that each kind takes in git.

import (
	"strings"
	"testing"

	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/fleetmind/testbed/ledgertest"
)

func TestWhatThePersonTakesOffTheBranchStaysOff(t *testing.T) {
	w := newWorkshop(t, ledgertest.SQLite)
	w.sh("echo key > secret; touch kept; git add .; git commit -qm Oops")
	origin := w.withRemote()
	id := w.delegate(needsSignoff, "echo two > b.txt")
	w.open()
	w.reaches(id, task.StageSignoff)
	w.sh("git reset -q --hard HEAD^; git push -qf origin main")
	w.signOff(id)
	same(t, "what landed", w.landedFiles(id), []string{"b.txt"})
	w.putAway(id)
	const log = " log --format= --name-only --branches"
	history := w.sh("ls; git" + log + "; git -C '" + origin + "'" + log)
	if strings.Contains(history, "secret") {
		t.Errorf("the secret is back:\n%s", history)
	}
}

func TestFileThatThePersonRemovesDoesNotComeBackThroughAConflict(t *testing.T) {
	w := newWorkshop(t, ledgertest.SQLite)
	w.sh("echo key > secret; touch kept; git add .; git commit -qm Oops")
	id := w.delegate(needsSignoff, "echo more >> secret; echo two > b.txt", "test ! -e secret")
	w.open()
	w.reaches(id, task.StageSignoff)
	w.sh("git rm -q secret; git commit -q --amend -m Clean")
	w.signOff(id)
	holds(t, w.woken(id, 2).Message, "main has removed files that you had changed", "secret")
	w.signOff(id)
	same(t, "what landed", w.landedFiles(id), []string{"b.txt"})
}

func TestTaskWaitsWhileWorkThatItCameAfterIsOffTheBranch(t *testing.T) {
	for name, mend := range map[string]func(w *workshop, id string){
		"until it is back":       func(w *workshop, _ string) { w.sh("git cherry-pick was") },
		"until a person answers": func(w *workshop, id string) { w.as(person, id, task.Move{Action: task.Answer, Note: "go ahead"}) },
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorkshop(t, ledgertest.SQLite)
			first := w.delegate(nil, "echo two > b.txt")
			afterFirst := func(d *task.Draft) {
				d.After = []string{first}
				needsSignoff(d)
			}
			second := w.delegate(afterFirst, "cp b.txt c.txt")
			w.open()
			w.reaches(second, task.StageSignoff)
			w.sh("git tag was; git reset -q --hard HEAD^")
			w.signOff(second)
			holds(t, w.held(second), "comes after task "+first, "no longer on main", "/fleetmind answer "+second)
			w.sh("test ! -e c.txt")
			mend(w, second)
			same(t, "what landed", w.landedFiles(second), []string{"c.txt"})
		})
	}
}

func TestPersonsNewCommitSurvivesWhateverTheWorkerDoesWithGit(t *testing.T) {
	w := newWorkshop(t, ledgertest.SQLite)
	id := w.delegate(nil)
	w.open()
	w.woken(id, 1)
	w.sh("echo mine > a.txt; touch new; git add .; git commit -qm Mine")
	w.next(id) <- "echo two > b.txt; echo red > c.txt; git add .; git commit -qm One"
	w.next(id) <- "rm c.txt; git reset -q --soft main; git commit -qam Squash"
	same(t, "what landed", w.landedFiles(id), []string{"b.txt"})
	same(t, "the person's commit", w.sh("cat a.txt new"), "mine")
}

func TestLandingWaitsForAnOperationOfThePersons(t *testing.T) {
	w := newWorkshop(t, ledgertest.SQLite)
	before := w.sh("git rev-parse main")
	w.sh("git bisect start")
	id := w.delegate(nil, "echo two > b.txt")
	w.open()
	holds(t, w.held(id), "a bisect is in progress on main")
	same(t, "the branch", w.sh("git rev-parse main"), before)
	w.sh("git bisect reset")
	landed := w.reaches(id, task.StageMerged).Landed()
	same(t, "the branch", w.sh("git rev-parse main"), landed)
}

func TestLandingOverwritesNothingOfThePersons(t *testing.T) {
	w := newWorkshop(t, ledgertest.SQLite)
	w.sh("echo mine > b.txt")
	id := w.delegate(nil, "echo two > b.txt")
	w.open()
	holds(t, w.held(id), "are in the way", "b.txt")
	same(t, "the person's file", w.sh("cat b.txt"), "mine")
	w.sh("rm b.txt")
	w.reaches(id, task.StageMerged)
	same(t, "the checkout", w.sh("git status --porcelain; cat b.txt"), "two")
}

func TestTaskOutlivesTheCleaningOfBothRepositories(t *testing.T) {
	w := newWorkshop(t, ledgertest.SQLite)
	id := w.delegate(needsSignoff)
	w.open()
	w.woken(id, 1)
	w.sh("touch new; git add .; git commit -qm Mine")
	w.next(id) <- "echo two > b.txt"
	w.reaches(id, task.StageSignoff)
	store := "git --git-dir " + w.dir.Path("stores") + "/* "
	w.sh("git branch -D fleetmind/" + id + "; git reflog expire --expire=now --all; git gc -q --prune=now")
	w.sh(store + "gc -q --prune=now")
	w.signOff(id)
	same(t, "what landed", w.landedFiles(id), []string{"b.txt"})
	same(t, "runs of the checks: on the base, on the tip, and on the change", w.checksRun(), 3)

	w.putAway(id)
	must(t, w.project.Repo.Store().Compact(t.Context()))
	same(t, "objects that nothing needs", w.sh(store+"fsck --unreachable --no-reflogs 2>/dev/null"), "")
	patch, _, err := w.project.Repo.Diff(t.Context(), w.Task(id), 1000)
	must(t, err)
	holds(t, patch, "+two")
}

func TestTaskWaitsUntilItsCommitCanBeSigned(t *testing.T) {
	w := newWorkshop(t, ledgertest.SQLite)
	w.sh(`git config user.name Owner; git config user.email owner@example.invalid
		git config commit.gpgSign yes; git config gpg.format ssh; git config user.signingKey "$PWD/../key"
		git config gpg.ssh.allowedSignersFile "$PWD/../signers"`)
	id := w.delegate(nil, "echo two > b.txt; git add .; git commit -qm Mine")
	w.open()
	holds(t, w.held(id), "cannot sign")
	w.sh(`ssh-keygen -q -t ed25519 -N '' -f ../new
		echo "owner@example.invalid $(cat ../new.pub)" > ../signers; mv ../new ../key`)
	landed := w.reaches(id, task.StageMerged).Landed()
	const show = "git log -1 --format='%G? %an %(trailers:key=FleetMind-Worker,valueonly)' "
	same(t, "the commit", w.sh(show+landed), "G Owner forge")
}
