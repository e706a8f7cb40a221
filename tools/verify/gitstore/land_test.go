//go:build !windows

package gitstore_test

import (
	"strings"
	"testing"

	"github.com/clawcrew/clawcrew/tools/verify/gitstore"
)

func TestWorkLandsInRepositoriesOfEveryKind(t *testing.T) {
	const clean = `test -e b.txt -a -z "$(git status --porcelain)"`
	const reclone = `git config uploadpack.allowFilter true
		echo old > a.txt; git commit -qam Old; git tag old; echo one > a.txt; git commit -qam New
		cp -r . ../origin; rm -rf ./* .git .gitignore; git clone -q "file://$PWD/../origin" . `
	for name, c := range map[string]struct{ arrange, then string }{
		"sparse": {arrange: "git sparse-checkout set --sparse-index elsewhere", then: "test ! -e tests; " + clean},
		"squashing merges": {
			arrange: "git config branch.main.mergeOptions --squash; git config merge.ff false",
			then:    clean,
		},
		"a branch named fleetmind": {arrange: "git branch fleetmind", then: "test $(git branch | wc -l) = 2"},
		"shallow":                  {arrange: reclone + "--depth 1", then: "git fsck --no-dangling"},
		"partial":                  {arrange: reclone + "--filter=blob:none", then: clean},
		"bare":                     {arrange: "git config core.bare true; rm -r ./* .git/index", then: "test ! -e b.txt"},
		"detached":                 {arrange: "git checkout -q --detach", then: "test ! -e b.txt"},
		"a separate .git":          {arrange: "git init -q --separate-git-dir ../dotgit", then: clean},
		"sha256": {
			arrange: "rm -rf .git; git init -qb main --object-format=sha256; git add .; git commit -qm Start",
			then:    clean,
		},
		"line ends changed": {
			arrange: `printf 'a\r\n' > dos; git add dos; git commit -qm Dos
				echo 'dos text' > .gitattributes; git add .gitattributes; git commit -qm Text`,
			then: "test -e b.txt",
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			r.sh(c.arrange)
			landed := r.finish("w1", "test -e tests/data; git log --stat; echo two | tee b.txt > tests/new")
			r.same("what landed", r.filesOf(landed), []string{"b.txt", "tests/new"})
			r.same("the branch", r.sh(c.then+"; git rev-parse main"), string(landed))
		})
	}
}

func TestLandingWaitsForAnOperationOfThePersons(t *testing.T) {
	const rebase = "GIT_SEQUENCE_EDITOR='echo break >' git rebase -qi HEAD^"
	const stacked = `git checkout -qb top; git commit -q --allow-empty -m Top
		GIT_SEQUENCE_EDITOR='f() { (echo break; cat "$1") > "$1.new"; mv "$1.new" "$1"; }; f' \
		git rebase -qi HEAD^^ --update-refs`
	for name, c := range map[string]struct{ begin, end, told string }{
		"rebase": {begin: rebase, end: "git rebase --abort", told: "a rebase is in progress on main"},
		"rebase elsewhere": {
			begin: "git checkout -q other; git worktree add -q ../w main; cd ../w; " + rebase,
			end:   "git -C ../w rebase --abort",
			told:  "a rebase",
		},
		"stacked rebase": {begin: stacked, end: "git rebase --abort", told: "a rebase"},
		"merge":          {begin: "! git merge other", end: "git merge --abort", told: "a merge"},
		"cherry-pick":    {begin: "! git cherry-pick other", end: "git cherry-pick --abort", told: "a cherry-pick"},
		"bisect":         {begin: "git bisect start; git checkout -q HEAD^", end: "git bisect reset", told: "a bisect"},
		"commit":         {begin: "touch .git/index.lock", end: "rm .git/index.lock", told: "index.lock"},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			r.sh("git checkout -qb other; echo other > a.txt; git commit -qam Other; git checkout -q main")
			before := r.commit("echo main > a.txt")
			r.sh(c.begin)
			work := r.start("w1")
			change := r.capture(work, "echo two > b.txt")

			_, err := r.tryToLand(work, change)
			r.troubled(err, gitstore.BranchInUse, c.told)
			r.same("the branch", r.tip(), before)
			r.sh(c.end)
			landed := r.land(work, change)
			r.same("the branch", r.tip(), landed)
		})
	}
}

