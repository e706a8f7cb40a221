package bridge

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"
)

type state struct {
	*Host
	closed *bool
}

func (s state) Close() error {
	*s.closed = true
	return nil
}

type order struct {
	Do string `json:"do"`
}

func (s state) obey(ctx context.Context, _ struct{}, in order) (Result, error) {
	switch in.Do {
	case "panic":
		panic("canary")
	case "fail":
		return Result{}, errors.New("canary")
	case "log":
		s.Log.With("task", 7).Warn("look", "title", "a\nb")
	case "ask":
		err := s.Call(ctx, "send", "hello", nil)
		_, thrown := errors.AsType[*HostError](err)
		return Result{Text: fmt.Sprint(err, " ", thrown)}, nil
	}
	return Result{Text: in.Do}, nil
}

// converse plays a transcript: ">" lines are sent, and each "<" line is a part of the next line received.
func converse(t *testing.T, private bool, transcript ...string) (stderr string, closed bool) {
	t.Helper()
	plugin := Plugin[state]{
		Info:  Info{Version: "1", Private: private},
		Start: func(_ context.Context, host *Host) (state, error) { return state{Host: host, closed: &closed}, nil },
		Tools: []Tool[state]{NewTool(ToolSpec{Name: "obey"}, state.obey)},
	}
	in, send := io.Pipe()
	received, out := io.Pipe()
	var report strings.Builder
	done := make(chan error)
	go func() { done <- plugin.Serve(t.Context(), &Console{In: in, Out: out, Err: &report}) }()
	lines := bufio.NewScanner(received)
	for _, line := range transcript {
		if line[0] == '>' {
			fmt.Fprintln(send, line[1:])
			continue
		}
		lines.Scan()
		if !strings.Contains(lines.Text(), line[1:]) {
			t.Errorf("received %s, want %s", lines.Text(), line[1:])
		}
	}
	send.Close()
	if err := <-done; err != nil {
		t.Fatal(err)
	}
	return report.String(), closed
}

const start, started = `>{"id":1,"method":"start","params":{"input":{"version":"1"}}}`, `<"result":"1"`

func obey(what string) string {
	return `>{"id":2,"method":"tool/obey","params":{"input":{"do":"` + what + `"}}}`
}

func TestEndOfInputClosesTheState(t *testing.T) {
	if _, closed := converse(t, false, start, started, obey("x"), `<"text":"x"`); !closed {
		t.Error("not closed")
	}
}

func TestLoaderOfAnotherVersionStartsNothing(t *testing.T) {
	converse(
		t,
		false,
		`>{"id":1,"method":"start","params":{"input":{"version":"2"}}}`,
		started,
		obey("x"),
		"<came before start",
	)
}

func TestBadLinesArePassedOver(t *testing.T) {
	stderr, _ := converse(
		t,
		false,
		start,
		started,
		obey(strings.Repeat("x", maxMessage)),
		">not json",
		obey("next"),
		`<"text":"next"`,
	)
	if !strings.Contains(stderr, "16 MiB") || !strings.Contains(stderr, "not JSON-RPC") {
		t.Errorf("reported: %s", stderr)
	}
}

func TestPrivatePluginThrowsWithoutText(t *testing.T) {
	const plain = `<"message":"tool/obey failed"}`
	if stderr, _ := converse(t, true, start, started, obey("panic"), plain, obey("fail"), plain); stderr != "" {
		t.Errorf("reported: %s", stderr)
	}
}

func TestLogValueStaysOnItsLine(t *testing.T) {
	converse(
		t,
		false,
		start,
		started,
		obey("log"),
		`<{"level":"warn","message":"look task=7 title=\"a\\nb\""}`,
		`<"text":"log"`,
	)
}

func TestHostCallNamesItsOriginAndGivesWhatWasThrown(t *testing.T) {
	converse(t, false, start, started, obey("ask"), `<{"origin":2,"params":"hello"}`,
		`>{"id":0,"error":{"code":1,"message":"no channel"}}`, `<"text":"no channel true"`)
}

func FuzzLineStream(f *testing.F) {
	const lastLine = `{"method":"last"}`
	f.Add("{\"a\":\r\n[1,")
	f.Fuzz(func(t *testing.T, noise string) {
		stream := lineStream{
			in:     bufio.NewReaderSize(strings.NewReader(noise+"\n"+lastLine+"\n"), 16),
			report: io.Discard,
		}
		var last json.RawMessage
		for stream.ReadObject(&last) == nil {
			if !json.Valid(last) {
				t.Fatalf("read %q", last)
			}
		}
		if string(last) != lastLine {
			t.Errorf("the message after %q was lost", noise)
		}
	})
}
