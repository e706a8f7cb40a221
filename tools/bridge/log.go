package bridge

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"strings"

	"github.com/sourcegraph/jsonrpc2"
)

// logHandler sends each record to the host as one line: the message, then key=value pairs.
type logHandler struct {
	conn  *jsonrpc2.Conn
	attrs []slog.Attr
}

// Enabled leaves the choice of level to the host.
func (logHandler) Enabled(context.Context, slog.Level) bool { return true }

func (h logHandler) WithGroup(string) slog.Handler { return h }

func (h logHandler) WithAttrs(attrs []slog.Attr) slog.Handler {
	return logHandler{conn: h.conn, attrs: slices.Concat(h.attrs, attrs)}
}

func (h logHandler) Handle(ctx context.Context, record slog.Record) error {
	var line strings.Builder
	line.WriteString(record.Message)
	for _, attr := range slices.AppendSeq(slices.Clone(h.attrs), record.Attrs) {
		value := attr.Value.Resolve().String()
		if strings.ContainsFunc(value, needsQuotes) {
			value = fmt.Sprintf("%.4000q", value)
		}
		fmt.Fprintf(&line, " %s=%s", attr.Key, value)
	}
	return h.conn.Notify(ctx, "log", map[string]string{
		"level":   strings.ToLower(record.Level.String()),
		"message": line.String(),
	})
}

// needsQuotes reports whether a character could end a value early, or start a line of its own.
func needsQuotes(r rune) bool { return r <= ' ' || r == '"' || r > '~' }
