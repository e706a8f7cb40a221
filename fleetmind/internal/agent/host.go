// Package agent runs an agent's turn on the host: it starts it, follows it and all
// its descendants, counts their tokens, and stops them.
package agent

import (
	"context"
	"time"

	"github.com/clawcrew/clawcrew/core/budget"
	"github.com/clawcrew/clawcrew/core/task"
)

// Turn asks for one turn of an agent.
type Turn struct {
	// Key names the turn. Asking again with the same key joins it.
	Key     string `json:"key"`
	TaskID  string `json:"taskId"`
	AgentID string `json:"agentId"`
	Session string `json:"session"`
	// Origin is the session that people share, if the turn speaks for one. The turn gets no more rights than that has.
	Origin string `json:"origin,omitempty"`
	// Message is the prompt. Without one, nothing starts, and whatever is running in the session is followed.
	Message string `json:"message,omitempty"`
	// Folder is where its tools work, in place of the agent's workspace.
	// No turn starts in a sandbox that would not let it write there.
	Folder   string `json:"folder,omitempty"`
	ReadOnly bool   `json:"readOnly,omitempty"`
	// Instructions are given to the turn and its descendants in place of the folder's AGENTS.md.
	Instructions string `json:"instructions,omitempty"`
	// Thread is the Slack thread that the turn belongs to, if any.
	Thread *task.Route `json:"thread,omitempty"`
	// Tools lists the tools of ours that the turn gets, whatever its agent's profile.
	Tools []string `json:"tools,omitempty"`
	// Model takes the place of the agent's own.
	Model string `json:"model,omitempty"`
	// Confined says that it must not start on a runtime that cannot be kept to its folder.
	Confined bool `json:"confined,omitempty"`
	// Left is what it may spend before the host stops it by itself.
	Left budget.Budget `json:"left"`
}

// Status says how the host has ended a turn.
type Status string

// The statuses that a run tells apart. Any other is a failure.
const (
	StatusOK      Status = "ok"
	StatusError   Status = "error"
	StatusTimeout Status = "timeout" // at the host's own time limit
	StatusUnfit   Status = "unfit"   // its agent may not run it
)

// State is how a turn and its descendants stand.
type State struct {
	// Version grows with each change.
	Version int `json:"version"`
	// Done says that nothing of it is running, and no child's result is expected.
	Done    bool `json:"done"`
	Stopped bool `json:"stopped"`
	// Waiting says that only a command in the background keeps it from being done.
	Waiting bool `json:"waiting"`
	// RunningMS is how long the turn itself has been out of the host's queue, until it ends.
	RunningMS int64 `json:"runningMs"`

	// Status is empty until the turn itself has ended.
	Status Status `json:"status"`
	// Error says in words why the turn has failed, and Failure gives the host's class for that.
	// For StatusUnfit, Error holds a runtimes.Cause.
	Error   string `json:"error"`
	Failure string `json:"failure"`
	// FailureWords are the provider's own, which the host may have reworded in Error.
	FailureWords string `json:"failureWords"`
	// Reloaded says that the host's config was replaced while the turn was failing.
	Reloaded bool `json:"reloaded"`
	// Unpriced names the model of a turn that is unfit for lack of a price.
	Unpriced string `json:"unpriced"`
	// RetrySince is when the host began to wait for a model that refuses calls, and RetryAt when it calls next.
	// Both are in Unix milliseconds, and 0 once the model has answered.
	RetrySince int64 `json:"retrySince"`
	RetryAt    int64 `json:"retryAt"`
	// Replies counts the model calls that have succeeded.
	Replies int            `json:"replies"`
	Reading budget.Reading `json:"reading"`
	// Reply ends the turn itself, and LastWords the last turn in its session.
	Reply     string `json:"reply"`
	LastWords string `json:"lastWords"`
	CutOff    bool   `json:"cutOff"`
	// Heard is how much of what a person wrote has reached the agent.
	Heard string `json:"heard"`
	// Trail has its latest tool calls.
	Trail []task.Deed `json:"trail"`
}

// shortWait is how long a model may refuse calls before that is worth telling anyone.
const shortWait = time.Minute

// LimitedUntil returns when the host calls the model again, if it is sleeping through more than a short wait.
func (s State) LimitedUntil() (until time.Time, limited bool) {
	until = time.UnixMilli(s.RetryAt)
	isLong := until.Sub(time.UnixMilli(s.RetrySince)) > shortWait
	return until, isLong && !s.Done && time.Now().Before(until)
}

// Held is a turn that the host keeps for whoever follows it.
type Held struct {
	Key    string `json:"key"`
	TaskID string `json:"taskId"`
}

// Host is the gateway, as a run needs it. What it holds outlasts this process.
type Host interface {
	Begin(ctx context.Context, turn Turn) (State, error)
	// Watch answers when the state is newer than version, or after the wait. It
	// leaves unread to be given to the agent with the result of its next tool call.
	Watch(ctx context.Context, key string, version int, wait time.Duration, unread string) (State, error)
	// Stop ends the turn and its descendants, and any that they start later. With
	// closeSession, nobody else's turn may start in a session that the task has to itself.
	Stop(ctx context.Context, key string, closeSession bool) (State, error)
	// Release lets the host forget a turn whose end is recorded.
	Release(ctx context.Context, key string) error
	Held(ctx context.Context) ([]Held, error)
	LastToolCall(ctx context.Context, taskID string) (time.Time, error)
	Sandboxed(ctx context.Context, agentID, session string) (bool, error)
}
