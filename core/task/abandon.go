package task

import "time"

var abandonCommand = Command{
	Action:     Abandon,
	Help:       "Give up an open task. This is final.",
	ToolHelp:   "Give up an open task, which is final.",
	Label:      "Abandon",
	Past:       "abandoned",
	Final:      true,
	Note:       optionalReason,
	permission: steers,
	do:         Task.move,
}

func recordAbandon(t *Task, _ *Move, _ string, at Stamp) { t.AbandonedAt = at }

// GiveUp has the service abandon a task that has lost its purpose.
func GiveUp(why string) Event {
	return event(func(t Task, op string, now time.Time) (Task, error) {
		return t.move(&Move{Action: Abandon, Note: why, by: ServiceName}, op, now)
	}).If((*Task).takesMoves)
}
