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
var legal = map[task.Action]struct {
	from []task.Status
	to   task.Status
}{
	task.Create:   {[]task.Status{""}, task.Delegated},
	task.Ack:      {[]task.Status{task.Delegated}, task.Accepted},
	task.Ship:     {[]task.Status{task.Accepted}, task.Shipped},
	task.Block:    {[]task.Status{task.Delegated, task.Accepted}, task.Blocked},
	task.Land:     {[]task.Status{task.SignedOff}, task.Merged},
	task.Unblock:  {[]task.Status{task.Blocked}, task.Accepted},
	task.Rework:   {[]task.Status{task.Shipped, task.SignedOff}, task.Accepted},
	task.Signoff:  {[]task.Status{task.Shipped}, task.SignedOff},
	task.Merge:    {[]task.Status{task.SignedOff}, task.Merged},
	task.Reassign: {task.OpenStatuses(), task.Delegated},
}

var model = porcupine.Model{
	Init: func() any { return state{} },
	Step: func(before, input, _ any) (bool, any) {
		was, r := before.(state), input.(record)
		if r.Kind == read {
			return r.State == was, was
		}
		rule := legal[r.Entry.Action]
		switch {
		case r.Entry.Action == task.Prove, r.Entry.Action == task.Stall:
			rule.from, rule.to = task.OpenStatuses(), was.Status
		case r.Entry.Action == task.Block && r.Entry.By == task.ServiceName: // Work that is turned down too often.
			rule.from = task.OpenStatuses()
		}
		want := state{rule.to, was.Worker, was.Moves + 1, r.Entry.Op}
		if r.Entry.Action == task.Create || r.Entry.Action == task.Reassign {
			want.Worker = r.Entry.Worker
		}
		return slices.Contains(rule.from, was.Status) && r.State == want, want
	},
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
		if _, happened := final.Did(op); happened || move.Return != math.MaxInt64 {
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
