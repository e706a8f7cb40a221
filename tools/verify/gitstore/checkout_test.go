//go:build !windows

package gitstore_test

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/clawcrew/clawcrew/tools/verify/gitstore"
)

// useReftable makes the repository anew, with its refs in a reftable if git is 2.45 or later.
const useReftable = "rm -rf .git; GIT_DEFAULT_REF_FORMAT=reftable git init -qb main; git add .; git commit -qm Start\n"

// whileFilesMove matches the command that writes the checkout's files.
const whileFilesMove = `*"read-tree -m -u "[0-9a-f]*`

const listCheckout = listLeftovers + "; git rev-parse HEAD; find . -name .git -prune -o -type f -exec cksum {} + | sort"

func TestLandingWaitsForAnOperationInAReftableRepository(t *testing.T) {
	for name, c := range map[string]struct{ begin, told string }{
		"cherry-pick": {begin: "! git cherry-pick other", told: "a cherry-pick is"},
		"revert":      {begin: "git revert --no-commit HEAD", told: "a revert is"},
		"merge":       {begin: "! git merge other", told: "a merge is"},
		"bisect":      {begin: "git bisect start; git checkout -q HEAD^", told: "a bisect is"},
		"cherry-pick elsewhere": {
			begin: "git checkout -q other; git worktree add -q ../w main; cd ../w; git cherry-pick other || git add .",
			told:  "a cherry-pick is",
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			r.sh(
				useReftable + "git checkout -qb other; echo other > a.txt; git commit -qam Other; git checkout -q main",
			)
			r.commit("echo main > a.txt")
			r.sh(c.begin)
			work := r.start("w1")
			_, err := r.tryToLand(work, r.capture(work, "echo two > b.txt"))
			r.troubled(err, gitstore.BranchInUse, c.told)
		})
	}
}

func TestTagThatIsNamedLikeAnOperationHoldsNoLanding(t *testing.T) {
	r := newRig(t)
	r.sh("git tag REVERT_HEAD")
	r.same("the branch", r.finish("w1", "echo two > b.txt"), r.tip())
}

func TestKillWithAReftableLockedLandsTheWorkOnce(t *testing.T) {
	r := newRig(t)
	r.sh(useReftable)
	work, _ := r.landAndCrash(crash{atRef: `touch "$2/.git/reftable/tables.list.lock"`})
	r.must(r.store().Recover(t.Context()))
	r.same("what is left", r.sh(listLeftovers), "")
	r.same("the branch", r.land(work, r.capture(work, "true")), r.tip())
}

func TestLandingWaitsWhileACheckoutIsMarkedBare(t *testing.T) {
	const linked = "git checkout -q --detach; git worktree add -q ../w main; git config extensions.worktreeConfig true"
	for name, c := range map[string]struct{ arrange, repo, checkout string }{
		"plain":                 {checkout: "."},
		"a separate .git":       {arrange: "git init -q --separate-git-dir ../dotgit", checkout: "."},
		"seen from a worktree":  {arrange: "git worktree add -q --detach ../w", repo: "w", checkout: "."},
		"a worktree is on main": {arrange: linked, checkout: "../w"},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			r.sh(c.arrange)
			if c.repo != "" {
				r.line.Store.Repo.Dir = r.path(c.repo)
			}
			work := r.start("w1")
			change := r.capture(work, "echo two > b.txt")
			move, err := r.prepare(work, change)
			r.must(err)
			r.sh("git config core.bare true")
			r.troubled(work.Land(t.Context(), move, change), gitstore.MarkedBare, "git config core.bare false")
			r.same("the branch", r.tip(), move.From)

			r.sh("git config core.bare false")
			r.must(work.Land(t.Context(), move, change))
			r.same("the checkout", r.sh("cd "+c.checkout+"; git status --porcelain; cat b.txt"), "two")
		})
	}
}

