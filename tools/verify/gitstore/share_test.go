//go:build !windows

package gitstore_test

import (
	"os"
	"testing"

	"github.com/clawcrew/clawcrew/tools/verify/gitstore"
)

func (r *rig) share(work gitstore.Work, change gitstore.Change) gitstore.Branch {
	r.Helper()
	branch, err := work.Share(r.Context(), change, r.tip())
	r.must(err)
	return branch
}

func TestWorkBranchThatThePersonUsesIsLeftAlone(t *testing.T) {
	for name, use := range map[string]string{
		"checked out":  "git checkout -q fleetmind/w1",
		"committed to": "git checkout -q fleetmind/w1; git commit -q --allow-empty -m Mine; git checkout -q main",
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			work := r.start("w1")
			r.share(work, r.capture(work, "echo two > b.txt"))
			theirs := r.sh(use + "; git rev-parse fleetmind/w1")
			change := r.capture(work, "echo three > b.txt")
			r.same("our branch", r.share(work, change), gitstore.Branch("fleetmind-w1"))
			r.putAway(work, gitstore.Ending{Captured: &change})
			r.same("their branch", r.sh("git status --porcelain; git rev-parse fleetmind/w1"), theirs)
			r.same("our work", r.sh("git show fleetmind-w1:b.txt"), "three")
		})
	}
}

func TestProtectedFileIsPushedOnlyOnceApproved(t *testing.T) {
	const listPushed = "git -C ../origin.git for-each-ref --format='%(refname:short)' refs/heads/fleetmind"
	r := newRig(t)
	r.addRemote()
	work := r.start("w1")
	work.Protect = []string{"Makefile"}
	change := r.capture(work, "touch Makefile")
	r.share(work, change)
	r.same("what is pushed unapproved", r.sh(listPushed), "")
	work.MayPushProtected = true
	r.share(work, change)
	r.same("what is pushed approved", r.sh(listPushed), "fleetmind/w1")
}

func TestHandOverLeavesStraysAndProtectedFilesBehind(t *testing.T) {
	r := newRig(t)
	r.addRemote()
	here := r.start("w1")
	here.Protect = []string{"Makefile"}
	r.shIn(here.Folder(), "echo half > b.txt; touch Makefile; echo KEY=1 > .env")
	r.must(here.HandOver(t.Context()))

	r.sh("git clone -q ../origin.git ../second")
	r.line.Store.Home = r.path("second home")
	r.line.Store.Repo.Dir = r.path("second")
	there := r.work("w1")
	change, isNew, err := there.SoFar(t.Context(), r.tip())
	r.must(err)
	r.same("whether it is new there", isNew, true)
	r.same("what has come", r.paths(change), []string{"b.txt"})
	_, isNew, err = there.SoFar(t.Context(), r.tip())
	r.must(err)
	r.same("whether it is new a second time", isNew, false)
}

func TestCapturedWorkStaysReachableWhateverBecomesOfTheFolder(t *testing.T) {
	r := newRig(t)
	work := r.start("w1")
	change := r.capture(work, "echo two > b.txt")
	r.shIn(work.Folder(), "git stash -qu; touch other")
	r.putAway(work, gitstore.Ending{Captured: &change})
	r.same("the folder's change", r.sh("git diff --name-only main fleetmind/w1"), "other")
	r.same("the captured change", r.sh("git show fleetmind/w1^2:b.txt"), "two")
	r.same("the open ids", r.store().OpenIDs(), []string(nil))
}

func TestWorkGoesOnWhenItsFolderOrTheStoreIsLost(t *testing.T) {
	for _, lost := range []string{"work", "stores"} {
		t.Run(lost, func(t *testing.T) {
			r := newRig(t)
			work := r.start("w1")
			captured := r.capture(work, "echo two > b.txt")
			r.share(work, captured)
			r.must(os.RemoveAll(r.path("home/" + lost)))
			tip := r.commit("touch new")

			whole, err := work.OpenFolder(t.Context())
			r.must(err)
			r.same("whether the folder is whole", whole, false)
			soFar, _, err := work.SoFar(t.Context(), tip)
			r.must(err)
			r.must(work.MakeFolder(t.Context(), soFar, nil))
			r.same("the change", r.paths(r.capture(work, "cp b.txt c.txt")), []string{"b.txt", "c.txt"})
		})
	}
}

func TestChangeThatTheStoreHasLostIsRecalledFromItsBranch(t *testing.T) {
	r := newRig(t)
	work := r.start("w1")
	captured := r.capture(work, "echo two > b.txt")
	r.share(work, captured)
	r.must(r.store().Remove())
	r.commit("touch new")
	recalled, err := work.Recall(t.Context(), gitstore.Change{Commit: captured.Commit})
	r.must(err)
	r.same("the base", recalled.Base, captured.Base)
	r.same("the files", recalled.Tree, captured.Tree)
}
