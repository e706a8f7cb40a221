package engine_test

// These tests have a person at work in the repository.

import (
	"strings"
	"testing"

	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/fleetmind/internal/project"
	"github.com/clawcrew/clawcrew/fleetmind/testbed/ledgertest"
)

// belongings lists all that is the person's alone.
const belongings = `git for-each-ref | grep -vE 'refs/heads/(main|fleetmind/.*)$' || true
	git stash list; cat .git/config; git worktree list --porcelain | grep ^worktree; git status --porcelain; git diff HEAD
	find .git/hooks .git/*_HEAD -type f -exec cksum {} + 2>/dev/null || true`

func TestWorkersGitTouchesNothingOfThePersons(t *testing.T) {
	w := newWorkshop(t, ledgertest.SQLite)
	w.sh(
		`git tag v1; git branch topic; echo draft > a.txt; git stash -q; echo staged > s; git add s; echo more >> tests/data; touch untracked`,
	)
	before := w.sh(belongings)
	id := w.delegate(
		nil,
		`git stash; ! git stash pop; git config core.hooksPath .husky; git config user.email worker@localhost
		git tag -d v1; git branch -f topic; git branch -D main; git gc -q --prune=now; ! git push; test -z "$(git remote)"; echo two > b.txt`,
	)
	w.open()
	same(t, "what landed", w.landedFiles(id), []string{"b.txt"})
	w.putAway(id)
	same(t, "the person's", w.sh(belongings), before)
	same(t, "branches", w.sh("git branch --format='%(refname:short)'"), "main\ntopic")
}

func TestNothingThatAFoldersGitDirectoryNamesIsRunOrBelieved(t *testing.T) {
	w := newWorkshop(t, ledgertest.SQLite)
	ran := w.project.Repo.Dir + "/../ran"
	id := w.delegate(
		needsSignoff,
		`echo two > b.txt; echo b.txt > .git/info/exclude; echo '* filter=x' > .git/info/attributes; git init -q sub; echo c > sub/c
		for dir in . sub; do for key in core.fsmonitor filter.x.clean filter.x.smudge; do git -C $dir config $key "touch '`+ran+`'"; done; done`,
		"rm -rf .git",
		"git status",
	)
	w.open()
	for range 2 {
		w.reaches(id, task.StageSignoff)
		w.as(person, id, task.Move{Action: task.Rework, Note: "Again."})
	}
	w.signOff(id)
	same(t, "what landed", w.landedFiles(id), []string{"b.txt", "sub/c"})
	w.putAway(id)
	w.sh("test ! -e ../ran")
}

func TestWhatThePersonTakesOffTheBranchStaysOff(t *testing.T) {
	for name, c := range map[string]struct {
		remote bool
		remove string
	}{
		"amend": {false, "git rm -q secret; git commit -q --amend -m Clean"},
		"reset": {false, "git reset -q --hard HEAD^; git reflog expire --expire=now --all; git gc -q --prune=now"},
		"push":  {true, "git reset -q --hard HEAD^; git push -qf origin main"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorkshop(t, ledgertest.SQLite)
			w.sh("echo key > secret; touch kept; git add .; git commit -qm Oops")
			history := "git log --format= --name-only --branches"
			if c.remote {
				history += "; git -C '" + w.withRemote() + "' log --format= --name-only --all"
			}
			id := w.delegate(needsSignoff, "echo two > b.txt")
			w.open()
			w.reaches(id, task.StageSignoff)
			w.sh(c.remove)
			w.signOff(id)
			same(t, "what landed", w.landedFiles(id), []string{"b.txt"})
			w.putAway(id)
			if all := w.sh("ls; " + history); strings.Contains(all, "secret") {
				t.Errorf("the secret is back:\n%s", all)
			}
		})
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
	for name, c := range map[string]struct{ rewrite, mend string }{
		"reset":    {"git tag was; git reset -q --hard HEAD^", "git cherry-pick was"},
		"reverted": {"git revert --no-edit HEAD", "answer"},
		"reworded": {"git commit -q --amend -m 'In my words'", ""},
		"amended":  {"echo mine >> b.txt; git commit -qa --amend --no-edit", ""},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorkshop(t, ledgertest.SQLite)
			first := w.delegate(nil, "echo two > b.txt")
			second := w.delegate(
				func(d *task.Draft) { d.After, d.Lifecycle = []string{first}, task.RequiresSignoff },
				"cp b.txt c.txt",
			)
			w.open()
			w.reaches(second, task.StageSignoff)
			w.sh(c.rewrite)
			w.signOff(second)
			if c.mend != "" {
				holds(t, w.held(second), "comes after task "+first, "no longer on main", "/fleetmind answer "+second)
				w.sh("test ! -e c.txt")
			}
			if c.mend == "answer" {
				w.as(person, second, task.Move{Action: task.Answer, Note: "go ahead"})
			} else {
				w.sh(c.mend)
			}
			same(t, "what landed", w.landedFiles(second), []string{"c.txt"})
		})
	}
}

