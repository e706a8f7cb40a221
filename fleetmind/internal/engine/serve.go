package engine

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/clawcrew/clawcrew/core/session"
	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/fleetmind/internal/engine/dispatch"
	"github.com/clawcrew/clawcrew/fleetmind/internal/engine/pulls"
	"github.com/clawcrew/clawcrew/fleetmind/internal/ledger"
	"github.com/clawcrew/clawcrew/fleetmind/internal/ledger/inbox"
)

// Serve serves until ctx ends.
func (e *Engine) Serve(ctx context.Context) error {
	if err := e.setUpDispatcher(); err != nil {
		return err
	}
	if e.servesRepositories() {
		e.clearLeftovers()
	}
	if err := e.findSurvivors(ctx); err != nil {
		return fmt.Errorf("ask the host for the turns that it still has: %w", err)
	}

	var background sync.WaitGroup
	start := func(name string, serve func(context.Context)) {
		background.Go(func() { inbox.Supervise(ctx, e.log, name, serve) })
	}
	e.queues = map[string]*queue{}
	for name, p := range e.Projects {
		if p.Policy.Width() > 1 {
			q := &queue{}
			e.queues[name] = q
			start("the queue of "+name, func(ctx context.Context) { e.serveQueue(ctx, p, q) })
		}
	}
	for name, watcher := range e.watchers() {
		start("the forge's poll for "+name, watcher.Serve)
	}
	start("the chores", e.doChores)
	start("saving the day's spending", e.saveSpending)
	start("watching the disk", e.watchDisk)
	start("packing the stores", e.compactStores)

	e.Dispatcher.Serve(ctx)
	background.Wait()
	for _, p := range e.Projects {
		p.Judge().Activity.Wait()
	}
	return e.runner.Meter.Save(time.Now())
}

// setUpDispatcher gives the dispatcher a handler for each step that this gateway does.
func (e *Engine) setUpDispatcher() error {
	e.Serves = e.serves
	e.Saw = e.noticeRival
	e.Trouble = e.trouble
	e.Queued = e.noticeQueued
	e.Statuses = []task.Status{task.Blocked}
	e.Handlers = map[task.Step]dispatch.Handler{
		task.StepRelease: {Lane: e.releaseLane, Do: e.release, Unleased: true},
	}
	if len(e.Agents) == 0 {
		return nil
	}
	gateway, err := e.dir.GatewayID()
	if err != nil {
		return err
	}
	e.Run.Gateway = gateway
	e.Statuses = append(e.Statuses, task.Delegated, task.Accepted)
	if e.servesRepositories() {
		e.Statuses = append(e.Statuses, task.Shipped, task.SignedOff)
	}
	e.Handlers[task.StepWork] = dispatch.Handler{Lane: e.workLane, Do: e.usingFolder(e.work), LastActive: e.lastActive}
	e.Handlers[task.StepCheck] = dispatch.Handler{Lane: e.checkLane, Do: e.inProject(e.mindingPorts(e.check))}
	e.Handlers[task.StepLand] = dispatch.Handler{Lane: e.landLane, Do: e.inProject(e.mindingPorts(e.land))}
	for _, gate := range e.Gates {
		e.Handlers[gate.Name] = e.gateHandler(gate)
	}
	return nil
}

func (e *Engine) newWatchers() map[string]*pulls.Watcher {
	ended := func() {
		e.recent.forget()
		e.Sweep()
	}
	all := map[string]*pulls.Watcher{}
	for name, p := range e.Projects {
		if p.Pulls == nil {
			continue
		}
		all[name] = &pulls.Watcher{Project: p, Ledger: e.ledger, Runner: e.runner, Chat: e.chat, PM: e.PM, Ended: ended}
	}
	return all
}

// findSurvivors sorts the turns that outlived the last process: the dispatcher
// joins those that their tasks still want, and the rest are stopped.
func (e *Engine) findSurvivors(ctx context.Context) error {
	held, err := e.runner.Host.Held(ctx)
	if err != nil {
		return err
	}
	wanted := map[string]bool{}
	atWork := map[string]bool{}
	for _, turn := range held {
		t, err := e.ledger.Get(ctx, turn.TaskID) // The turn of an issue has no task.
		cannotTell := err != nil && !ledger.Final(err)
		if cannotTell || e.wantsTurn(&t, turn.Key) {
			wanted[turn.Key] = true
			atWork[turn.TaskID] = true
			continue
		}
		last := e.runner.Stop(ctx, turn.Key, t.Dismissed(t.Worker))
		e.runner.Meter.Count(t.Project, last.Reading, time.Now())
		if !session.IsPMTurn(turn.Key) {
			e.record(ctx, turn.TaskID, task.RecordSpend(last.Reading))
		}
		e.runner.Release(ctx, turn.Key)
	}
	e.closeCellsBut(atWork)
	e.Survived = func(t *task.Task) bool { return wanted[turnKey(t)] }
	return nil
}

// wantsTurn reports whether a turn is that of a task's present run.
func (e *Engine) wantsTurn(t *task.Task, key string) bool {
	claim := t.State.Claim
	return claim != nil && claim.Running() && turnKey(t) == key && e.serves(t.Worker)
}
