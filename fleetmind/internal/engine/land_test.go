package engine_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"
	"time"

	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/fleetmind/internal/engine"
	"github.com/clawcrew/clawcrew/fleetmind/internal/ledger"
	"github.com/clawcrew/clawcrew/fleetmind/testbed/ledgertest"
)

func TestBranchThatHasMovedIsCheckedAgainBeforeALanding(t *testing.T) {
	// Each of the two passes alone, and together they fail.
	w := newWorkshop(t, ledgertest.SQLite, checking("test ! -e left -o ! -e right"))
	left := w.delegate(needsSignoff, "touch left")
	right := w.delegate(needsSignoff, "touch right", "test -e left; mv right other")
	w.open()
	w.reaches(left, task.StageSignoff)
	old := w.reaches(right, task.StageSignoff).ShipID()
	w.as(person, left, task.Move{Action: task.Signoff})
	w.reaches(left, task.StageMerged)
	w.as(person, right, task.Move{Action: task.Merge})
	w.woken(right, 2)
	w.reaches(right, task.StageSignoff) // The new ship has no sign-off.
	_, err := w.Ledger.Do(t.Context(), person, right, task.Move{Action: task.Signoff, ShipID: old})
	if !errors.Is(err, task.WorkChanged) {
		t.Errorf("an old button gave %v", err)
	}
	w.as(person, right, task.Move{Action: task.Signoff})
	w.reaches(right, task.StageMerged)
	same(t, "the branch", w.sh("git log --format= --name-only main~2..main"), "other\nleft")
}

func TestConflictIsLeftInTheFolderAndItsMarkersCannotLand(t *testing.T) {
	w := newWorkshop(t, ledgertest.SQLite)
	id := w.delegate(nil)
	w.open()
	w.woken(id, 1)
	w.sh("echo owner > a.txt; git commit -qam Mine")
	w.next(id) <- "echo worker > a.txt"
	holds(t, w.woken(id, 2).Message, "conflicts with main", "Resolve the conflicts", "a.txt")
	w.next(id) <- "grep -q '^<<<<<<<' a.txt"
	holds(t, w.woken(id, 3).Message, "a.txt has the markers of a conflict")
	w.next(id) <- "echo both > a.txt"
	w.reaches(id, task.StageMerged)
	same(t, "the file, the commits", w.sh("cat a.txt; git rev-list --count main"), "both\n3")
}

func TestWaitingTaskStartsFromTheWorkThatHasLanded(t *testing.T) {
	w := newWorkshop(t, ledgertest.SQLite)
	w.sh("git checkout -q --detach") // The branch need not be checked out.
	first := w.delegate(needsSignoff, "echo two > b.txt")
	second := w.delegate(func(d *task.Draft) { d.After = []string{first} }, "cp b.txt c.txt")
	w.open()
	w.reaches(first, task.StageSignoff)
	w.as(person, first, task.Move{Action: task.Signoff})
	w.reaches(second, task.StageMerged)
	same(t, "the file", w.sh("git show main:c.txt"), "two")
}

func TestReassignKeepsTheFolderAndAbandonKeepsTheWork(t *testing.T) {
	w := newWorkshop(t, ledgertest.SQLite)
	id := w.delegate(nil)
	w.open(withPixel)
	folder := w.woken(id, 1).Folder
	_, err := shell(folder, "echo half > b.txt; touch built")
	must(t, err)
	w.as(person, id, task.Move{Action: task.Reassign, To: "pixel"})
	_, err = shell(w.woken(id, 2).Folder, "test -e b.txt -a -e built")
	must(t, err)
	w.as(person, id, task.Move{Action: task.Abandon})
	w.putAway(id)
	same(t, "the work", w.sh("git show fleetmind/"+id+":b.txt"), "half")
}

func TestStatusThatAnotherToolSetsLandsNothing(t *testing.T) {
	w := newWorkshop(t, ledgertest.SQLite)
	id := w.delegate(needsSignoff, "echo two > b.txt")
	after := w.delegate(func(d *task.Draft) { d.After = []string{id} })
	w.open()
	w.until(id, "to rest", func(t *task.Task) bool { return t.Stage() == task.StageSignoff && w.Running() == 0 })
	w.Tamper(id, func(r *task.Record) {
		r.Status = task.SignedOff
		r.SignedOffAt = task.At(time.Now())
	})
	same(t, "stage", w.Task(id).Stage(), task.StageSignoff)
	w.Tamper(id, func(r *task.Record) { r.Status = task.Merged })
	holds(t, w.told("did not land"), "fleetmind/"+id)
	holds(t, w.told("Task "+after+" is held up"), "which is not landed")
	same(t, "commits", w.sh("git rev-list --count main"), "1")
}