func TestPersonsNewCommitSurvivesWhateverTheWorkerDoesWithGit(t *testing.T) {
	for name, scripts := range map[string][]string{
		"reset":              {"git add .; git reset -q --soft main; git commit -qm Squash"},
		"lock":               {"echo red > c.txt; touch .git/index.lock", "rm c.txt; git status"},
		"reset, after a red": {"echo red > c.txt; git add .; git commit -qm One", "rm c.txt; git reset -q --soft main; git commit -qam Squash"},
		"abort, after a red": {"echo red > c.txt", "! git merge --abort; git reset -q --hard; git checkout -q main; echo two > b.txt"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorkshop(t, ledgertest.SQLite)
			id := w.delegate(nil)
			w.open()
			w.woken(id, 1)
			w.sh("echo mine > a.txt; touch new; git add .; git commit -qm Mine")
			w.in(id, "echo two > b.txt")
			for _, script := range scripts {
				w.next(id) <- script
			}
			same(t, "what landed", w.landedFiles(id), []string{"b.txt"})
			same(t, "the person's commit", w.sh("cat a.txt new"), "mine")
		})
	}
}

func TestLandingWaitsForAnOperationOfThePersons(t *testing.T) {
	const rebase = "GIT_SEQUENCE_EDITOR='sed -i 1ibreak' git rebase -qi HEAD^"
	for name, c := range map[string]struct{ begin, end, told string }{
		"rebase":           {rebase, "git rebase --abort", "a rebase is in progress on main"},
		"rebase elsewhere": {"git checkout -q other; git worktree add -q ../w main; cd ../w; " + rebase, "git -C ../w rebase --abort", "a rebase"},
		"stacked rebase":   {"git checkout -qb top; git commit -q --allow-empty -m Top; " + rebase + "^ --update-refs", "git rebase --abort", "a rebase"},
		"merge":            {"! git merge other", "git merge --abort", "a merge"},
		"cherry-pick":      {"! git cherry-pick other", "git cherry-pick --abort", "a cherry-pick"},
		"bisect":           {"git bisect start; git checkout -q HEAD^", "git bisect reset", "a bisect"},
		"commit":           {"touch .git/index.lock", "rm .git/index.lock", "index.lock"},
		"stash in a clash": {"echo x > a.txt; git stash -q; echo y > a.txt; git commit -qam Y; ! git stash pop", "git reset -q --hard", "in the way"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorkshop(t, ledgertest.SQLite)
			w.sh(
				"git checkout -qb other; echo other > a.txt; git commit -qam Other; git checkout -q main; echo main > a.txt; git commit -qam Main",
			)
			w.sh(c.begin)
			before := w.sh("git rev-parse main")
			id := w.delegate(nil, "echo two > b.txt")
			w.open()
			holds(t, w.held(id), c.told)
			same(t, "the branch", w.sh("git rev-parse main"), before)
			w.sh(c.end)
			landed := w.reaches(id, task.StageMerged).Landed()
			same(t, "the branch", w.sh("git rev-parse main"), landed)
		})
	}
}

