package fleetmind

import (
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/clawcrew/clawcrew/core/notice"
	"github.com/clawcrew/clawcrew/tools/e2e/suite"
	"github.com/clawcrew/clawcrew/tools/internal/standin"
)

// mentioning matches every request of a task's sessions, also those with which the host goes on after a failure.
func mentioning(id string) func(standin.Request) bool {
	return func(q standin.Request) bool { return strings.Contains(string(q.Body), delegated(id)) }
}

// limitOnce refuses a task's first call with a Retry-After, and has the next ship. It returns when that first call was.
func (r rig) limitOnce(id, seconds string) (refusedAt *atomic.Pointer[time.Time]) {
	refusedAt = new(atomic.Pointer[time.Time])
	r.Model.On(mentioning(id), func(standin.Request) standin.Reply {
		if refusedAt.CompareAndSwap(nil, new(time.Now())) {
			return standin.Reply{Status: 429, Code: "rate_limit_exceeded", RetryAfter: seconds}
		}
		return ship(id)
	})
	return refusedAt
}

func longRetryAfterIsTold(t *testing.T, r rig) {
	id, _ := newID()
	refusedAt := r.limitOnce(id, "3600")
	r.create(id, "forge", "--thread", ownChannel(id), "--max-tokens", "1000000")
	told := r.post(&r.Slack.Posts, id, "at its limit until").Text

	namesReset := false
	latest := time.Now().Add(time.Hour + time.Minute)
	for reset := refusedAt.Load().Add(time.Hour); reset.Before(latest); reset = reset.Add(time.Minute) {
		namesReset = namesReset || strings.Contains(told, notice.Moment(reset))
	}
	if !namesReset {
		t.Errorf("the reset is an hour after %s, and the chat was told: %s", refusedAt.Load(), told)
	}
	r.cli("task", "abandon", "--task-id", id)
	suite.Must(t, r.WaitLog(t.Context(), "stopped a run task="+id, 1))
	if unstopped := r.Log("could not see a run stop run=fleetmind:" + id); len(unstopped) > 0 {
		t.Error(unstopped)
	}
}

func workGoesOnAfterRetryAfter(t *testing.T, r rig) {
	id, _ := newID()
	r.limitOnce(id, "61") // The shortest wait that is told of.
	r.create(id, "forge", "--thread", ownChannel(id), "--max-tokens", "1000000")
	r.post(&r.Slack.Posts, id, "at its limit until")
	r.post(&r.Slack.Posts, "shipped task "+id)
	if told, runs := r.posted(
		&r.Slack.Posts,
		id,
		"held up",
	), len(
		r.Log("waking the worker task="+id),
	); told != 1 ||
		runs != 1 {
		t.Errorf("told %d times, in %d runs", told, runs)
	}
}

func overlongSessionIsReplaced(t *testing.T, r rig) {
	id, _ := newID()
	const renewed = "This is a new session"
	r.Model.On(mentioning(id), func(q standin.Request) standin.Reply {
		if standin.Prompted(renewed)(q) {
			return ship(id)
		}
		return standin.Reply{Status: 400, Code: "context_length_exceeded"}
	})
	r.create(id, "forge", "--thread", ownChannel(id), "--max-tokens", "1000000")
	r.post(&r.Slack.Posts, "shipped task "+id)
	if runs := len(
		r.Log("waking the worker task=" + id),
	); runs != 2 ||
		r.inSession("agent:forge-agent:fleetmind:"+id+":1") == 0 {
		t.Errorf("it took %d runs, or the last had no new session", runs)
	}
}
