//go:build !windows

package gitstore_test

import (
	"errors"
	"os"
	"strings"
	"testing"

	"github.com/clawcrew/clawcrew/tools/verify/gitstore"
)

func TestChangeIsTheFoldersFilesInEveryForm(t *testing.T) {
	for name, c := range map[string]struct{ script, want string }{
		"nested repositories": {
			script: "git init -q app; git init -q app/in; touch app/a app/in/b; cd app; git add a; git commit -qm A",
			want:   "app/a app/in/b",
		},
		"a file becomes a repository": {
			script: "rm f; git init -q f; cd f; touch a; git add a; git commit -qm A",
			want:   "f f/a",
		},
		"a file becomes a folder":  {script: "rm f; mkdir f; echo x > f/a", want: "f f/a"},
		"a folder becomes a link":  {script: "rm -r d; ln -s tests d", want: "d d/x"},
		"a folder becomes a file":  {script: "rm -r d; echo file > d", want: "d d/x"},
		"a mode":                   {script: "chmod +x f", want: "f"},
		"names that git could act": {script: "touch -- -rf ':(top)*'; git init -q z", want: "-rf :(top)*"},
		"ignored files and litter": {
			script: "mkdir memory __pycache__; touch built memory/2026-12-29.md memory/plan.md __pycache__/a.pyc",
			want:   "memory/plan.md",
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			r.commit("mkdir d; touch f d/x")
			r.same("what landed", r.filesOf(r.finish("w1", c.script)), strings.Fields(c.want))
			r.same("submodules, and edits", r.sh("git ls-tree -r main | sed -n /^16/p; git status --porcelain"), "")
		})
	}
}

// listBelongings lists all that is the person's alone.
const listBelongings = `git for-each-ref | grep -v 'refs/heads/main$' || true
	git stash list; cat .git/config; git worktree list --porcelain | grep ^worktree
	git status --porcelain; git diff HEAD
	find .git/hooks .git/*_HEAD -type f -exec cksum {} + 2>/dev/null || true`

func TestWorkersGitTouchesNothingOfThePersons(t *testing.T) {
	r := newRig(t)
	r.sh(`git tag v1; git branch topic; echo draft > a.txt; git stash -q
		echo staged > s; git add s; echo more >> tests/data; touch untracked`)
	before := r.sh(listBelongings)
	landed := r.finish("w1", `git stash; ! git stash pop
		git config core.hooksPath .husky; git config user.email worker@localhost
		git tag -d v1; git branch -f topic; git branch -D main; git gc -q --prune=now
		! git push; test -z "$(git remote)"; echo two > b.txt`)
	r.same("what landed", r.filesOf(landed), []string{"b.txt"})
	r.same("the person's belongings", r.sh(listBelongings), before)
}

func TestNothingThatAFoldersGitDirectoryNamesIsRunOrBelieved(t *testing.T) {
	r := newRig(t)
	work := r.start("w1")
	change := r.capture(work, `echo two > b.txt; git init -q sub; echo c > sub/c
		echo b.txt > .git/info/exclude; echo '* filter=x' > .git/info/attributes
		for dir in . sub; do for key in core.fsmonitor filter.x.clean filter.x.smudge; do
			git -C $dir config $key "touch `+r.path("ran")+`"
		done; done`)
	r.same("the change", r.paths(change), []string{"b.txt", "sub/c"})
	_, err := work.CatchUp(t.Context(), r.commit("touch new"))
	r.must(err)
	r.sh("test ! -e ../ran")
}

func TestFolderWhoseGitDirectoryIsRemovedGetsANewOne(t *testing.T) {
	r := newRig(t)
	work := r.start("w1")
	r.shIn(work.Folder(), "echo two > b.txt; rm -rf .git")
	_, err := work.OpenFolder(t.Context())
	r.must(err)
	r.same("what git sees there", r.shIn(work.Folder(), "git status --porcelain; git diff --name-only main"), "b.txt")
}

func TestPersonsNewCommitSurvivesWhateverTheWorkerDoesWithGit(t *testing.T) {
	for name, c := range map[string]struct{ before, after string }{
		"reset":        {before: "git add .; git reset -q --soft main; git commit -qm Squash"},
		"lock":         {before: "touch .git/index.lock", after: "git status"},
		"reset, later": {before: "git add .; git commit -qm One", after: "git reset -q --soft main; git commit -qam All"},
		"abort, later": {after: "! git merge --abort; git reset -q --hard; git checkout -q main; echo two > b.txt"},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			work := r.start("w1")
			tip := r.commit("echo mine > a.txt; touch new")
			r.same("the first change", r.paths(r.capture(work, "echo two > b.txt; "+c.before)), []string{"b.txt"})
			_, err := work.CatchUp(t.Context(), tip)
			r.must(err)
			r.same("what landed", r.filesOf(r.land(work, r.capture(work, c.after))), []string{"b.txt"})
			r.same("the person's commit", r.sh("cat a.txt new"), "mine")
		})
	}
}

func TestCatchUpMarksConflictsAndKeepsRemovedFilesOut(t *testing.T) {
	r := newRig(t)
	work := r.start("w1")
	r.shIn(work.Folder(), "echo worker > a.txt; echo 2 >> tests/data; echo two > b.txt; touch built")
	tip := r.commit("echo owner > a.txt; rm tests/data")

	result, err := work.CatchUp(t.Context(), tip)
	r.must(err)
	r.same("the conflicts", result.Conflicts, []string{"a.txt"})
	r.same("what is removed", result.Removed, []string{"tests/data"})
	r.same("the work as it was", r.store().File(t.Context(), result.Before.Tree(), "tests/data", 100), "1\n2\n")
	change := r.capture(work, "grep -q '^<<<<<<<' a.txt; test -e built -a ! -e tests/data")
	r.same("the base", change.Base, tip)
	r.same("the change", r.paths(change), []string{"a.txt", "b.txt"})
}