func TestLandingOverwritesNothingOfThePersons(t *testing.T) {
	const edit = "echo two > a.txt"
	const listFiles = "git status --porcelain; find . -name .git -prune -o -type f -exec cksum {} +"
	for name, c := range map[string]struct{ have, work, clear string }{
		"ignored":         {have: "echo mine > built", work: ": > .gitignore; echo two > built", clear: "rm built"},
		"ignored, a file": {have: "touch built", work: ": > .gitignore; mkdir built; touch built/x", clear: "rm built"},
		"ignored, inside": {have: "echo mine > tests/built", work: "rm -r tests; touch tests", clear: "rm tests/built"},
		"deleted":         {have: "rm a.txt", work: edit, clear: "git checkout a.txt"},
		"staged":          {have: "echo mine > a.txt; git add a.txt; echo one > a.txt", work: edit, clear: "git reset -q"},
		"hidden from status": {
			have:  "git update-index --assume-unchanged a.txt; echo mine > a.txt",
			work:  edit,
			clear: "echo one > a.txt; git update-index --no-assume-unchanged a.txt",
		},
		"a stash that clashes": {
			have:  "echo x > a.txt; git stash -q; echo y > a.txt; git commit -qam Y; ! git stash pop",
			work:  "touch b.txt",
			clear: "git reset -q --hard",
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			r.sh(c.have)
			before := r.sh(listFiles)
			work := r.start("w1")
			change := r.capture(work, c.work)

			_, err := r.tryToLand(work, change)
			r.troubled(err, gitstore.EditsInTheWay, "are in the way")
			r.same("the files", r.sh(listFiles), before)
			r.sh(c.clear)
			r.land(work, change)
			r.same("the checkout", r.sh("git status --porcelain"), "")
		})
	}
}

func TestWhatThePersonTakesOffTheBranchStaysOff(t *testing.T) {
	for name, remove := range map[string]string{
		"amend": "git rm -q secret; git commit -q --amend -m Clean",
		"reset": "git reset -q --hard HEAD^; git reflog expire --expire=now --all; git gc -q --prune=now",
		"push":  "git reset -q --hard HEAD^; git push -qf origin main",
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			r.commit("echo key > secret; touch kept")
			listHistory := "ls; git log --format= --name-only --branches"
			if name == "push" {
				r.addRemote()
				listHistory += "; git -C ../origin.git log --format= --name-only --all"
			}
			work := r.start("w1")
			change := r.capture(work, "echo two > b.txt")
			r.sh(remove)

			_, err := work.Share(t.Context(), change, r.tip())
			r.must(err)
			r.same("what landed", r.filesOf(r.land(work, change)), []string{"b.txt"})
			if history := r.sh(listHistory); strings.Contains(history, "secret") {
				t.Errorf("the secret is back:\n%s", history)
			}
		})
	}
}

func TestLandingCountsUntilThePersonTakesItOff(t *testing.T) {
	for name, c := range map[string]struct {
		rewrite string
		want    bool
	}{
		"untouched": {want: true},
		"reworded":  {rewrite: "git commit -q --amend -m 'In my words'", want: true},
		"amended":   {rewrite: "echo mine >> b.txt; git commit -qa --amend --no-edit", want: true},
		"squashed": {
			rewrite: "git reset -q --hard HEAD^; git merge -q --squash ORIG_HEAD; echo 3 > b.txt; git commit -qa --no-edit",
			want:    true,
		},
		"reset":    {rewrite: "git reset -q --hard HEAD^"},
		"reverted": {rewrite: "git revert --no-edit HEAD"},
		"restored": {rewrite: "git revert --no-edit HEAD; git revert --no-edit HEAD", want: true},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			landed := r.finish("w1", "echo two > b.txt")
			r.sh(c.rewrite)
			got, err := r.work("w1").StillLanded(t.Context(), landed, r.tip())
			r.must(err)
			r.same("whether it still counts", got, c.want)
		})
	}
}

func TestChangeThatThePersonMergesByHandIsKnown(t *testing.T) {
	for name, c := range map[string]struct {
		merge string
		want  bool
	}{
		"not at all":        {merge: "git commit -q --allow-empty -m Other"},
		"in part":           {merge: "git checkout fleetmind/w1 b.txt; git commit -qm Part"},
		"squashed":          {merge: "git merge -q --squash fleetmind/w1; git commit -qm All", want: true},
		"merged and edited": {merge: "git merge -q fleetmind/w1; echo 3 > b.txt; git commit -qam More", want: true},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			work := r.start("w1")
			change := r.capture(work, "echo two | tee b.txt > c.txt")
			_, err := work.Share(t.Context(), change, r.tip())
			r.must(err)
			r.sh(c.merge)
			got, err := work.MergedByHand(t.Context(), change, r.tip())
			r.must(err)
			r.same("whether the branch has it", got, c.want)
		})
	}
}

