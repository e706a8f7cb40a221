// Package session builds and reads the keys by which the host knows our sessions
// and our turns. On the gateway's side, keys.js reads the same keys.
package session

import (
	"fmt"
	"regexp"
	"strings"
)

// SlackThread returns the key of an agent's session in a Slack thread, as the host spells it.
func SlackThread(agentID, channel, thread string) string {
	return "agent:" + agentID + ":slack:channel:" + strings.ToLower(channel) + ":thread:" + thread
}

// Work returns the key of the session that a task has to itself.
func Work(agentID, taskID string) string { return "agent:" + agentID + ":fleetmind:" + taskID }

// Renewed returns the key of the nth session that has replaced a task's own.
func Renewed(agentID, taskID string, n int) string {
	return fmt.Sprintf("%s:%d", Work(agentID, taskID), n)
}

// Review returns the key of the session in which one ship of a task is reviewed.
func Review(agentID, taskID, shipID string) string {
	return Work(agentID, taskID) + ":review:" + shipID
}

// Issue returns the key of the session in which an issue is planned, and in which nothing else may happen.
func Issue(agentID, planID string) string { return "agent:" + agentID + ":fleetmind-issue:" + planID }

// Wake returns the key of the session in which the PM is woken once, for news of a task. No person's message ever
// arrives there, so the host cannot mix one into the wake. The id tells one wake from another.
func Wake(agentID, taskID, id string) string {
	return "agent:" + agentID + ":fleetmind-wake:" + taskID + ":" + id
}

// Key is what a session's key tells.
type Key struct {
	AgentID string
	// TaskID is set for a session that a task has to itself, and ShipID too if that is for a review.
	TaskID, ShipID string
	// IssuePlan is set for the session of an issue.
	IssuePlan string
	// WokenFor is set for the session of a wake of the PM. It is the id of a task that the wake is about.
	WokenFor string
}

// keyPattern has a group for each field of Key, in order.
var keyPattern = regexp.MustCompile(
	`^agent:([^:]+):(?:fleetmind:([0-9a-f]{8})(?::review:(.*)|:|$)|fleetmind-issue:([^:]*)|fleetmind-wake:([^:]*))?`,
)

// Parse reads a session's key. One that is not an agent's gives the zero Key.
func Parse(key string) Key {
	parts := keyPattern.FindStringSubmatch(key)
	if parts == nil {
		return Key{}
	}
	return Key{AgentID: parts[1], TaskID: parts[2], ShipID: parts[3], IssuePlan: parts[4], WokenFor: parts[5]}
}

// IsChild reports whether another session has spawned the one with this key.
func IsChild(key string) bool { return strings.Contains(key, ":subagent:") }

// The host stores a turn's key with its prompt. So after a crash, these prefixes tell our turns from a person's.
const (
	taskTurnPrefix = "fleetmind:"
	pmTurnPrefix   = "fleetmind-pm:"
)

// TaskTurn returns the key of the nth run under a claim on a task.
func TaskTurn(taskID, claimID string, n int) string {
	return fmt.Sprintf("%s%s:%s:%d", taskTurnPrefix, taskID, claimID, n)
}

// PMTurn returns the key of a turn that wakes the PM for a plan, if its task has one. The id tells one wake from another.
func PMTurn(planID, id string) string { return pmTurnPrefix + planID + ":" + id }

// PlanOf returns the plan that a turn woke the PM for, or "".
func PlanOf(key string) string {
	rest, isPMTurn := strings.CutPrefix(key, pmTurnPrefix)
	planID, _, hasWakeID := strings.Cut(rest, ":")
	if !isPMTurn || !hasWakeID {
		return ""
	}
	return planID
}

// IsPMTurn reports whether PMTurn made a key.
func IsPMTurn(key string) bool { return strings.HasPrefix(key, pmTurnPrefix) }
