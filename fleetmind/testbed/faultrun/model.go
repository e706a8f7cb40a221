package faultrun

import (
	"math"
	"slices"

	"github.com/anishathalye/porcupine"

	"github.com/clawcrew/clawcrew/core/task"
)

// state is a task as the model knows it. The zero state is no task.
type state struct {
	Status task.Status
	Worker string
	Moves  int
	// Last is the operation that made it so.
	Last string
}

func stateOf(t *task.Task) state {
	s := state{Status: t.Status, Worker: t.Worker, Moves: len(t.History)}
	if s.Moves > 0 {
		s.Last = t.History[s.Moves-1].Op
	}
	return s
}

// legal is the lifecycle as the manual gives it, kept apart from the ledger's
// own table so that the one checks the other.
var legal = map[task.Action]transition{
	task.Create:   {from: []task.Status{""}, to: task.Delegated},
	task.Ack:      {from: []task.Status{task.Delegated}, to: task.Accepted},
	task.Ship:     {from: []task.Status{task.Accepted}, to: task.Shipped},
	task.Block:    {from: []task.Status{task.Delegated, task.Accepted}, to: task.Blocked},
	task.Land:     {from: []task.Status{task.SignedOff}, to: task.Merged},
	task.Unblock:  {from: []task.Status{task.Blocked}, to: task.Accepted},
	task.Rework:   {from: []task.Status{task.Shipped, task.SignedOff}, to: task.Accepted},
	task.Signoff:  {from: []task.Status{task.Shipped}, to: task.SignedOff},
	task.Merge:    {from: []task.Status{task.SignedOff}, to: task.Merged},
	task.Reassign: {from: task.OpenStatuses(), to: task.Delegated},
}

var model = porcupine.Model{
	Init: func() any { return state{} },
	Step: func(before, input, _ any) (bool, any) { return step(before.(state), input.(record)) },
}

// step reports whether a read or a move can follow a state, and returns the state after it.
func step(before state, r record) (possible bool, after state) {
	if r.Kind == read {
		return r.State == before, before
	}
	action := r.Entry.Action
	rule := legal[action]
	switch {
	case action == task.Prove, action == task.Stall:
		rule = transition{from: task.OpenStatuses(), to: before.Status}
	case action == task.Block && r.Entry.By == task.ServiceName: // Work that is turned down too often.
		rule.from = task.OpenStatuses()
	}
	after = state{Status: rule.to, Worker: before.Worker, Moves: before.Moves + 1, Last: r.Entry.Op}
	if action == task.Create || action == task.Reassign {
		after.Worker = r.Entry.Worker
	}
	return slices.Contains(rule.from, before.Status) && r.State == after, after
}

// linearizable checks one task's reads and moves. A move counts if the store
// said that it was written, or if it shows in the final history. One whose end
// nobody saw may have happened at any time since it began.
func linearizable(records []record, final *task.Task) bool {
	var history []porcupine.Operation
	moves := map[string]*porcupine.Operation{}
	for _, r := range records {
		switch r.Kind {
		case read:
			history = append(history, porcupine.Operation{Input: r, Call: r.From, Return: r.At})
		case attempted: // An operation is tried again only once its last try is known to have failed.
			moves[r.Entry.Op] = &porcupine.Operation{Input: r, Call: r.At, Return: math.MaxInt64}
		case written:
			moves[r.What].Return = r.At
		}
	}
	for op, move := range moves {
		_, inHistory := final.Did(op)
		acknowledged := move.Return != math.MaxInt64
		if inHistory || acknowledged {
			history = append(history, *move)
		}
	}
	last := porcupine.Operation{
		Input:  record{Kind: read, State: stateOf(final)},
		Call:   math.MaxInt64,
		Return: math.MaxInt64,
	}
	return porcupine.CheckOperations(model, append(history, last))
}

// transition says from which statuses a move may be made, and which status it gives.
type transition struct {
	from []task.Status
	to   task.Status
}