func TestLandingOverwritesNothingOfThePersons(t *testing.T) {
	for name, c := range map[string]struct{ have, work, clear string }{
		"ignored":            {"echo mine > built", ": > .gitignore; echo two > built", "rm built"},
		"ignored, a file":    {"echo mine > built", ": > .gitignore; mkdir built; touch built/x", "rm built"},
		"ignored, inside":    {"echo mine > tests/built", "rm -r tests; touch tests", "rm tests/built"},
		"deleted":            {"rm a.txt", "echo two > a.txt", "git checkout a.txt"},
		"staged":             {"echo mine > a.txt; git add a.txt; echo one > a.txt", "echo two > a.txt", "git reset -q"},
		"hidden from status": {"git update-index --assume-unchanged a.txt; echo mine > a.txt", "echo two > a.txt", "echo one > a.txt; git update-index --no-assume-unchanged a.txt"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorkshop(t, ledgertest.SQLite, func(p *project.Project) { p.Policy.Tests = nil })
			const files = "git status --porcelain; find . -name .git -prune -o -type f -exec cksum {} +"
			before := w.sh(c.have + "; " + files)
			id := w.delegate(needsSignoff, c.work)
			w.open()
			w.signOff(id)
			holds(t, w.held(id), "are in the way")
			same(t, "the files", w.sh(files), before)
			w.sh(
				"for try in $(seq 50); do { " + c.clear + "; } && exit; sleep 0.1; done; false",
			) // The landing's next try may have the index.
			w.reaches(id, task.StageMerged)
			same(t, "the checkout", w.sh("git status --porcelain"), "")
		})
	}
}

func TestWorkLandsInRepositoriesOfEveryKind(t *testing.T) {
	const reclone = "git config uploadpack.allowFilter true; echo old > a.txt; git commit -qam Old; git tag old; echo one > a.txt; git commit -qam New; " +
		`cp -r . ../origin; rm -rf ./* .git .gitignore; git clone -q "file://$PWD/../origin" . `
	for name, c := range map[string]struct{ arrange, then string }{
		"sparse":            {"git sparse-checkout set --sparse-index elsewhere", "test ! -e tests -a -e b.txt -a -z \"$(git status --porcelain)\""},
		"squashing merges":  {"git config branch.main.mergeOptions --squash; git config merge.ff false", "test -e b.txt -a -z \"$(git status --porcelain)\""},
		"branch fleetmind":  {"git branch fleetmind", "test $(git branch | wc -l) = 2"},
		"shallow":           {reclone + "--depth 1", "git fsck --no-dangling"},
		"partial":           {reclone + "--filter=blob:none", "test -e b.txt"},
		"bare":              {"git config core.bare true", "test ! -e b.txt"},
		"separate .git":     {"git init -q --separate-git-dir ../dotgit; echo /dev/null > log-path; git commit -qam Log", "test -e b.txt"},
		"sha256":            {"rm -rf .git; git init -qb main --object-format=sha256; git add .; git commit -qm Start", "test -e b.txt"},
		"line ends changed": {`printf 'a\r\n' > dos; git add dos; git commit -qm Dos; echo 'dos text' > .gitattributes; git add .gitattributes; git commit -qm Text`, "true"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorkshop(t, ledgertest.SQLite, func(p *project.Project) { p.Policy.Tests = nil })
			w.sh(c.arrange)
			id := w.delegate(nil, "test -e tests/data; git log --stat > /dev/null; echo two | tee b.txt > tests/new")
			w.open()
			same(t, "what landed", w.landedFiles(id), []string{"b.txt", "tests/new"})
			w.putAway(id)
			same(t, "the branch", w.sh(c.then+"; git rev-parse main"), w.Task(id).Landed())
		})
	}
}

