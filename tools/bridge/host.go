package bridge

import (
	"context"
	"errors"
	"log/slog"

	"github.com/sourcegraph/jsonrpc2"
)

// Host is the gateway, as a plugin's process sees it.
type Host struct {
	*Setup
	// Log writes to the gateway's log.
	Log *slog.Logger
	// Call runs the function that index.js lists under that name in `host`, and
	// decodes its answer into result, which may be nil. ctx must descend from
	// the context of a handler that has not yet returned: the function runs as
	// a part of that hook, tool call or service. A function that threw gives a
	// *HostError; after any other error, whether it ran is unknown.
	Call func(ctx context.Context, name string, params, result any) error
}

// HostError is what a host call threw.
type HostError struct{ Message string }

func (e *HostError) Error() string { return e.Message }

// originKey finds, in a handler's context, the id of the request that it serves.
type originKey struct{}

func newHost(conn *jsonrpc2.Conn, setup *Setup) *Host {
	return &Host{
		Setup: setup,
		Log:   slog.New(logHandler{conn: conn}),
		Call: func(ctx context.Context, name string, params, result any) error {
			call, err := encode(map[string]any{"origin": ctx.Value(originKey{}), "params": params})
			if err != nil {
				return err
			}
			err = conn.Call(ctx, name, call, result)
			if thrown, ok := errors.AsType[*jsonrpc2.Error](err); ok {
				return &HostError{Message: thrown.Message}
			}
			return err
		},
	}
}
