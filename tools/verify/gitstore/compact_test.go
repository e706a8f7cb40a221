//go:build !windows

package gitstore_test

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/clawcrew/clawcrew/tools/verify/gitstore"
)

func (r *rig) garbage() string {
	r.Helper()
	return r.shIn(r.storeDir(), "git for-each-ref refs/tasks; git fsck --unreachable --no-reflogs 2>/dev/null")
}

// compactAndPause starts Compact, and waits until a git command of it has run. Compact goes on when resume is called.
func (r *rig) compactAndPause(verb string) (resume func()) {
	const hook = `"$GIT" "$@"; status=$?; touch "$ROOT/paused"
		while test -e "$ROOT/paused"; do sleep 0.02; done; exit $status`
	r.Setenv("PATH", r.pathWithHook(`*" `+verb+` "*`, hook))
	done := make(chan error, 1)
	go func() { done <- r.store().Compact(r.Context()) }()
	for {
		if _, err := os.Stat(r.path("paused")); err == nil {
			break
		}
		select {
		case err := <-done:
			r.Fatalf("Compact ended without running git %s: %v", verb, err)
		case <-time.After(10 * time.Millisecond):
		}
	}
	return func() {
		r.must(os.Remove(r.path("paused")))
		r.must(<-done)
	}
}

func TestCompactDeletesAllThatEndedWorkHasLeft(t *testing.T) {
	r := newRig(t)
	work := r.start("w1")
	dropped := r.capture(work, "echo secret > b.txt")
	r.shIn(r.storeDir(), "git gc -q") // What is packed must go too.
	r.putAway(work, gitstore.Ending{})
	r.finish("w2", "echo two > c.txt")
	r.shIn(r.store().Objects(), "touch pack/tmp_pack_killed")

	r.must(r.store().Compact(t.Context()))
	r.same("what has no use", r.garbage(), "")
	r.same("whether the store has the dropped work", r.store().Has(t.Context(), dropped.Commit), false)
	r.same("temporary files", r.shIn(r.store().Objects(), "find . -name 'tmp_*'"), "")
	if _, found := r.store().FindPatch(t.Context(), dropped.Base, dropped.Commit.Tree()); !found {
		t.Error("the dropped work is not found on its branch")
	}
}

func TestCompactKeepsWhatOpenWorkHasNoRefForYet(t *testing.T) {
	r := newRig(t)
	work := r.start("w1")
	change := r.capture(work, "echo two > b.txt")
	merged, _, err := r.store().Merge(t.Context(), change.Base, change.Commit, r.commit("touch new"))
	r.must(err)
	// So many packs make the store due for packing.
	r.shIn(r.storeDir(), `for n in $(seq 51); do
		echo $n | git hash-object -w --stdin | git pack-objects -q objects/pack/pack; done`)

	r.must(r.store().Compact(t.Context()))
	packs, err := filepath.Glob(filepath.Join(r.store().Objects(), "pack", "*.pack"))
	r.must(err)
	r.same("packs", len(packs), 1)
	r.same("whether the store has the merge", r.store().HasTree(t.Context(), merged), true)
}

func TestWorkStartsAndLandsWhileTheStoreIsPacked(t *testing.T) {
	r := newSerialRig(t)
	r.tip()
	resume := r.compactAndPause("gc")
	r.commit("touch new")
	landed := r.finish("w1", "echo two > b.txt")
	resume()
	r.same("what landed", r.filesOf(landed), []string{"b.txt"})
	r.shIn(r.storeDir(), "git fsck --no-dangling")
}

func TestCompactDeletesNothingThatComesBackIntoUse(t *testing.T) {
	for name, reuse := range map[string]func(r *rig, dropped gitstore.Change){
		"the person merges it": func(r *rig, _ gitstore.Change) {
			r.sh("git merge -q --ff-only fleetmind/w1")
			r.tip() // The store has all the objects, so the fetch only moves the ref.
		},
		"a work starts from it": func(r *rig, dropped gitstore.Change) {
			r.must(r.work("w2").MakeFolder(r.Context(), dropped, nil))
		},
		"a work is about to": func(r *rig, _ gitstore.Change) {
			_, err := r.work("w2").OpenFolder(r.Context())
			r.must(err)
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := newSerialRig(t)
			work := r.start("w1")
			dropped := r.capture(work, "echo two > b.txt")
			r.putAway(work, gitstore.Ending{Captured: &dropped})
			dropped.Commit = gitstore.Commit(r.sh("git rev-parse fleetmind/w1"))

			resume := r.compactAndPause("prune") // Git has listed the dropped work as garbage.
			reuse(r, dropped)
			resume()
			r.same("the file", r.store().File(t.Context(), dropped.Commit.Tree(), "b.txt", 100), "two\n")
			r.shIn(r.storeDir(), "git fsck --no-dangling")
		})
	}
}