func TestCheckoutThatIsMarkedBareAsItsFilesMoveIsMovedWhole(t *testing.T) {
	r := newSerialRig(t)
	t.Setenv("PATH", r.pathWithHook(whileFilesMove, `"$GIT" -C "$2" config core.bare true`))
	r.finish("w1", "echo two > b.txt")
	const look = "git config core.bare; git config core.bare false; git status --porcelain; cat b.txt"
	r.same("the checkout", r.sh(look), "true\ntwo")
}

// passesWithoutRootsRights reports false if permissions bind this process, and the test can go on. Otherwise it runs
// the test again in a process that they do bind.
func passesWithoutRootsRights(t *testing.T) bool {
	const variable = "CLAWCREW_TEST_UNPRIVILEGED"
	if os.Geteuid() != 0 || os.Getenv(variable) != "" {
		return false
	}
	t.Parallel()
	const rights = "-dac_override,-dac_read_search"
	again := exec.Command("setpriv", "--bounding-set="+rights, "--inh-caps="+rights)
	again.Args = append(again.Args, os.Args[0], "-test.v", "-test.run=^"+t.Name()+"$")
	again.Env = append(os.Environ(), variable+"=1")
	out, err := again.CombinedOutput()
	if err != nil || !strings.Contains(string(out), "--- PASS: "+t.Name()) {
		t.Errorf("%v:\n%s", err, out)
	}
	return true
}

func TestLandingInAReadOnlyFolderChangesNothing(t *testing.T) {
	if passesWithoutRootsRights(t) {
		return
	}
	for name, c := range map[string]struct{ have, work string }{
		"moved out":    {work: "mv tests/data data"},
		"edited":       {work: "echo 2 >> tests/data"},
		"added":        {work: "mkdir tests/more; touch tests/more/new"},
		"a new mode":   {work: "chmod +x tests/data"},
		"edited, CRLF": {have: "git config core.autocrlf true; rm tests/data a.txt .gitignore; git checkout -q .", work: "echo 2 >> tests/data"},
	} {
		for _, when := range []string{"before", "meanwhile"} {
			t.Run(name+", "+when, func(t *testing.T) {
				r := newSerialRig(t)
				t.Cleanup(func() { r.sh("chmod -R u+w .") })
				r.sh(c.have)
				before := r.sh(listCheckout)
				work := r.start("w1")
				change := r.capture(work, "echo two | tee a.txt > z; rm .gitignore; "+c.work)
				path := os.Getenv("PATH")
				if when == "before" {
					r.sh("chmod a-w tests; touch ../then")
				} else {
					t.Setenv("PATH", r.pathWithHook(whileFilesMove, `chmod a-w "$2/tests"`))
				}

				_, err := r.tryToLand(work, change)
				r.troubled(err, gitstore.CannotWrite, "tests")
				r.same("the checkout", r.sh(listCheckout), before)
				r.same("whether there is a journal", r.hasJournal(), false)
				if when == "before" {
					r.same("the files that were touched", r.sh("find a.txt .gitignore -newer ../then"), "")
				}

				t.Setenv("PATH", path)
				r.sh("chmod u+w tests")
				r.land(work, change)
				r.same("the checkout", r.sh(listLeftovers), "")
			})
		}
	}
}

func TestFileThatThePersonRemovesLeavesAWorkersReadOnlyFolder(t *testing.T) {
	if passesWithoutRootsRights(t) {
		return
	}
	r := newRig(t)
	work := r.start("w1")
	r.capture(work, "echo two > b.txt; chmod a-w tests")
	_, err := work.CatchUp(t.Context(), r.commit("rm tests/data"))
	r.must(err)
	r.same("the change", r.paths(r.capture(work, "chmod -R u+w .")), []string{"b.txt"})
}

func TestLandingTakesAFolderThatBecomesALinkForGone(t *testing.T) {
	r := newRig(t)
	r.finish("w1", "mv tests spec; ln -s spec tests")
	r.same("the checkout", r.sh("git status --porcelain; cat tests/data"), "1")
}