func TestCopyIsCompleteWhereThePersonsCloneIsPartial(t *testing.T) {
	w := newWorkshop(t, ledgertest.SQLite, checking("test -e tests/data", "test ! -e tests/new || test ! -e b.txt"))
	origin := w.withRemote()
	w.sh(
		`git -C '` + origin + `' config uploadpack.allowFilter true; cp -r . ../other; rm -rf ./* .git .gitignore; git clone -q --filter=blob:none 'file://` + origin + `' .
		cd ../other; echo new > tests/new; git add .; git commit -qm New; git push -q origin main`,
	)
	id := w.delegate(nil, "echo two > b.txt", "mv b.txt c.txt")
	w.open()
	holds(t, w.woken(id, 2).Message, "exited with status 1")
	same(t, "what landed", w.landedFiles(id), []string{"c.txt"})
	same(t, "the person's checkout", w.sh("cat tests/new c.txt"), "new\ntwo")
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
	w.sh(
		"git branch -D fleetmind/" + id + "; git reflog expire --expire=now --all; git gc -q --prune=now; " + store + "gc -q --prune=now",
	)
	w.signOff(id)
	same(t, "what landed", w.landedFiles(id), []string{"b.txt"})
	same(t, "runs of the checks: on the base, on the tip, and on the change", w.checksRun(), 3)

	w.putAway(id)
	must(t, w.project.Repo.Store().Compact(t.Context()))
	same(
		t,
		"what the store still has",
		w.sh(store+"for-each-ref refs/tasks; "+store+"fsck --unreachable --no-reflogs 2>/dev/null"),
		"",
	)
	patch, _, err := w.project.Repo.Diff(t.Context(), w.Task(id), 1000)
	must(t, err)
	holds(t, patch, "+two")
}

func TestCommitsAreSignedAndCarryTheRepositorysIdentity(t *testing.T) {
	w := newWorkshop(t, ledgertest.SQLite)
	origin := w.withRemote()
	w.sh(
		`git config user.name Owner; git config user.email owner@example.invalid; git config commit.gpgSign yes; git config gpg.format ssh
		git config user.signingKey "$PWD/../key"; git config gpg.ssh.allowedSignersFile "$PWD/../signers"
		git remote set-url origin short:; git config url.'` + origin + `'.insteadOf short:
		cd '` + origin + `'; mkdir -p hooks; cat > hooks/update <<-'END'
			#!/bin/sh
			test "$(git log -1 --format='%ae %ce' $3)" = 'owner@example.invalid owner@example.invalid' && git cat-file commit $3 | grep -q ^gpgsig
		END
		chmod +x hooks/update`,
	)
	id := w.delegate(nil, "echo two > b.txt; git add .; git commit -qm Mine")
	w.open()
	holds(t, w.held(id), "cannot sign")
	w.sh(
		`ssh-keygen -q -t ed25519 -N '' -f ../new; echo "owner@example.invalid $(cat ../new.pub)" > ../signers; mv ../new ../key`,
	)
	landed := w.reaches(id, task.StageMerged).Landed()
	same(
		t,
		"the commit",
		w.sh("git log -1 --format='%G? %an %(trailers:key=FleetMind-Worker,valueonly)' "+landed),
		"G Owner forge",
	)
	same(t, "the person's refs", w.sh("git for-each-ref refs/remotes refs/fleetmind"), "")
}

func TestTaskBranchThatThePersonUsesIsLeftAlone(t *testing.T) {
	for name, use := range map[string]string{
		"checked out":  "git checkout -q fleetmind/ID",
		"committed to": "git checkout -q fleetmind/ID; git commit -q --allow-empty -m Mine; git checkout -q main",
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorkshop(t, ledgertest.SQLite)
			id := w.delegate(needsSignoff, "echo two > b.txt", "echo three > b.txt")
			w.open()
			w.reaches(id, task.StageSignoff)
			theirs := w.sh(strings.ReplaceAll(use+"; git rev-parse fleetmind/ID", "ID", id))
			w.as(person, id, task.Move{Action: task.Rework, Note: "Three."})
			w.reaches(id, task.StageSignoff)
			w.as(person, id, task.Move{Action: task.Abandon})
			w.putAway(id)
			same(
				t,
				"their branch, and ours",
				w.sh("git status --porcelain; git rev-parse fleetmind/"+id+"; git show fleetmind-"+id+":b.txt"),
				theirs+"\nthree",
			)
		})
	}
}

func TestLocalBranchThatThePersonHasMovedBackDoesNotFollowTheRemote(t *testing.T) {
	w := newWorkshop(t, ledgertest.SQLite)
	w.sh("touch unwanted; git add .; git commit -qm Oops")
	w.withRemote()
	back := w.sh("git reset -q --hard HEAD^; git rev-parse main")
	id := w.delegate(nil, "echo two > b.txt")
	w.open()
	w.putAway(id)
	same(t, "the person's branch", w.sh("git rev-parse main"), back)
}
