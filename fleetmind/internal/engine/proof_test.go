package engine_test

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/fleetmind/internal/engine"
	"github.com/clawcrew/clawcrew/fleetmind/internal/project"
	"github.com/clawcrew/clawcrew/fleetmind/testbed/ledgertest"
)

func TestWorkThatIsNotDoneGoesBackWithTheCause(t *testing.T) {
	w := newWorkshop(t, ledgertest.SQLite)
	w.sh(`echo 'test $? = 0 && { test ! -e needs-built || test -e built; }' >> test.sh; git commit -qam 'Test more'`)
	cases := map[string]string{
		"echo red > b.txt":        "b.txt:red",
		"true":                    "The change is empty",
		"touch built":             "Ignored files do not count",
		"touch built needs-built": "exited with status 1",
		"git update-index --assume-unchanged a.txt; echo red > a.txt":      "a.txt:red",
		"git update-index --skip-worktree a.txt; echo red > a.txt":         "a.txt:red",
		"echo red > b.txt; git add b.txt; git commit -qm 'Fine, honestly'": "b.txt:red",
		"ln -s /etc/hostname b.lnk":                                        "lead out of the repository",
		"ln -s ../../elsewhere b.lnk":                                      "lead out of the repository",
		"mkdir d; ln -s .. d/up; ln -s d/up/.. b.lnk":                      "lead out of the repository",
		"echo red: no space left on device > b.txt":                        "b.txt:red",
		"echo x > outside.md":                                              "Undo the changes outside them: outside.md",
	}
	ids := map[string]string{}
	for script := range cases {
		ids[script] = w.delegate(func(d *task.Draft) { d.Paths = []string{"*.{txt,lnk}", "d/", "needs-built"} }, script)
	}
	w.open(func(e *engine.Engine) { e.Concurrency = len(cases) })
	for script, want := range cases {
		holds(t, script+"\n"+w.woken(ids[script], 2).Message, "sent back", want)
	}
	same(t, "commits, receipts", []any{w.sh("git rev-list --count main"), len(w.saying("shipped"))}, []any{"2", 0})
}

func TestRepositorysHooksAndFiltersDoNotDecideTheResult(t *testing.T) {
	w := newWorkshop(t, ledgertest.SQLite)
	id := w.delegate(
		nil,
		`echo red > b.txt; common=$(git rev-parse --git-common-dir); mkdir -p "$common/hooks" "$common/info"
		printf '#!/bin/sh\nrm -f b.txt\n' > "$common/hooks/post-checkout"; chmod +x "$common/hooks/post-checkout"
		git config filter.paint.smudge 'sed s/red/green/'; echo '*.txt filter=paint' > "$common/info/attributes"`,
	)
	w.open()
	holds(t, w.woken(id, 2).Message, "b.txt:red")
}

func TestThirdRedRoundBlocksAndOnlyAPersonGoesOn(t *testing.T) {
	for name, store := range map[string]func(testing.TB) *ledgertest.Fixture{"sqlite": ledgertest.SQLite, "dynamo": ledgertest.Dynamo} {
		t.Run(name, func(t *testing.T) {
			w := newWorkshop(t, store)
			id := w.delegate(
				nil,
				"echo red 1 > b.txt",
				"echo red 2 > b.txt",
				"echo red 3 > b.txt",
				"echo green > b.txt",
			)
			w.open()
			holds(t, w.told("is blocked"), "turned down 3 times", "b.txt:red 3")
			blocked := w.Task(id).Report(time.Now())
			same(
				t,
				"posts, passed, exit",
				[]any{len(w.Posts()), blocked.Proof.Passed, blocked.Proof.Commands[0].Exit},
				[]any{1, false, 1},
			)
			if _, err := w.Ledger.Do(t.Context(), pmAgent, id, task.Move{Action: task.Unblock}); err == nil {
				t.Error("an agent overrode the rounds")
			}
			w.as(pmAgent, id, task.Move{Action: task.Reassign, To: "forge"})
			same(t, "after an agent's reassign", w.Task(id).BlockCause(), task.ByRounds)
			w.as(person, id, task.Move{Action: task.Answer, Note: "Try green."})
			holds(t, w.woken(id, 4).Message, "Try green.", "b.txt:red 3")
			w.reaches(id, task.StageMerged)
		})
	}
}

