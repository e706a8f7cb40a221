//go:build !windows

package gitstore_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/clawcrew/clawcrew/tools/verify/gitstore"
)

// landerVariable makes the test binary a process that lands one work, and that a test can kill.
const landerVariable = "CLAWCREW_TEST_LANDER"

type landRequest struct {
	Work gitstore.Work
	Move gitstore.Move
}

func landAndExit(encoded string) {
	var request landRequest
	if err := json.Unmarshal([]byte(encoded), &request); err != nil {
		panic(err)
	}
	fmt.Println(request.Work.Land(context.Background(), request.Move, gitstore.Change{}))
	os.Exit(0)
}

// crash says when the process that lands is killed.
type crash struct {
	// atRef runs in place of the command that moves the ref, and the kill follows.
	// Without it, the kill comes while the files are written: after d/1, and before z.
	atRef string
}

// landAndCrash begins to land a change of several files in another process, which is killed.
func (r *rig) landAndCrash(when crash) (gitstore.Work, gitstore.Move) {
	work := r.start("w1")
	change := r.capture(work, "mkdir d; echo new | tee a.txt d/1 y > z; rm .gitignore")
	move, err := r.prepare(work, change)
	r.must(err)
	if when.atRef == "" {
		r.sh(`mkdir -p .git/info; echo 'y filter=fatal' > .git/info/attributes
			git config filter.fatal.smudge 'rm .git/info/attributes; kill -9 $LANDER; sleep 600'`)
	}
	request, err := json.Marshal(landRequest{Work: work, Move: move})
	r.must(err)
	path := r.pathWithHook(`*"fleetmind: land"*`, when.atRef+"\nkill -9 $LANDER; exit 1")
	lander := exec.Command("sh", "-c", `LANDER=$$ exec "$0"`, os.Args[0])
	lander.Env = append(os.Environ(), "PATH="+path, landerVariable+"="+string(request))
	if out, err := lander.Output(); err == nil {
		r.Fatalf("the landing was not killed: %s", out)
	}
	return work, move
}

func (r *rig) hasJournal() bool {
	_, err := os.Stat(filepath.Join(r.storeDir(), "forward.json"))
	return err == nil
}

const listLeftovers = "git status --porcelain; find .git -name '*.lock' -o -name 'fleetmind-*'"

func TestKillWhileTheCheckoutMovesLandsTheWorkOnce(t *testing.T) {
	betweenFiles := crash{}
	beforeRef := crash{atRef: "true"}
	refLocked := crash{atRef: `touch "$2/.git/HEAD.lock" "$2/.git/refs/heads/main.lock"`}
	afterRef := crash{atRef: `"$GIT" "$@"`}
	const unlock = "rm .git/index.lock; "
	for name, c := range map[string]struct {
		when            crash
		meanwhile, left string
		landed          bool
	}{
		"between two files":       {when: betweenFiles, meanwhile: "test -e d/1 -a ! -e z"},
		"in the middle of a file": {when: betweenFiles, meanwhile: "printf ne > d/1"},
		"before the ref":          {when: beforeRef, meanwhile: "test -e z"},
		"with the ref locked":     {when: refLocked},
		"after the ref":           {when: afterRef, landed: true},
		"and the person goes on": {
			when:      betweenFiles,
			meanwhile: unlock + "echo mine > tests/data; touch new; git add new; git commit -qm Mine",
			left:      "M tests/data",
		},
		"and the person rewrites": {
			when:      afterRef,
			meanwhile: unlock + "touch new; git add new; git commit -q --amend --no-edit",
			landed:    true,
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			work, move := r.landAndCrash(c.when)
			r.sh(c.meanwhile)

			landed, _, err := work.LandedAs(t.Context(), move)
			r.must(err)
			r.same("whether it has landed", landed != "", c.landed)
			r.same("what is left after the recovery", r.sh(listLeftovers), c.left)
			if landed == "" {
				landed = r.land(work, r.capture(work, "true"))
			}
			r.same("the work's commits", r.sh("git log --format=%H --grep w1"), string(landed))
			r.same("the files", r.sh("cat a.txt d/1 y z"), "new\nnew\nnew\nnew")
			r.same("whether there is a journal", r.hasJournal(), false)
		})
	}
}

func TestRecoveryLeavesAFileThatThePersonHasSinceEdited(t *testing.T) {
	r := newRig(t)
	r.landAndCrash(crash{atRef: "true"})
	r.sh("rm .git/index.lock; echo mine > z")
	r.must(r.store().Recover(t.Context()))
	r.same("the checkout", r.sh(listLeftovers+"; cat z"), "?? z\nmine")
}

func TestJournalStaysWhileTheRepositoryIsAway(t *testing.T) {
	r := newRig(t)
	r.landAndCrash(crash{atRef: "true"})
	r.must(os.Rename(r.dir, r.path("unmounted")))
	r.troubled(r.store().Recover(t.Context()), gitstore.NoRepository, r.dir)

	r.must(os.Rename(r.path("unmounted"), r.dir))
	r.must(r.store().Recover(t.Context()))
	r.same("the checkout", r.sh(listLeftovers+"; cat a.txt"), "one")
}

func TestJournalGoesWhenItsWorktreeIsGone(t *testing.T) {
	r := newRig(t)
	r.sh("git checkout -q --detach; git worktree add -q ../other main")
	r.landAndCrash(crash{atRef: "true"})
	r.sh("rm -r ../other; git worktree prune")
	r.must(r.store().Recover(t.Context()))
	r.same("whether there is a journal", r.hasJournal(), false)
}

func TestJournalStaysUntilTheIndexIsUnlocked(t *testing.T) {
	r := newRig(t)
	r.landAndCrash(crash{atRef: `"$GIT" "$@"`})
	// No permission stops root, but nobody can read a folder as a file.
	r.sh("mv .git/index.lock ../lock; mkdir .git/index.lock")
	if err := r.store().Recover(t.Context()); err == nil {
		t.Error("a lock that could not be removed was no error")
	}

	r.sh("rmdir .git/index.lock; mv ../lock .git/index.lock")
	r.must(r.store().Recover(t.Context()))
	r.same("what is left", r.sh(listLeftovers), "")
}

func TestLandingOnABranchThatHasMovedChangesNothing(t *testing.T) {
	for _, where := range []string{"local", "remote"} {
		t.Run(where, func(t *testing.T) {
			r := newRig(t)
			push := ""
			if where == "remote" {
				r.addRemote()
				push = "git push -q origin main"
			}
			work := r.start("w1")
			change := r.capture(work, "echo two > b.txt")
			move, err := r.prepare(work, change)
			r.must(err)
			r.sh("git commit -q --allow-empty -m Mine; " + push)
			if err := work.Land(t.Context(), move, change); !errors.Is(err, gitstore.ErrMoved) {
				t.Errorf("got %v", err)
			}
			r.same("the tip", r.sh("git log -1 --format=%s "+string(r.tip())), "Mine")
			r.same("what is left", r.sh(listLeftovers), "")
		})
	}
}
