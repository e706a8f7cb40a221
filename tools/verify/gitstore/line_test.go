//go:build !windows

package gitstore_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/clawcrew/clawcrew/tools/verify/gitstore"
)

func TestTipSaysWhatAPersonMustMend(t *testing.T) {
	for name, c := range map[string]struct {
		remote bool
		script string
		kind   gitstore.TroubleKind
		words  string
	}{
		"no repository": {script: "rm -rf .git", kind: gitstore.NoRepository, words: "is not a git repository"},
		"no branch":     {script: "git branch -m other", kind: gitstore.NoBranch, words: "has no branch main"},
		"no remote":     {remote: true, script: "rm -rf ../origin.git", kind: gitstore.NoRemote, words: "be reached"},
		"no branch in the remote": {
			remote: true,
			script: "git -C ../origin.git branch -m main other",
			kind:   gitstore.NoBranch,
			words:  "The remote origin of",
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			if c.remote {
				r.addRemote()
			}
			r.sh(c.script)
			_, err := r.line.Peek(t.Context())
			r.troubled(err, c.kind, c.words)
			r.sh("test ! -e ../home")
			_, err = r.line.Tip(t.Context())
			r.troubled(err, c.kind, c.words)
		})
	}
}

func TestStoreOfANewerReleaseIsLeftAlone(t *testing.T) {
	r := newRig(t)
	r.tip()
	r.same("the store's name", filepath.Base(r.storeDir()), "demo-2a97516c.git")
	r.must(os.WriteFile(filepath.Join(r.storeDir(), "clawcrew-version"), []byte("2\n"), 0o600))
	_, err := r.line.Tip(t.Context())
	r.troubled(err, gitstore.NewerStore, "has version 2")
}

func TestTroubleHoldsNoCredentials(t *testing.T) {
	const address = "https://user:made-up@localhost/repo"
	err := gitstore.Troubled(gitstore.NoRemote, "fatal: "+address, "%s is away.", address)
	if want := "https://localhost/repo is away. fatal: https://localhost/repo"; err.Error() != want {
		t.Errorf("got %q", err)
	}
}

func TestCopyIsCompleteWhereThePersonsCloneIsPartial(t *testing.T) {
	r := newRig(t)
	r.addRemote()
	r.sh(`git -C ../origin.git config uploadpack.allowFilter true; cp -r . ../other; rm -rf ./* .git .gitignore
		git clone -q --filter=blob:none "file://$PWD/../origin.git" .
		cd ../other; echo new > tests/new; git add .; git commit -qm New; git push -q origin main`)
	r.finish("w1", "cp tests/new b.txt")
	r.same("the person's checkout", r.sh("cat tests/new b.txt"), "new\nnew")
}

func TestSideLineStandsOnItsStartUntilItsFirstLanding(t *testing.T) {
	r := newRig(t)
	r.addRemote()
	start := r.tip()
	r.line.Start = "main"
	r.line.Branch = "plans/one"
	r.same("the tip", r.tip(), start)

	landed := r.finish("w1", "echo side > a.txt")
	r.same("the tip", r.tip(), landed)
	moved := r.sh("echo main > a.txt; git commit -qam Main; git push -q origin main; git rev-parse main")
	fork, err := r.line.ForkFrom(t.Context(), "main")
	r.must(err)
	r.same("the fork", fork, gitstore.Fork{Tip: landed, BaseTip: gitstore.Commit(moved), Point: start})

	for _, merged := range []gitstore.Commit{start, landed} {
		gone, err := r.line.RemoveBranch(t.Context(), merged)
		r.must(err)
		r.same("whether the branch is gone", gone, merged == landed)
	}
	if branches := r.sh("git ls-remote origin"); strings.Contains(branches, "plans/one") {
		t.Errorf("the remote has:\n%s", branches)
	}
}
