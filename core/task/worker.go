package task

import "time"

// These are the moves of a task's own worker.

var byWorker = permission{anywhere: []Role{AsWorker, AsOperator, AsShell}}

var ackCommand = Command{
	Action:     Ack,
	Help:       "Accept a delegated task, as its worker.",
	ToolHelp:   "Accept a task that is delegated to you, before you start on it.",
	Worker:     OwnWorker,
	permission: byWorker,
	do:         Task.ack,
}

func (t Task) ack(m *Move, op string, now time.Time) (Task, error) {
	claim := t.State.Claim
	ackedByService := t.Status == Accepted && claim != nil && claim.Runs > 0
	if ackedByService && m.Worker == t.Worker {
		return t, nil
	}
	return t.move(m, op, now)
}

func recordAck(t *Task, _ *Move, _ string, at Stamp) { t.AcceptedAt = at }

var shipCommand = Command{
	Action:   Ship,
	Help:     "Ship an accepted task, as its worker.",
	ToolHelp: "Report that your accepted task meets its definition of done. This ends your turn.",
	Note: Note{
		Name: "summary",
		Help: "What you did, and where to find it. Describe the whole change, also when you ship again: " +
			"in a repository this becomes its commit message.",
	},
	Title:      true,
	Worker:     OwnWorker,
	permission: byWorker,
	do:         Task.move,
}

func recordShip(t *Task, m *Move, op string, at Stamp) {
	t.ShippedAt = at
	t.Rejected = nil
	t.entitle(m.Title)
	t.summarize(m.Note)
	t.remember(m.Refused)
	t.Wanted = nil
	if t.InRepo {
		t.Change = &Change{At: at, Op: op, Content: m.Content}
	}
}

var blockCommand = Command{
	Action:     Block,
	Help:       "Say that a task cannot go on, as its worker.",
	ToolHelp:   "Report that you cannot go on with your task, or ask a question. This ends your turn.",
	Note:       Note{Name: "reason", Help: "What stops you, and what would help."},
	Worker:     OwnWorker,
	permission: byWorker,
	do:         Task.move,
}

func recordBlock(t *Task, m *Move, _ string, at Stamp) {
	t.BlockedAt = at
	t.BlockedReason = m.Note
	t.want(m.Refused)
}
