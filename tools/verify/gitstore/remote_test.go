//go:build !windows

package gitstore_test

import (
	"testing"

	"github.com/clawcrew/clawcrew/tools/verify/gitstore"
)

func TestForgesTokenDoesNotReachGit(t *testing.T) {
	r := newSerialRig(t)
	r.addRemote()
	for _, name := range []string{
		"GITHUB_TOKEN", "GH_TOKEN", "GITHUB_ENTERPRISE_TOKEN", "GH_ENTERPRISE_TOKEN", "GITEA_TOKEN", "FOR_MY_HELPER",
	} {
		t.Setenv(name, "made-up-secret")
	}
	t.Setenv("PATH", r.pathWithHook("*", `env | grep made-up-secret >> "$ROOT/seen"`))
	r.finish("a", "echo two > a.txt")
	r.same("what git saw", r.sh("sort -u ../seen"), "FOR_MY_HELPER=made-up-secret")
}

// refusePushes has the remote refuse each push to a branch, with some words.
func (r *rig) refusePushes(branch, words string) {
	r.sh(`printf '#!/bin/sh\ncase $1 in refs/heads/` + branch + `) echo "` + words + `"; exit 1; esac\n' > ../hook
		mkdir -p ../origin.git/hooks; install -m 755 ../hook ../origin.git/hooks/update`)
}

func TestPushThatAMergeQueueRefusesGetsAdviceThatFits(t *testing.T) {
	t.Run("the project's branch", func(t *testing.T) {
		r := newRig(t)
		r.addRemote()
		r.refusePushes("main", "- Changes must be made through the merge queue")
		work := r.start("a")
		_, err := r.tryToLand(work, r.capture(work, "echo two > a.txt"))
		r.troubled(err, gitstore.PushRefused, "fleetmind/a: open a pull request")
	})
	t.Run("a plan's branch", func(t *testing.T) {
		r := newRig(t)
		r.addRemote()
		r.line.Start = "main"
		r.line.Branch = "plan"
		r.refusePushes("plan", "A pull request for this branch has been added to a merge queue. Branches that")
		work := r.start("a")
		_, err := r.tryToLand(work, r.capture(work, "echo two > a.txt"))
		r.troubled(err, gitstore.PushRefused, "Take it out of the queue")
	})
}

func TestRemoteLosesOnlyTheBranchOfLandedWorkThatIsOursAlone(t *testing.T) {
	r := newRig(t)
	r.addRemote()
	shareAndLand := func(id string) (gitstore.Work, gitstore.Commit) {
		work := r.start(id)
		change := r.capture(work, "echo new > "+id+".txt")
		_, err := work.Share(t.Context(), change, r.tip())
		r.must(err)
		return work, r.land(work, change)
	}
	plain, landed := shareAndLand("plain")
	for range 2 {
		r.must(plain.DeleteRemoteBranches(t.Context(), landed))
	}

	added, landed := shareAndLand("added")
	r.sh(`cd ../origin.git; b=refs/heads/fleetmind/added; git update-ref $b $(git commit-tree -p $b -m Mine $b^{tree})`)
	r.must(added.DeleteRemoteBranches(t.Context(), landed))

	guarded, landed := shareAndLand("guarded")
	r.refusePushes("fleetmind/guarded", "No deletions")
	r.troubled(guarded.DeleteRemoteBranches(t.Context(), landed), gitstore.PushRefused, "did not delete")

	removed, landed := shareAndLand("removed")
	r.sh("git -C ../origin.git update-ref refs/heads/main main~")
	r.must(removed.DeleteRemoteBranches(t.Context(), landed))

	branches := r.sh("git -C ../origin.git branch --format='%(refname:short)'")
	r.same("branches", branches, "fleetmind/added\nfleetmind/guarded\nfleetmind/removed\nmain")
}
