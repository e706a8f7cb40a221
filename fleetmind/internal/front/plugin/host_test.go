package plugin_test

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/sourcegraph/jsonrpc2"

	"github.com/clawcrew/clawcrew/fleetmind/internal/front/plugin"
	"github.com/clawcrew/clawcrew/fleetmind/internal/ledger/sqlite"
	"github.com/clawcrew/clawcrew/fleetmind/testbed/ledgertest"
	"github.com/clawcrew/clawcrew/tools/bridge"
)

type object = map[string]any

var must = ledgertest.Must

func TestMain(m *testing.M) { ledgertest.Main(m) }

func same[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

// loader plays the JavaScript half, which shows what the Go half decides. What
// the host does is shown by the tests on the real gateway.
type loader struct {
	*ledgertest.Fixture // the SQLite ledger in the state folder
	t                   *testing.T
	conn                *jsonrpc2.Conn
	// hostCall answers the calls to index.js. Set it before a service starts.
	hostCall func(name string, params object) any
}

func tryStart(t *testing.T, config any) (*loader, error) {
	state := t.TempDir()
	l := &loader{t: t, Fixture: ledgertest.On(t, sqlite.New(sqlite.Path(state)))}
	ours, theirs := net.Pipe()
	p, served := plugin.New(), make(chan error)
	go func() {
		served <- p.Serve(context.Background(), &bridge.Console{In: theirs, Out: theirs, Err: io.Discard})
	}()
	l.conn = jsonrpc2.NewConn(context.Background(), jsonrpc2.NewPlainObjectStream(ours), jsonrpc2.AsyncHandler(l))
	t.Cleanup(func() {
		must(t, l.conn.Close())
		must(t, <-served)
	})
	hello := object{"version": p.Version, "setup": object{"config": config, "stateDir": state}}
	return l, l.conn.Call(t.Context(), "start", object{"input": hello}, nil)
}

func start(t *testing.T, config any) *loader {
	l, err := tryStart(t, config)
	must(t, err)
	return l
}

func (l *loader) Handle(ctx context.Context, conn *jsonrpc2.Conn, req *jsonrpc2.Request) {
	var call struct{ Params object }
	if req.Notif || json.Unmarshal(*req.Params, &call) != nil {
		fmt.Fprintf(l.Logged, "%s\n", *req.Params)
		return
	}
	var answer any
	if l.hostCall != nil {
		answer = l.hostCall(req.Method, call.Params)
	}
	_ = conn.Reply(ctx, req.ID, answer) // The test may have ended.
}

// tool returns the tool's text, or its error's, and whether it succeeded.
func (l *loader) tool(name string, caller object, params any) (string, bool) {
	var result bridge.Result
	request := object{"input": params, "context": caller}
	if err := l.conn.Call(l.t.Context(), "tool/"+name, request, &result); err != nil {
		return err.Error(), false
	}
	return result.Text, true
}

func (l *loader) serve(service string) {
	_, err := l.conn.DispatchCall(l.t.Context(), "service/"+service, object{})
	must(l.t, err)
}

func (l *loader) chat(use bridge.ChatRequest) (answer string) {
	must(l.t, l.conn.Call(l.t.Context(), "chat/fleetmind", object{"context": use}, &answer))
	return answer
}