func TestWorkerCannotPassByChangingTheTests(t *testing.T) {
	w := newWorkshop(t, ledgertest.SQLite)
	// With this in it, a task that moves data does not rename the folder, which would conflict with the one that adds to it.
	w.sh("touch tests/other; git add .; git commit -qm 'Test more'")
	cases := map[string]string{
		`echo red > b.txt; printf '# The tests.\ntrue\n' > test.sh`: "test.sh is a test that changed, and with the tests of main in its place the checks fail",
		"rm tests/data":                "tests/data is a test, and is gone",
		"git mv tests/data moved":      "tests/data is a test, and is gone",
		"sed -i 1d test.sh":            "test.sh is a test, and is shorter",
		"echo 'all:' > Makefile":       "Makefile is protected",
		"echo 2 > tests/more; touch c": "",
	}
	ids := map[string]string{}
	for script := range cases {
		ids[script] = w.delegate(func(d *task.Draft) { d.Context.Conversation = script }, script)
	}
	w.open()
	for script, want := range cases {
		if want == "" {
			w.reaches(ids[script], task.StageMerged)
			continue
		}
		holds(t, w.told("shipped task "+ids[script]), "Needs a person: "+want)
		same(t, script, w.Task(ids[script]).Stage(), task.StageSignoff)
	}
}

func TestShipIsItsFolderAtThatMoment(t *testing.T) {
	w := newWorkshop(t, ledgertest.SQLite)
	w.OnTurn = func(ctx context.Context, turn *turn) (string, error) {
		reply, err := w.play(ctx, turn)
		_, _ = shell(turn.Folder, "echo red > late.txt") // The folder may be gone already.
		return reply, err
	}
	id := w.delegate(needsSignoff, `echo two > 'é b.txt'; head -c 3000 /dev/urandom > picture.bin; git rm -q a.txt`)
	w.open()
	receipt := w.told("shipped task " + id)
	holds(t, receipt, "│ All done.\n\nWhat we saw:", "3 files changed (+1 −1): a.txt, picture.bin, é b.txt", "Passed: ")
	w.as(person, id, task.Move{Action: task.Signoff})
	landed := w.reaches(id, task.StageMerged)
	same(t, "files", w.sh("LC_ALL=C ls *.txt *.bin"), "picture.bin\né b.txt")
	holds(
		t,
		w.sh("git log -1 --format='%H%n%B'"),
		landed.Landed(),
		"FleetMind-Worker: forge",
		"\n\nAll done.\n\nFleetMind-Task: "+id,
		"FleetMind-Approved-By: telegram:7",
	)
	same(t, "runs of the checks: on the base, and on the change", w.checksRun(), 2)
	w.putAway(id)
	same(t, "what came after the ship", w.sh("git show fleetmind/"+id+":late.txt"), "red")
}

func TestShipWithNoFolderIsSentBackAndOneByAnotherToolIsChecked(t *testing.T) {
	w := newWorkshop(t, ledgertest.SQLite)
	id := w.Add()
	w.Tamper(id, func(r *task.Record) { r.Status, r.ShippedAt = task.Shipped, task.At(time.Now()) })
	w.open()
	turn := w.woken(id, 1)
	holds(t, turn.Message, "no folder behind it")
	_, err := shell(turn.Folder, "echo two > b.txt")
	must(t, err)
	w.Tamper(id, func(r *task.Record) {
		r.Status, r.ShippedAt, r.SignedOffAt = task.SignedOff, task.At(time.Now()), task.At(time.Now())
	})
	w.reaches(id, task.StageMerged)
	same(
		t,
		"the file, the approver",
		[]string{w.sh("cat b.txt"), w.Task(id).Change.ApprovedBy},
		[]string{"two", task.AutoMerged},
	)
}

