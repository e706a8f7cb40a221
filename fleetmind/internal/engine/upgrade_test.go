package engine_test

import (
	"strings"
	"testing"
	"time"

	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/fleetmind/internal/checks"
	"github.com/clawcrew/clawcrew/fleetmind/testbed/ledgertest"
)

// inWorktree adds a task as release 0.1.0 left it: in a worktree where a script has run. With shipped,
// that is committed and has passed, and otherwise its worker is to be woken.
func (w *workshop) inWorktree(script string, shipped bool, reviewer string) string {
	id := w.Do(w.delegate(needsSignoff), task.Ack)
	gateway, err := w.dir.GatewayID()
	must(w.t, err)
	folder := task.Folder{Gateway: gateway, Path: w.project.Folder(id)}
	w.sh("git update-ref refs/heads/fleetmind/" + id + " main; git worktree add -q " + folder.Path + " fleetmind/" + id)
	w.in(id, "git -c protocol.file.allow=always submodule -q update --init; "+script)
	update := func(change func(t task.Task) (task.Task, error)) {
		_, err := w.Update(w.t.Context(), id, change)
		must(w.t, err)
	}
	update(func(t task.Task) (task.Task, error) { return t.Housed(folder), nil })
	if !shipped {
		w.as(person, id, task.Move{Action: task.Answer, Note: "Carry on."})
		return id
	}
	ids := strings.Fields(w.in(id, "git add .; git commit -qm 'Work on task "+id+": It works.'; git rev-parse HEAD HEAD^{tree} main"))
	update(func(t task.Task) (task.Task, error) {
		return t.Apply(task.Move{Action: task.Ship, Worker: "forge", Change: task.Change{Commit: ids[0]}}, "ship", time.Now())
	})
	update(func(t task.Task) (task.Task, error) {
		return t.Proved(task.Proof{Commit: ids[0], Tree: ids[1], Base: ids[2], Branch: "main", Passed: true}, task.Terms{Reviewer: reviewer}, "prove", time.Now())
	})
	return id
}

func TestTaskInAWorktreeCarriesOnWithAllItsFiles(t *testing.T) {
	w := newWorkshop(t, ledgertest.SQLite, func(p *checks.Project) { p.Tests = nil })
	withSubmodule(w)
	w.sh("echo key > secret; touch kept; git add .; git commit -qm Oops")
	working := w.inWorktree(`touch committed; git add .; git commit -qm Some; touch staged tests/built; git add -f staged tests/built; touch untracked built`, false, "")
	waiting := w.inWorktree("echo two > b.txt", true, "")
	dropped := w.inWorktree("echo half > c.txt", false, "")
	conflicted := w.inWorktree("echo worker > a.txt; git commit -qam Mine", false, "")
	w.sh("git rm -q secret; git commit -q --amend -m Clean; echo owner > a.txt; git commit -qam Owner")
	w.in(conflicted, "git rm -q secret; git commit -qm Gone; ! git merge main")
	w.as(person, dropped, task.Move{Action: task.Abandon})
	w.next(working) <- "test -e built -a -d .git; git status; git config core.hooksPath none"
	w.next(conflicted) <- "grep -q '^<<<<<<<' a.txt; git reset -q --hard; echo both > a.txt"
	w.open()
	for id, want := range map[string]string{working: "committed staged tests/built untracked", waiting: "b.txt", conflicted: "a.txt"} {
		w.signOff(id)
		same(t, "what landed", w.landedFiles(id), strings.Fields(want))
		w.putAway(id)
	}
	w.putAway(dropped)
	same(t, "the person's repository", w.sh(`! git config core.hooksPath; test ! -e secret; git worktree list | wc -l; git branch --format='%(refname:short)'
		git diff --name-only main...fleetmind/`+dropped), "1\nfleetmind/"+dropped+"\nmain\nc.txt")
}

func TestShipFromAWorktreeIsReviewedAndAnIntendedLandingIsMadeOnce(t *testing.T) {
	w := newWorkshop(t, ledgertest.SQLite)
	reviewed, landing := w.inWorktree("echo two > b.txt", true, "judge"), w.inWorktree("echo three > c.txt", true, "")
	w.signOff(landing)
	intended := w.sh("git commit-tree -p main -m 'FleetMind-Task: " + landing + "' fleetmind/" + landing + "^{tree}")
	_, err := w.Update(t.Context(), landing, func(t task.Task) (task.Task, error) { return t.Intending(intended), nil })
	must(t, err)
	w.open()
	same(t, "what landed", w.landedFiles(landing), []string{"c.txt"})
	review := w.woken(reviewed, 1)
	holds(t, review.Message, "+two")
	same(t, "the copy, the commits", w.sh("cat "+review.Folder+"/b.txt; git rev-list --count main"), "two\n2")
}