func TestCatchUpThatIsCutShortIsFinishedBeforeTheFolderIsRead(t *testing.T) {
	r := newSerialRig(t)
	work := r.start("w1")
	r.shIn(work.Folder(), "echo two > b.txt")
	tip := r.commit("echo mine > a.txt")
	path := os.Getenv("PATH")
	t.Setenv("PATH", r.pathWithHook(`*"read-tree --reset"*`, "exit 1"))
	if _, err := work.CatchUp(t.Context(), tip); err == nil {
		t.Fatal("files that could not be written were no error")
	}

	t.Setenv("PATH", path)
	change := r.capture(work, "true")
	r.same("the base", change.Base, tip)
	r.same("the change", r.paths(change), []string{"b.txt"})
}

func TestEditInASubmoduleIsNamedAndItsOnlyCopyIsKept(t *testing.T) {
	for name, script := range map[string]string{
		"edit":   "echo mine > lib/part",
		"commit": "echo mine > lib/part; git -C lib commit -qam Mine; git commit -qam Bump",
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			r.addSubmodule()
			work := r.start("w1")
			change := r.capture(work, `test -z "$(git status --porcelain)"; echo two > b.txt; `+script)
			r.same("the commit", r.paths(change), []string{"b.txt"})
			r.same("what it cannot hold", change.InSubmodules, []string{"lib/part"})

			saved := r.putAway(work, gitstore.Ending{Captured: &change})
			r.same("what is saved", saved, gitstore.Saved{Branch: "fleetmind/w1", OnlyInFolder: []string{"lib/part"}})
			r.same("the kept file, and the person's", r.sh("cat ../home/kept/w1/lib/part lib/part"), "mine\npart")
		})
	}
}

func TestSubmoduleThatThePersonMovesIsMovedInTheFolder(t *testing.T) {
	r := newRig(t)
	r.addSubmodule()
	work := r.start("w1")
	r.sh(`(cd ../lib; echo newer > part; git commit -qam Newer)
		git update-index --cacheinfo 160000,$(git -C ../lib rev-parse HEAD),lib; git commit -qm Bump`)
	_, err := work.CatchUp(t.Context(), r.tip())
	r.must(err)
	change := r.capture(work, `test -z "$(git status --porcelain)"; cp lib/part b.txt`)
	r.same("what landed", r.filesOf(r.land(work, change)), []string{"b.txt"})
	r.same("the file", r.sh("cat b.txt"), "newer")
}

func TestWhatTheSetupMakesIsNotTheChange(t *testing.T) {
	r := newRig(t)
	tip := r.commit("seq 9 > settings")
	work := r.work("w1")
	setup := func() error {
		r.shIn(work.Folder(), "(echo here; seq 2 9) > settings; echo KEY=1 > .env")
		return nil
	}
	r.must(work.MakeFolder(t.Context(), gitstore.Change{Base: tip, Commit: tip}, setup))
	empty, err := r.store().IsEmpty(t.Context(), r.capture(work, "true"))
	r.must(err)
	r.same("whether an untouched folder's change is empty", empty, true)

	r.same("what landed", r.filesOf(r.land(work, r.capture(work, "echo ten >> settings"))), []string{"settings"})
	r.same("the settings", r.sh("tr -d '\n' < settings"), "123456789ten")
}

func TestWhatTheChecksMakeIsTrimmedFromAChange(t *testing.T) {
	r := newRig(t)
	tip := r.tip()
	checks := []string{"echo $$ > app; echo same > report"}
	r.must(r.store().Copy(t.Context(), tip, "main", tip, r.path("copy")))
	r.shIn(r.path("copy"), checks[0])
	found, err := r.store().FindProducts(t.Context(), r.path("copy"), tip)
	r.must(err)
	r.must(r.store().NoteProducts(t.Context(), tip, checks, found))

	_, known, err := r.store().KnownProducts(t.Context(), tip, []string{"other"})
	r.must(err)
	r.same("whether other commands are known", known, false)
	made, _, err := r.store().KnownProducts(t.Context(), tip, checks)
	r.must(err)
	work := r.start("w1")
	trimmed, err := work.Trim(t.Context(), r.capture(work, "echo two > b.txt; "+checks[0]), made)
	r.must(err)
	r.same("the change", r.paths(trimmed), []string{"b.txt"})
	r.same("what is left out although it differs", trimmed.LeftOut, []string{"app"})
}

func TestHalfMadeFolderHasNoChangeAndOneWithWorkIsSetAside(t *testing.T) {
	r := newRig(t)
	work := r.start("w1")
	r.shIn(work.Folder(), "echo only > b.txt")
	tip := r.tip()
	start := gitstore.Change{Base: tip, Commit: tip}
	failed := errors.New("the setup has failed")
	if err := work.MakeFolder(t.Context(), start, func() error { return failed }); !errors.Is(err, failed) {
		t.Errorf("got %v", err)
	}
	r.same("the half made folder's change", r.capture(work, "rm a.txt"), gitstore.Change{})

	r.must(work.MakeFolder(t.Context(), start, nil))
	r.same("what is set aside", r.shIn(r.path("home/kept"), "ls; cat w1/b.txt"), "w1\nonly")
}
