package task

import "time"

// renewWithin is how near its expiry a record may come. FleetMind's readers
// insist on expires_at, so it is put off again and again, and never removed.
const renewWithin = 180 * 24 * time.Hour

// Expiry returns the expires_at that a record should have now: its own, or a
// year from now if that is near or past. Zero means never, and stays.
func Expiry(expiresAt int64, now time.Time) int64 {
	if expiresAt == 0 || expiresAt >= now.Add(renewWithin).Unix() {
		return expiresAt
	}
	return now.Add(Retention).Unix()
}

// Retained puts off the expiry of an open task, if that is near. It does not count as touching the task.
func Retained() Event {
	return edit(func(t *Task, now time.Time) bool {
		expiry := Expiry(t.ExpiresAt, now)
		if !t.Open() || expiry == t.ExpiresAt {
			return false
		}
		t.ExpiresAt = expiry
		return true
	})
}

// Retention is how long after its making DynamoDB may expire an item.
const Retention = 365 * 24 * time.Hour
