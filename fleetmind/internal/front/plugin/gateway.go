package plugin

import (
	"context"
	"sync"
	"time"

	"github.com/clawcrew/clawcrew/core/budget"
	"github.com/clawcrew/clawcrew/core/prompt"
	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/fleetmind/internal/agent"
	"github.com/clawcrew/clawcrew/fleetmind/internal/notify"
	"github.com/clawcrew/clawcrew/tools/bridge"
)

// gateway is the host as the services need it, through calls to the plugin's JavaScript.
type gateway struct {
	host   *bridge.Host
	limits sync.Map // provider → int
}

type params = map[string]any

func call[T any](ctx context.Context, g *gateway, name string, with any) (result T, err error) {
	err = g.host.Call(ctx, name, with, &result)
	return result, err
}

func (g *gateway) Send(ctx context.Context, to task.Route, text string, buttons []notify.Button) (string, error) {
	type post struct {
		task.Route
		Text    string          `json:"text"`
		Buttons []notify.Button `json:"buttons,omitempty"`
	}
	return call[string](ctx, g, "send", post{Route: to, Text: text, Buttons: buttons})
}

func (g *gateway) TextLimit(ctx context.Context, provider string) int {
	if limit, known := g.limits.Load(provider); known {
		return limit.(int)
	}
	limit, err := call[int](ctx, g, "textLimit", params{"provider": provider})
	if err == nil && limit > 0 { // The send that follows reports a failure.
		g.limits.Store(provider, limit)
	}
	return limit
}

func (g *gateway) Remind(ctx context.Context, session, key, text string) error {
	return g.host.Call(ctx, "remind", params{"session": session, "key": key, "text": text}, nil)
}

func (g *gateway) Recall(ctx context.Context, session string, before time.Time) ([]prompt.Said, error) {
	return call[[]prompt.Said](ctx, g, "recall", params{"session": session, "before": before.UnixMilli()})
}

func (g *gateway) Begin(ctx context.Context, turn agent.Turn) (agent.State, error) {
	return call[agent.State](ctx, g, "begin", turn)
}

func (g *gateway) Watch(
	ctx context.Context,
	key string,
	version int,
	wait time.Duration,
	unread string,
) (agent.State, error) {
	request := params{"key": key, "version": version, "waitMs": wait.Milliseconds(), "unread": unread}
	return call[agent.State](ctx, g, "watch", request)
}

func (g *gateway) Stop(ctx context.Context, key string, closeSession bool) (agent.State, error) {
	return call[agent.State](ctx, g, "stop", params{"key": key, "close": closeSession})
}

func (g *gateway) Release(ctx context.Context, key string) error {
	return g.host.Call(ctx, "release", params{"key": key}, nil)
}

func (g *gateway) Held(ctx context.Context) ([]agent.Held, error) {
	return call[[]agent.Held](ctx, g, "held", params{})
}

func (g *gateway) LastToolCall(ctx context.Context, taskID string) (time.Time, error) {
	at, err := call[int64](ctx, g, "lastToolCall", params{"taskId": taskID})
	return time.UnixMilli(at), err
}

func (g *gateway) Sandboxed(ctx context.Context, agentID, session string) (bool, error) {
	return call[bool](ctx, g, "sandboxed", params{"agentId": agentID, "session": session})
}

// spent returns what the run in a session has spent on a task so far. Outside a run of ours, it has no meter.
func (g *gateway) spent(ctx context.Context, taskID, session string) (budget.Reading, error) {
	return call[budget.Reading](ctx, g, "spent", params{"taskId": taskID, "session": session})
}

func (g *gateway) InTurn(ctx context.Context, session string) bool {
	busy, _ := call[bool](ctx, g, "inTurn", params{"session": session}) // A host that cannot say runs none.
	return busy
}
