package plugin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/fleetmind/internal/relay"
	"github.com/clawcrew/clawcrew/tools/bridge"
)

// gateway is the host as the relays need it, through the calls of index.js.
type gateway struct {
	host *bridge.Host
	born time.Time

	mu     sync.Mutex
	active map[string]time.Time // a session's last tool call, or its children's
	pruned time.Time
}

func newGateway(host *bridge.Host) *gateway {
	return &gateway{host: host, born: time.Now(), active: map[string]time.Time{}}
}

// Send posts through whichever outbound channel the route names.
func (g *gateway) Send(ctx context.Context, to task.Route, text string) (messageID string, err error) {
	err = g.host.Call(ctx, "send", struct {
		task.Route
		Text string `json:"text"`
	}{to, text}, &messageID)
	return messageID, err
}

// turn is the part of runEmbeddedAgent's parameters that is ours to decide.
type turn struct {
	SessionKey       string `json:"sessionKey"`
	AgentID          string `json:"agentId"`
	Prompt           string `json:"prompt"`
	TimeoutMS        int64  `json:"timeoutMs"`
	Trigger          string `json:"trigger"`
	MessageChannel   string `json:"messageChannel,omitempty"`
	MessageProvider  string `json:"messageProvider,omitempty"`
	MessageTo        string `json:"messageTo,omitempty"`
	MessageThreadID  string `json:"messageThreadId,omitempty"`
	CurrentChannelID string `json:"currentChannelId,omitempty"`
	CurrentThreadTS  string `json:"currentThreadTs,omitempty"`
	AgentAccountID   string `json:"agentAccountId,omitempty"`
}

// outcome is the part of its result that says how the run went. The host
// resolves a run that failed or timed out as it does one that worked.
type outcome struct {
	Aborted  bool
	TimedOut bool
	Error    string
	Payloads []payload
}

type payload struct {
	Text                               string
	IsError, IsReasoning, IsCommentary bool
}

// Wake runs a turn of the worker, or joins the one in flight for the same claim.
func (g *gateway) Wake(ctx context.Context, w relay.Wake) (string, error) {
	t := turn{SessionKey: w.SessionKey, AgentID: w.AgentID, Prompt: w.Prompt, TimeoutMS: w.Timeout.Milliseconds(), Trigger: "manual"}
	if r := w.Thread; r != nil {
		t.MessageChannel, t.MessageProvider, t.AgentAccountID = r.Provider, r.Provider, r.Account
		t.MessageTo, t.CurrentChannelID = r.Conversation, r.Conversation
		t.MessageThreadID, t.CurrentThreadTS = r.Thread, r.Thread
	}
	var o outcome
	if err := g.host.Call(ctx, "wake", map[string]any{"claimId": w.ClaimID, "turn": t}, &o); err != nil {
		return "", err
	}
	var reply, complaint string
	for _, p := range slices.DeleteFunc(o.Payloads, func(p payload) bool { return p.IsReasoning || p.IsCommentary }) {
		if p.IsError {
			complaint = p.Text
		} else {
			reply = cmp.Or(p.Text, reply)
		}
	}
	switch {
	case o.TimedOut || o.Aborted:
		return "", fmt.Errorf("the run was stopped, or passed its limit of %s", w.Timeout)
	case o.Error != "" || reply == "" && complaint != "":
		return "", errors.New(cmp.Or(o.Error, complaint))
	case strings.TrimSpace(reply) == "NO_REPLY": // The host's word for silence.
		return "", nil
	}
	return reply, nil
}

// LastToolCall knows nothing from before this process, so it counts that start as a call.
func (g *gateway) LastToolCall(_ context.Context, sessionKey string) (time.Time, error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	return cmp.Or(g.active[strings.ToLower(sessionKey)], g.born), nil
}

// noteActive records a tool call in each of the sessions, and forgets calls that are too old to matter.
func (g *gateway) noteActive(sessions []string, matters time.Duration) {
	g.mu.Lock()
	defer g.mu.Unlock()
	now := time.Now()
	for _, key := range sessions {
		g.active[strings.ToLower(key)] = now
	}
	if now.Sub(g.pruned) > matters {
		g.pruned = now
		maps.DeleteFunc(g.active, func(_ string, at time.Time) bool { return now.Sub(at) > matters })
	}
}
