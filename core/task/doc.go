// Package task is the state machine of a delegated task. It is pure: it reads no clock and does no I/O.
//
// A [Task] changes only through [Next], which applies an [Event] and checks the result. An event is a move that
// someone asks for ([Actor.Request]), the [Outcome] of one of the service's steps ([Run.Record]), or a fact that the
// service has found, such as [RecordProof]. In a repository, a task goes through these stages:
//
//	waiting ─▶ queued ─▶ working ─▶ checking ─▶ in review ─▶ needs sign-off ─▶ landing ─▶ merged
//	                      ▲   │         │           │              │              │
//	              blocked ┴───┘         └───────────┴──────────────┴──────────────┴─▶ sent back to working
//
// Read the machine in this order:
//
//	state.go       the stages, and what belongs to each
//	event.go       Next
//	transition.go  the table of moves from one status to another
//	request.go     the checks on a move that someone asks for; actor.go says who may ask
//	command.go     the list of commands; one with rules of its own has a file, such as unblock.go
//	step.go        what the service does next; run.go leases that step, and outcome.go records how it went
//	gate.go        the way from a ship to an approval; rework.go is the way back, and landing.go the end
//
// What is stored is in task.go, record.go and change.go, and load.go reads it. How a task is put in words is in
// view.go, standing.go, describe.go and report.go.
package task
