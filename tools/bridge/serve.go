package bridge

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"runtime/debug"
	"sync"
	"time"

	"github.com/sourcegraph/jsonrpc2"
)

// shutdownTimeout is how long handlers get to finish once standard input has ended.
const shutdownTimeout = 2 * time.Second

// Serve answers the loader on the console until its input ends.
func (p Plugin[S]) Serve(ctx context.Context, console *Console) error {
	ctx, cancel := context.WithCancel(ctx)
	stream := &lineStream{in: bufio.NewReaderSize(console.In, 64<<10), out: console.Out, report: console.Err}
	s := &server[S]{plugin: p, handlers: p.handlers(), stream: stream}
	conn := jsonrpc2.NewConn(ctx, stream, s, jsonrpc2.SetLogger(log.New(io.Discard, "", 0)))
	<-conn.DisconnectNotify()
	cancel()

	closed := make(chan error, 1)
	go func() { closed <- s.close() }()
	select {
	case err := <-closed:
		return err
	case <-time.After(shutdownTimeout):
		return errors.New("a handler was still running at exit")
	}
}

type server[S any] struct {
	plugin   Plugin[S]
	handlers map[string]handler[S]
	stream   *lineStream
	cancels  sync.Map // request id → context.CancelFunc

	// Each handler holds mu for reading. Starting and closing hold it for writing.
	mu    sync.RWMutex
	state *S
}

// Handle runs on the reading goroutine, so that a request is known before the
// notice that cancels it is read. The work itself gets a goroutine of its own.
func (s *server[S]) Handle(ctx context.Context, conn *jsonrpc2.Conn, req *jsonrpc2.Request) {
	params := s.stream.params
	if req.Method == "cancel" {
		id, _ := decode[jsonrpc2.ID](params.Input) // The loader's ids start at 1, so the zero one matches nothing.
		if cancel, ok := s.cancels.Load(id); ok {
			cancel.(context.CancelFunc)()
		}
		return
	}
	callCtx, cancel := context.WithCancel(context.WithValue(ctx, originKey{}, req.ID))
	s.cancels.Store(req.ID, cancel)
	go func() {
		defer s.cancels.Delete(req.ID)
		defer cancel()
		result, err := s.answer(callCtx, conn, req.Method, params)
		// A reply fails only when the gateway has gone, and then input ends too.
		if err != nil {
			_ = conn.ReplyWithError(ctx, req.ID, s.errorFor(req.Method, err))
			return
		}
		_ = conn.Reply(ctx, req.ID, result)
	}()
}

// errorFor returns what the host is told of a failure.
func (s *server[S]) errorFor(method string, err error) *jsonrpc2.Error {
	if s.plugin.Private {
		return &jsonrpc2.Error{Code: 1, Message: method + " failed"}
	}
	return &jsonrpc2.Error{Code: 1, Message: fmt.Sprintf("%.65536s", err)}
}

// answer runs a request, and encodes its result.
func (s *server[S]) answer(
	ctx context.Context,
	conn *jsonrpc2.Conn,
	method string,
	params request,
) (json.RawMessage, error) {
	result, err := s.run(ctx, conn, method, params)
	if err != nil {
		return nil, err
	}
	return encode(result)
}

// run runs a request's handler. A panic becomes an error, so that it costs one request and not the process.
func (s *server[S]) run(
	ctx context.Context,
	conn *jsonrpc2.Conn,
	method string,
	params request,
) (result any, err error) {
	defer func() {
		if value := recover(); value != nil {
			err = fmt.Errorf("%s panicked: %v", method, value)
			if !s.plugin.Private {
				fmt.Fprintf(s.stream.report, "%v\n%s", err, debug.Stack())
			}
		}
	}()
	if method == "start" {
		return s.start(ctx, conn, params.Input)
	}
	s.mu.RLock()
	defer s.mu.RUnlock()
	handle := s.handlers[method]
	if handle == nil || s.state == nil {
		return nil, fmt.Errorf("%s is unknown, or came before start", method)
	}
	return handle(*s.state, ctx, params)
}

// start answers with the binary's version. It builds the state only for a
// loader of that same version; any other loader gives up on seeing the answer.
func (s *server[S]) start(ctx context.Context, conn *jsonrpc2.Conn, input json.RawMessage) (string, error) {
	hello, err := decode[struct {
		Version string
		Setup   Setup
	}](input)
	if err != nil {
		return "", fmt.Errorf("read the loader's greeting: %w", err)
	}
	if hello.Version != s.plugin.Version {
		return s.plugin.Version, nil
	}

	s.mu.Lock()
	defer s.mu.Unlock()
	state, err := s.plugin.Start(context.WithoutCancel(ctx), newHost(conn, &hello.Setup))
	if err != nil {
		return "", err
	}
	s.state = &state
	return s.plugin.Version, nil
}

func (s *server[S]) close() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.state == nil {
		return nil
	}
	state := *s.state
	s.state = nil
	if closer, ok := any(state).(io.Closer); ok {
		return closer.Close()
	}
	return nil
}
