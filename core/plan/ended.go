package plan

import (
	"cmp"
	"errors"
	"strconv"
	"strings"
	"time"

	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/core/text"
)

// TaskRow is a task as a PM's list shows it, with what it cost and what became of it.
type TaskRow struct {
	task.Row
	EndedAt task.Stamp `json:"ended_at,omitempty"`
	// LandedAt is when the commit Landed reached the branch LandedOn.
	LandedAt task.Stamp `json:"landed_at,omitempty"`
	Landed   string     `json:"landed,omitempty"`
	LandedOn string     `json:"landed_on,omitempty"`
	// Tokens and Cost are absent when they are not known.
	Tokens int64    `json:"tokens,omitempty"`
	Cost   float64  `json:"cost,omitempty"`
	Pull   *PullRow `json:"pull_request,omitempty"`
}

// PullRow is the pull request of a TaskRow. Its State is open, merged or closed.
type PullRow struct {
	PullReport
	State string `json:"state"`
}

// RowOf returns a task as a PM's list shows it.
func RowOf(records Records, t *task.Task, now time.Time) (TaskRow, error) {
	row := TaskRow{Row: t.Row(now), EndedAt: endedAt(t), Tokens: t.Tokens(), Cost: t.Used().Cost}
	if t.Landed() != "" {
		row.LandedAt = t.MergedAt
		row.Landed = t.Landed()
		row.LandedOn = t.Landing.Branch
	}
	if onBranch(t) == "" {
		return row, nil
	}
	p, err := records.Plan(t.Plan)
	if errors.Is(err, NoSuchPlan) {
		return row, nil
	}
	if err != nil || p.Pull == nil {
		return row, err
	}
	row.Pull = &PullRow{PullReport: PullReport{Number: p.Pull.Number, URL: p.Pull.URL}, State: "open"}
	switch {
	case p.pullMerged():
		row.Pull.State = "merged"
	case p.PullEnded():
		row.Pull.State = "closed"
	}
	return row, nil
}

func endedAt(t *task.Task) task.Stamp {
	if !t.Ended() {
		return ""
	}
	return cmp.Or(t.MergedAt, t.AbandonedAt, t.SignedOffAt, t.ShippedAt)
}

// EndedSince reports whether a task has finished or been abandoned, at or after a time.
func EndedSince(t *task.Task, since time.Time) bool {
	return t.Ended() && !endedAt(t).Time().Before(since)
}

// ParseSince reads a time, or how long ago it was. A time that names no zone is in that of now.
func ParseSince(typed string, now time.Time) (time.Time, error) {
	typed = strings.TrimSpace(typed)
	layouts := []string{
		time.RFC3339,
		"2006-01-02T15:04Z07:00",
		"2006-01-02T15:04:05",
		"2006-01-02T15:04",
		time.DateOnly,
	}
	for _, layout := range layouts {
		at, err := time.ParseInLocation(layout, typed, now.Location())
		if err != nil {
			continue
		}
		if at.After(now) {
			const format = "since is in the future, as it is now %s; give an earlier time, or an age such as 12h"
			return time.Time{}, task.Refuse(task.BadInput, format, now.Format(time.RFC3339))
		}
		return at, nil
	}
	if number, inDays := strings.CutSuffix(typed, "d"); inDays {
		if days, err := strconv.ParseUint(number, 10, 16); err == nil {
			return now.AddDate(0, 0, -int(days)), nil
		}
	}
	if age, err := time.ParseDuration(typed); err == nil && age >= 0 {
		return now.Add(-age), nil
	}
	const format = "since is %q; give an age such as 12h or 2d, or a time such as 2026-01-01T22:00:00Z"
	return time.Time{}, task.Refuse(task.BadInput, format, text.Line(typed, 40))
}
