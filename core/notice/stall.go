package notice

import (
	"fmt"
	"time"
)

// Moment words a time for a chat, in the zone that it is in.
func Moment(at time.Time) string { return at.Format("15:04 MST on Mon 2 Jan") }

// AtLimit says that an agent's model takes no calls until some time.
func AtLimit(agentID string, until time.Time) string {
	const format = "The model of %s is at its limit until %s. Its tasks lose nothing, and go on by themselves then."
	return fmt.Sprintf(format, agentID, Moment(until))
}

// NoSignOfLife says that an agent's run has done nothing for some time.
func NoSignOfLife(agentID, taskID string, quiet time.Duration) string {
	const format = "The run of %s has given no sign of life for %.0f minutes. It may be waiting for a command, for the " +
		"model or for its turn on the gateway, and it goes on if that ends. " +
		"To start it again: /fleetmind pause, and then /fleetmind resume. To drop it: /fleetmind abandon %s"
	return fmt.Sprintf(format, agentID, quiet.Minutes(), taskID)
}

// DiskFull says that the disk with the gateway's state has no room.
func DiskFull(folder string) string {
	const format = "The gateway's disk is full, so no task can start, ship or land. Make room on the disk that has %s. " +
		"Work then goes on by itself. To stop the runs meanwhile: /fleetmind pause"
	return fmt.Sprintf(format, folder)
}

// DiskWasFull says that the disk with the gateway's state has room again.
func DiskWasFull(since time.Time) string {
	return "The gateway's disk was full from " + Moment(since) + ", which held up its tasks. It has room again."
}