func TestCommitsAreSignedAndCarryTheRepositorysIdentity(t *testing.T) {
	r := newRig(t)
	r.addRemote()
	r.sh(`git config user.name Owner; git config user.email owner@example.invalid
		git config commit.gpgSign yes; git config gpg.format ssh; git config user.signingKey "$PWD/../key"
		git config gpg.ssh.allowedSignersFile "$PWD/../signers"
		git remote set-url origin short:; git config url."$PWD/../origin.git".insteadOf short:`)
	work := r.start("w1")
	change := r.capture(work, "echo two > b.txt; git add .; git commit -qm Unsigned")
	_, err := r.tryToLand(work, change)
	r.troubled(err, gitstore.CannotSign, "cannot sign")

	r.sh(`ssh-keygen -q -t ed25519 -N '' -f ../key; echo "owner@example.invalid $(cat ../key.pub)" > ../signers`)
	_, err = work.Share(t.Context(), change, r.tip())
	r.must(err)
	r.land(work, change)
	r.same("the person's refs", r.sh("git for-each-ref refs/remotes"), "")
	const show = "git fetch -q origin; git show -s --format='%G? %an %ce' origin/main origin/fleetmind/w1"
	r.same("the pushed commits", r.sh(show), "G Owner owner@example.invalid\nG Owner owner@example.invalid")
}

func TestRemoteThatRefusesThePushGetsTheWorksBranch(t *testing.T) {
	r := newRig(t)
	r.addRemote()
	r.shIn(r.path("origin.git"), `mkdir -p hooks; cd hooks
		printf '#!/bin/sh\ntest $1 != refs/heads/main\n' > update; chmod +x update`)
	work := r.start("w1")
	_, err := r.tryToLand(work, r.capture(work, "echo two > b.txt"))
	r.troubled(err, gitstore.PushRefused, "fleetmind/w1")
	r.same("the remote's copy", r.sh("git -C ../origin.git show fleetmind/w1:b.txt"), "two")
}

func TestLocalBranchFollowsTheRemoteOnlyIfItIsJustBehind(t *testing.T) {
	for name, c := range map[string]struct {
		script  string
		follows bool
	}{
		"level":      {follows: true},
		"moved back": {script: "git reset -q --hard HEAD^"},
		"ahead":      {script: "git commit -q --allow-empty -m Unpushed"},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			r.commit("touch unwanted")
			r.addRemote()
			want := r.sh(c.script + "\ngit rev-parse main")
			landed := r.finish("w1", "echo two > b.txt")
			if c.follows {
				want = string(landed)
			}
			r.same("the person's branch", r.sh("git rev-parse main"), want)
			r.same("the remote's branch", r.tip(), landed)
		})
	}
}

func TestLargeFilesAndTagsReachAFolderAndComeBack(t *testing.T) {
	for _, storage := range []string{".git", "../origin.git"} {
		t.Run(storage, func(t *testing.T) {
			r := newRig(t)
			r.commit("git lfs install --local; git lfs track '*.bin'; echo large > old.bin")
			r.sh("git tag v1")
			if storage != ".git" {
				r.addRemote()
				r.sh("git remote set-url origin file://" + r.path("origin.git"))
				r.sh("git lfs push --all origin; rm -r .git/lfs/objects")
			}
			r.finish("w1", "git describe --tags; git diff --exit-code HEAD; grep large old.bin; echo larger > new.bin")
			r.sh("git show main:new.bin | grep git-lfs")
			const show = "git status --porcelain; cat new.bin; grep -rh larger "
			r.same("the file, and its stored copy", r.sh(show+storage+"/lfs/objects"), "larger\nlarger")
		})
	}
}

func TestRevertTakesLandingsOffNewestFirst(t *testing.T) {
	r := newRig(t)
	first := r.finish("w1", "echo two > a.txt")
	second := r.finish("w2", "echo three > a.txt")
	undo := r.work("w3")
	change, conflicts, err := undo.MakeRevert(t.Context(), r.commit("touch new"), []gitstore.Commit{first, second})
	r.must(err)
	r.same("the conflicts", conflicts, []string(nil))
	r.land(undo, change)
	r.same("the files", r.sh("cat a.txt new"), "one")

	_, conflicts, err = undo.MakeRevert(t.Context(), r.commit("echo five > a.txt"), []gitstore.Commit{second})
	r.must(err)
	r.same("the conflicts", conflicts, []string{"a.txt"})
}

func TestMergeIsAFastForwardWhereItCanBe(t *testing.T) {
	for name, c := range map[string]struct{ onMain, wantMerges string }{
		"behind":   {wantMerges: "0"},
		"diverged": {onMain: "touch mine; git add .; git commit -qm Mine", wantMerges: "1"},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			r.sh("git checkout -qb other; touch new; git add .; git commit -qm New; git checkout -q main\n" + c.onMain)
			tip := r.tip()
			other, err := r.line.TipOf(t.Context(), "other")
			r.must(err)
			work := r.work("w1")
			change, _, err := work.MakeMerge(t.Context(), tip, other)
			r.must(err)
			landing := gitstore.Landing{Tree: change.Tree, Onto: tip, Merges: other, Message: "Merge"}
			commit, err := work.LandingCommit(t.Context(), landing)
			r.must(err)
			r.must(work.Land(t.Context(), gitstore.Move{From: tip, To: commit}, change))
			r.same("the merges", r.sh("git rev-list main..other; git rev-list --count --merges main"), c.wantMerges)
		})
	}
}
