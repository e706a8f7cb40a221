package bridge

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"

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
				return &HostError{thrown.Message}
			}
			return err
		},
	}
}

// logHandler sends each record to the host as one line: the message, then key=value pairs.
type logHandler struct {
	conn  *jsonrpc2.Conn
	attrs []slog.Attr
}

// Enabled leaves the choice of level to the host.
func (logHandler) Enabled(context.Context, slog.Level) bool { return true }

func (h logHandler) WithGroup(string) slog.Handler { return h }

func (h logHandler) WithAttrs(attrs []slog.Attr) slog.Handler {
	return logHandler{h.conn, slices.Concat(h.attrs, attrs)}
}

func (h logHandler) Handle(ctx context.Context, record slog.Record) error {
	var line strings.Builder
	line.WriteString(record.Message)
	record.AddAttrs(h.attrs...)
	for attr := range record.Attrs {
		format, value := " %s=%s", attr.Value.Resolve().String()
		if strings.ContainsFunc(value, func(r rune) bool { return r <= ' ' || r == '"' || r > '~' }) {
			format = " %s=%.4000q" // A value never starts a line of its own.
		}
		fmt.Fprintf(&line, format, attr.Key, value)
	}
	return h.conn.Notify(ctx, "log", map[string]string{
		"level":   strings.ToLower(record.Level.String()),
		"message": line.String(),
	})
}