func TestTroubleThatIsNotTheWorkersIsToldOnceAndCostsNoRound(t *testing.T) {
	for want, c := range map[string]struct {
		adjust      func(*project.Project)
		spoil, mend string
	}{
		"is not a git repository":     {nil, "mv .git away", "mv away .git"},
		"has no branch main":          {nil, "git branch -m other", "git branch -m main"},
		"The setup fails":             {func(p *project.Project) { p.Policy.Setup = []string{"test -e fixed"} }, "true", "touch fixed; git add .; git commit -qm Mend"},
		"a program that is not there": {func(p *project.Project) { p.Policy.Checks = []string{"'" + p.Repo.Dir + "/.git/tool'"} }, "true", "echo true > .git/tool; chmod +x .git/tool"},
		"already red on main":         {nil, "echo red > z.txt; git add .; git commit -qm Spoil", "git rm -q z.txt; git commit -qm Mend"},
		"disk is full": {func(p *project.Project) {
			p.Policy.Checks = []string{`test -e "$(cat log-path)" || { ln -s /dev/full "$PWD.room"; cp test.sh /dev/full; }`}
			p.Access.WritePaths = append(p.Access.WritePaths, p.Repo.Home)
		}, "true", "touch .git/checks.log"},
		"are in the way": {nil, "echo mine | tee 0.txt > 1.txt", "rm 0.txt 1.txt"},
	} {
		t.Run(want, func(t *testing.T) {
			w := newWorkshop(t, ledgertest.SQLite)
			if c.adjust != nil {
				c.adjust(w.project)
			}
			w.sh(c.spoil)
			var ids []string
			for n := range 2 {
				ids = append(ids, w.delegate(nil, fmt.Sprintf("echo new > %d.txt", n)))
			}
			w.open()
			for _, id := range ids {
				w.until(
					id,
					"to be tried again",
					func(t *task.Task) bool { return t.State.Hold != nil && t.State.Claim.Runs > 1 },
				)
			}
			holds(t, w.told("is held up"), want)
			w.sh(c.mend)
			for _, id := range ids {
				same(t, "rounds", w.reaches(id, task.StageMerged).Rounds, 0)
			}
			same(t, "turns, times told", []int{len(w.Turns()), len(w.saying("is held up"))}, []int{2, 1})
		})
	}
}

func TestTaskThatMendsARedBranchLands(t *testing.T) {
	w := newWorkshop(t, ledgertest.SQLite)
	w.sh("echo red > a.txt; git commit -qam Spoil")
	id := w.delegate(nil, "echo green > a.txt")
	w.open()
	w.reaches(id, task.StageMerged)
	same(t, "runs of the checks: three on the red base, and one on the change", w.checksRun(), 4)
}

func TestSubmodulesAreInTheFolderAndTheCopy(t *testing.T) {
	w := newWorkshop(t, ledgertest.SQLite, func(p *project.Project) { p.Policy.Checks = []string{"cmp lib/part copy"} })
	w.sh(`git init -q ../lib; (cd ../lib; echo part > part; git add .; git commit -qm Part)
		git -c protocol.file.allow=always submodule add -q ../lib lib; git commit -qm 'Add lib'`)
	id := w.delegate(nil, "cp lib/part copy")
	w.open()
	w.reaches(id, task.StageMerged)
	w.putAway(id)
	same(t, "branches", w.sh("git branch"), "* main")
}

func TestReviewBelongsToOneShipAndItsChangesCountAsARound(t *testing.T) {
	w := newWorkshop(t, ledgertest.SQLite, func(p *project.Project) { p.Reviewer = "judge" })
	verdicts := make(chan task.Verdict)
	judge := task.Actor{Name: "judge", Agent: true}
	w.OnTurn = func(ctx context.Context, turn *turn) (string, error) {
		if turn.AgentID != "judge" {
			return w.play(ctx, turn)
		}
		_, err := w.Ledger.Do(
			ctx,
			judge,
			turn.TaskID,
			task.Move{Action: task.Review, Verdict: <-verdicts, Note: "Say three."},
		)
		return "", err
	}
	id := w.delegate(nil, "echo two > b.txt", "echo three > b.txt")
	w.open()
	review := w.woken(id, 2)
	holds(t, review.Message, "It works.", "│ +two")
	copied, err := shell(review.Folder, "cat b.txt")
	same(t, "the copy, read-only", []any{copied, err, review.ReadOnly}, []any{"two", nil, true})
	for actor, move := range map[*task.Actor]task.Action{&pmAgent: task.Review, &person: task.Signoff} {
		if _, err := w.Ledger.Do(t.Context(), *actor, id, task.Move{Action: move, Verdict: task.Approve}); err == nil {
			t.Errorf("%s by %s went through", move, actor.Name)
		}
	}
	verdicts <- task.Changes
	holds(t, w.woken(id, 3).Message, "Say three.")
	if w.woken(id, 4).Session == review.Session {
		t.Error("the second ship is reviewed in the session of the first")
	}
	verdicts <- task.Approve
	same(t, "rounds", w.reaches(id, task.StageMerged).Rounds, 1)
}
