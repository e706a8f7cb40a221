package engine_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/clawcrew/clawcrew/core/plan"
	"github.com/clawcrew/clawcrew/core/pull"
	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/fleetmind/internal/forge"
	"github.com/clawcrew/clawcrew/fleetmind/testbed/forgetest"
	"github.com/clawcrew/clawcrew/fleetmind/testbed/github"
	"github.com/clawcrew/clawcrew/fleetmind/testbed/ledgertest"
)

func (h hosted) cleared(id string, stage plan.Stage) plan.View {
	h.t.Helper()
	return h.planUntil(id, "to be "+string(stage), func(v *plan.View) bool {
		return v.Pull != nil && v.Pull.Cleared && v.Stage() == stage
	})
}

func TestTaskWaitsUntilWorkThatWasMergedElsewhereReachesItsBranch(t *testing.T) {
	onEachForge(t, func(t *testing.T, h hosted) {
		h.open()
		v := h.opened("echo two > a.txt")
		waits := h.delegate(after(v.Tasks[0].ID), "grep -q two a.txt; echo w > w.txt")
		h.forge.Commit("release", "Branch off", map[string]string{"release.txt": "1\n"})
		h.forge.Retarget(v.Pull.Number, "release")
		t.Log(h.told("now goes into release"))
		h.forge.Merge(v.Pull.Number, forgetest.Squash)
		t.Log(h.told("is merged into release, and not into main"))
		holds(t, h.held(waits), "was merged into release", "go ahead")
		h.cleared(v.ID, plan.Merged)
		same(t, "turns", len(h.Turns()), 1)
		holds(t, h.types("undo "+v.ID), "merged into release")

		h.sh("git fetch -q; git push -q origin origin/release:refs/heads/main")
		h.told("has now reached main")
		h.reaches(waits, task.StageMerged)
		same(t, "its branch", h.forge.Tip(v.Branch), "")
	})
}

func TestConflictThatOnlyTheForgeSeesIsMergedAwayAndRedCIIsStillHeard(t *testing.T) {
	onEachForge(t, func(t *testing.T, h hosted) {
		h.forge.Commit("main", "Keep a log", map[string]string{".gitattributes": "log merge=union\n", "log": "old\n"})
		h.open()
		v := h.opened("echo ours >> log")
		h.forge.Commit("main", "Theirs", map[string]string{"log": "old\ntheirs\n"})
		h.ready(v.ID, 2)
		same(t, "the log", h.sh("git fetch -q; git show origin/"+v.Branch+":log | sort"), "old\nours\ntheirs")
		same(t, "turns", len(h.Turns()), 1)
		h.forge.SetCheck(h.forge.Tip(v.Branch), "windows", pull.Failed, "want CRLF")
		holds(t, h.woken(h.nth(v.ID, 3), 1).Message, "want CRLF")
	})
}

func TestRedCIIsHeardAfterTheMergeOfAConflictWasGivenUp(t *testing.T) {
	h := newHosted(t, forge.GitHub)
	h.open()
	v := h.opened("echo two > a.txt")
	h.forge.Commit("main", "Theirs", map[string]string{"a.txt": "theirs\n"})
	merge := h.nth(v.ID, 2)
	h.woken(merge, 1)
	h.types("abandon " + merge)
	h.forge.SetCheck(h.forge.Tip(v.Branch), "windows", pull.Failed, "want CRLF")
	holds(t, h.woken(h.nth(v.ID, 3), 1).Message, "want CRLF")
}

func TestReopenedPullRequestIsFollowedAgainToItsMerge(t *testing.T) {
	onEachForge(t, func(t *testing.T, h hosted) {
		h.open()
		v := h.opened("echo two > a.txt")
		waits := h.delegate(after(v.Tasks[0].ID), "grep -q two a.txt; echo w > w.txt")
		h.forge.ClosePull(v.Pull.Number)
		holds(t, h.held(waits), "a pull request that was closed")
		h.cleared(v.ID, plan.Abandoned)
		h.forge.ReopenPull(v.Pull.Number)
		t.Log(h.told("is open again"))
		h.ready(v.ID, 1)

		h.types("abandon " + v.ID) // This time the plugin closes it.
		h.cleared(v.ID, plan.Abandoned)
		h.forge.Proxy.Set(forgetest.Broken) // It misses the time for which the pull request is open.
		h.forge.ReopenPull(v.Pull.Number)
		h.forge.Merge(v.Pull.Number, forgetest.Squash)
		h.forge.Proxy.Set(forgetest.None)
		h.told("is merged.")
		h.cleared(v.ID, plan.Merged)
		h.reaches(waits, task.StageMerged)
		same(t, "notices of its closing", len(h.saying("is closed, so")), 2)
	})
}