// dying is the store of a process that dies at a write: before it takes effect, or after.
type dying struct {
	ledger.Store
	at    func(*task.Task) bool
	after bool
	dead  atomic.Bool
}

func (s *dying) Write(ctx context.Context, w ledger.Write) error {
	if s.dead.Load() {
		return errDown
	}
	if len(w.Tasks) == 0 || !s.at(w.Tasks[0].New) {
		return s.Store.Write(ctx, w)
	}
	if s.after {
		_ = s.Store.Write(ctx, w) // Its answer is lost.
	}
	s.dead.Store(true)
	return errDown
}

func (s *dying) Task(ctx context.Context, id string) (task.Task, error) {
	if s.dead.Load() {
		return task.Task{}, errDown
	}
	return s.Store.Task(ctx, id)
}

func TestCrashAtAnyPointOfALandingLandsItOnce(t *testing.T) {
	intends := func(t *task.Task) bool { return t.Intent() != nil }
	lands := func(t *task.Task) bool { return t.Landed() != "" }
	for name, store := range map[string]*dying{
		"before the intent":          {at: intends},
		"after the intent":           {at: intends, after: true},
		"after the branch has moved": {at: lands},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorkshop(t, ledgertest.SQLite)
			id := w.delegate(nil, "echo two > b.txt")
			store.Store = w.Store
			w.store = &flaky{Store: store}
			first := w.engine()
			ledgertest.Until(t, "the crash", store.dead.Load)
			first.stop()
			_, err := task.Next(*w.Task(id), person.Request(task.Move{Action: task.Abandon}), "op", time.Now())
			same(t, "whether an abandon is refused", err != nil, name != "before the intent")
			w.sh("echo later > c.txt; git add c.txt; git commit -qm Later")
			w.store = &flaky{Store: w.Store}
			w.engine()
			landed := w.reaches(id, task.StageMerged).Landed()
			same(t, "the task's commits", w.sh("git log --format=%H --grep "+id), landed)
		})
	}
}

func TestRemoteThatRefusesThePushIsNamedWithTheTasksBranch(t *testing.T) {
	w := newWorkshop(t, ledgertest.SQLite)
	origin := w.withRemote()
	hook := filepath.Join(origin, "hooks", "update")
	must(t, os.MkdirAll(filepath.Dir(hook), 0o700))
	must(t, os.WriteFile(hook, []byte("#!/bin/sh\ntest $1 != refs/heads/main\n"), 0o700))
	id := w.delegate(nil, "echo two > b.txt")
	w.open()
	holds(t, w.told("refused the push"), "fleetmind/"+id)
	same(t, "on the remote", w.sh("git -C '"+origin+"' show fleetmind/"+id+":b.txt"), "two")
	w.sh("rm '" + hook + "'")
	landed := w.reaches(id, task.StageMerged).Landed()
	same(t, "the remote's branch", w.sh("git -C '"+origin+"' rev-parse main"), landed)
	same(t, "the person's branch", w.sh("git rev-parse main"), landed)
}

func TestTwoGatewaysShareARemoteAndHandATaskOver(t *testing.T) {
	here := newWorkshop(t, ledgertest.Dynamo)
	origin := here.withRemote()
	there := openWorkshop(t, here.Fixture)
	there.project.Repo.Remote = "origin"
	there.sh("rm -rf ./* .git .gitignore; git clone -q '" + origin + "' .")
	id := here.delegate(nil)
	here.engine()
	there.engine(func(e *engine.Engine) { e.Agents = map[string]string{"pixel": "pixel-agent"} })
	_, err := shell(here.woken(id, 1).Folder, "echo half > b.txt")
	must(t, err)
	there.next(id) <- "echo whole >> b.txt"
	other := here.delegate(nil, "echo other > c.txt")
	here.as(person, id, task.Move{Action: task.Reassign, To: "pixel"})
	here.reaches(id, task.StageMerged)
	here.reaches(other, task.StageMerged)
	same(t, "the branch", here.sh("git -C '"+origin+"' show main:b.txt main:c.txt"), "half\nwhole\nother")
}

func TestIntentToLandHoldsOnlyForTheRulesThatMadeIt(t *testing.T) {
	w := newWorkshop(t, ledgertest.SQLite)
	id := w.delegate(nil, "echo two > b.txt")
	store := &dying{Store: w.Store, at: func(t *task.Task) bool { return t.Intent() != nil }, after: true}
	w.store = &flaky{Store: store}
	first := w.engine()
	ledgertest.Until(t, "the crash", store.dead.Load)
	first.stop()

	w.project.Reviewer = "judge"
	w.store = &flaky{Store: w.Store}
	w.engine()
	w.reaches(id, task.StageReview)
	same(t, "commits", w.sh("git rev-list --count main"), "1")
}
