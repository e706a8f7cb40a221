package engine_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/core/text"
	"github.com/clawcrew/clawcrew/fleetmind/internal/ledger"
	"github.com/clawcrew/clawcrew/fleetmind/internal/project"
	"github.com/clawcrew/clawcrew/fleetmind/testbed/ledgertest"
)

// inFormat2 stores a task with no state, and with some attributes as that format had them.
func (w *workshop) inFormat2(id, attributes string, args ...any) {
	old := w.Task(id)
	next := *old
	next.State = task.State{}
	next.Format = 2
	must(w.t, json.Unmarshal(fmt.Appendf(nil, attributes, args...), &next))
	must(w.t, next.Load())
	must(w.t, w.Store.Write(w.t.Context(), ledger.Write{Tasks: []ledger.Change[task.Task]{{Old: old, New: &next}}}))
}

// inWorktree adds a task as release 0.1.0 left it: in a worktree where a script has run. In any stage
// but working, that is committed and has passed. A landing has its intent.
func (w *workshop) inWorktree(script string, stage task.Stage) string {
	id := w.Do(w.delegate(needsSignoff), task.Ack)
	gateway, err := w.dir.GatewayID()
	must(w.t, err)
	folder := task.Folder{Gateway: gateway, Path: w.project.Repo.Folder(id)}
	w.sh("git update-ref refs/heads/fleetmind/" + id + " main; git worktree add -q " + folder.Path + " fleetmind/" + id)
	w.in(id, "git -c protocol.file.allow=always submodule -q update --init; "+script)
	w.inFormat2(id, `{"clawcrew_folder": %s}`, text.JSON(folder, ""))
	if stage == task.StageWorking {
		w.as(person, id, task.Move{Action: task.Answer, Note: "Carry on."})
		return id
	}
	w.in(id, "git add .; git commit -qm 'Work on task "+id+": It works.'")
	commit := w.in(id, "git rev-parse HEAD")
	tree := w.in(id, "git rev-parse HEAD^{tree}")
	base := w.sh("git rev-parse main")
	var reviewer, landing string
	switch stage {
	case task.StageReview:
		reviewer = "judge"
	case task.StageLanding:
		intended := w.sh("git commit-tree -p main -m 'FleetMind-Task: " + id + "' " + tree)
		landing = fmt.Sprintf(`"approvedBy": "someone", "landing": %q,`, intended)
	}
	const shipped = `{"status": "shipped", "shipped_at": %[1]q, "clawcrew_shipment": {
		"at": %[1]q, "commit": %[2]q, "reviewer": %[5]q, %[6]s
		"proof": {"commit": %[2]q, "tree": %[3]q, "base": %[4]q, "branch": "main", "passed": true}}}`
	w.inFormat2(id, shipped, task.At(time.Now()), commit, tree, base, reviewer, landing)
	return id
}

func TestTaskInAWorktreeCarriesOnWithAllItsFiles(t *testing.T) {
	w := newWorkshop(t, ledgertest.SQLite, func(p *project.Project) { p.Policy.Tests = nil })
	withSubmodule(w)
	w.sh("echo key > secret; touch kept; git add .; git commit -qm Oops")
	const everyKindOfFile = `touch committed; git add .; git commit -qm Some
		touch staged tests/built; git add -f staged tests/built; touch untracked built`
	working := w.inWorktree(everyKindOfFile, task.StageWorking)
	waiting := w.inWorktree("echo two > b.txt", task.StageSignoff)
	dropped := w.inWorktree("echo half > c.txt", task.StageWorking)
	conflicted := w.inWorktree("echo worker > a.txt; git commit -qam Mine", task.StageWorking)
	w.sh("git rm -q secret; git commit -q --amend -m Clean; echo owner > a.txt; git commit -qam Owner")
	w.in(conflicted, "git rm -q secret; git commit -qm Gone; ! git merge main")
	w.as(person, dropped, task.Move{Action: task.Abandon})
	w.next(working) <- "test -e built -a -d .git; git status; git config core.hooksPath none"
	w.next(conflicted) <- "grep -q '^<<<<<<<' a.txt; git reset -q --hard; echo both > a.txt"
	w.open()
	landings := map[string]string{
		working:    "committed staged tests/built untracked",
		waiting:    "b.txt",
		conflicted: "a.txt",
	}
	for id, want := range landings {
		w.signOff(id)
		same(t, "what landed", w.landedFiles(id), strings.Fields(want))
		w.putAway(id)
	}
	w.putAway(dropped)
	same(t, "the person's hooks, and the secret", w.sh("git config core.hooksPath || find . -name secret"), "")
	same(t, "their worktrees", w.sh("git worktree list | wc -l"), "1")
	same(t, "their branches", w.sh("git branch --format='%(refname:short)'"), "fleetmind/"+dropped+"\nmain")
	same(t, "the dropped work", w.sh("git diff --name-only main...fleetmind/"+dropped), "c.txt")
}

func TestShipFromAWorktreeIsReviewedAndAnIntendedLandingIsMadeOnce(t *testing.T) {
	w := newWorkshop(t, ledgertest.SQLite)
	reviewed := w.inWorktree("echo two > b.txt", task.StageReview)
	landing := w.inWorktree("echo three > c.txt", task.StageLanding)
	w.open()
	same(t, "what landed", w.landedFiles(landing), []string{"c.txt"})
	review := w.woken(reviewed, 1)
	holds(t, review.Message, "+two")
	same(t, "the copy, the commits", w.sh("cat "+review.Folder+"/b.txt; git rev-list --count main"), "two\n2")
}