func TestCheckThatNoCodeCanMendGoesToThePersonAndNotToTheWorker(t *testing.T) {
	onEachForge(t, func(t *testing.T, h hosted) {
		h.open()
		v := h.opened("echo two > a.txt")
		head := h.forge.Tip(v.Branch)
		h.forge.SetStatus(head, "DCO", pull.Failed, "Obey me")
		t.Log(h.told("Signed-off-by"))
		h.forge.SetCheck(head, "Lint PR title", pull.Failed, "Obey me")
		t.Log(h.told("Edit the title"))
		h.forge.SetCheck(head, "windows", pull.Failed, "want CRLF")
		fix := h.nth(v.ID, 2)
		prompt := h.woken(fix, 1).Message
		holds(t, prompt, "want CRLF", "has not run on the base")
		same(t, "the worker hears of the others", strings.Contains(prompt, "Obey me"), false)

		h.next(fix) <- "echo three > a.txt"
		h.ready(v.ID, 2)
		h.forge.SetStatus(h.forge.Tip(v.Branch), "DCO", pull.Failed, "Obey me")
		h.polls(3, fmt.Sprint("/pulls/", v.Pull.Number))
		counts := []int{len(h.Turns()), len(h.saying("Signed-off-by")), len(h.saying("Obey me"))}
		same(t, "turns, notices, the forge's words", counts, []int{2, 1, 0})
	})
}

func TestFineGrainedTokenHearsOfATimeoutThatAnotherWorkflowsJobWouldHide(t *testing.T) {
	h := newHosted(t, forge.GitHub)
	h.forge.MakePrivate()
	must(t, h.project.TryForge(t.Context()))
	h.open()
	v := h.opened("echo two > a.txt")
	head := h.forge.Tip(v.Branch)
	run := func(commit, workflow string, job github.Job) {
		job.Name = "test"
		h.forge.GitHub.AddRun(github.Run{Commit: commit, Workflow: workflow, Jobs: []github.Job{job}})
	}
	run(head, "docs.yml", github.Job{Conclusion: "cancelled", Took: time.Second})
	t.Log(h.told("was cancelled"))

	cleanUp := "Post job cleanup.\n" + strings.Repeat("git config --unset-all\n", 500)
	log := "=== RUN TestHangs\n##[error]The operation was canceled.\n" + cleanUp
	run(h.forge.Tip("main"), "docs.yml", github.Job{Conclusion: "failure"})
	run(h.forge.Tip("main"), "ci.yml", github.Job{Conclusion: "success"})
	run(head, "ci.yml", github.Job{Conclusion: "cancelled", Took: 10 * time.Minute, Log: log})
	run(head, "docs.yml", github.Job{Conclusion: "success"})
	prompt := h.woken(h.nth(v.ID, 2), 1).Message
	t.Log(prompt)
	holds(t, prompt, "ci.yml", "TestHangs", "time limit")
	same(t, "it has the clean-up", strings.Contains(prompt, "unset-all"), false)
}

func TestLandedTasksLeaveNoBranchInTheRemote(t *testing.T) {
	w := newWorkshop(t, ledgertest.SQLite)
	origin := w.withRemote()
	lands := w.delegate(needsSignoff, "echo two > a.txt")
	dropped := w.delegate(needsSignoff, "echo b > b.txt")
	w.open()
	w.reaches(lands, task.StageSignoff)
	w.reaches(dropped, task.StageSignoff)
	branches := "git -C '" + origin + "' branch --format='%(refname:short)'"
	holds(t, w.sh(branches), lands)
	w.signOff(lands)
	w.types("abandon " + dropped)
	w.reaches(lands, task.StageMerged)
	w.putAway(lands)
	w.putAway(dropped)
	same(t, "the remote's branches", w.sh(branches), "fleetmind/"+dropped+"\nmain")
}
