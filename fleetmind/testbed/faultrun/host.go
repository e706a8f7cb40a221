package faultrun

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"sync"
	"time"

	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/fleetmind/internal/agent"
	"github.com/clawcrew/clawcrew/fleetmind/internal/ledger"
	"github.com/clawcrew/clawcrew/fleetmind/internal/notify"
	"github.com/clawcrew/clawcrew/fleetmind/testbed/hosttest"
)

// host plays what outlives a relay's process: each gateway's agents, and Slack.
type host struct {
	*httptest.Server
	member *member
	ledger *ledger.Ledger
	close  func()

	gateways []*hosttest.Host // by seat
	moves    sync.Map         // task id → chan struct{}, told when an agent has moved it
}

// call is a relay's request: a method of agent.Host or notify.Sender, with its arguments.
type call struct {
	Seat      int
	Method    string
	Turn      agent.Turn
	Key, Text string
	Version   int
	Wait      time.Duration
}

func newHost(ctx context.Context, m *member, l *ledger.Ledger) *host {
	ctx, cancel := context.WithCancel(ctx)
	h := &host{member: m, ledger: l}
	for range seats {
		gateway := hosttest.New(ctx)
		gateway.OnTurn = func(_ context.Context, turn *hosttest.Turn) (string, error) { return "", h.run(ctx, turn) }
		h.gateways = append(h.gateways, gateway)
	}
	h.Server = httptest.NewServer(http.HandlerFunc(h.serve))
	h.close = sync.OnceFunc(func() {
		cancel()
		h.Close()
	})
	return h
}

func (h *host) serve(w http.ResponseWriter, r *http.Request) {
	var c call
	if err := json.NewDecoder(r.Body).Decode(&c); err != nil {
		w.WriteHeader(http.StatusBadRequest)
		return
	}
	result, err := h.answer(r.Context(), c)
	if err != nil {
		w.WriteHeader(http.StatusBadGateway)
		return
	}
	_ = json.NewEncoder(w).Encode(result) // The relay may have been killed.
}

func (h *host) answer(ctx context.Context, c call) (any, error) {
	gateway := h.gateways[c.Seat]
	switch c.Method {
	case "begin":
		return gateway.Begin(ctx, c.Turn)
	case "watch":
		return gateway.Watch(ctx, c.Key, c.Version, c.Wait, "")
	case "stop":
		return gateway.Stop(ctx, c.Key, false)
	case "release":
		return nil, gateway.Release(ctx, c.Key)
	case "held":
		return gateway.Held(ctx)
	case "send":
		return hosttest.OpenedThread, h.post(c.Text)
	}
	return nil, fmt.Errorf("there is no method %q", c.Method)
}

// run is an agent's turn: it fails, or it ships or blocks.
// A stop does not hold it back, so that its move races the one that stopped it.
func (h *host) run(ctx context.Context, turn *hosttest.Turn) error {
	m := h.member
	claimID := strings.Split(turn.Key, ":")[2] // See session.TaskTurn.
	m.note(record{Kind: woken, Task: turn.TaskID, What: claimID})
	time.Sleep(time.Duration(m.roll(200)) * time.Millisecond)
	if m.strikes("runs failed", 8) {
		return errors.New("the run failed")
	}
	if turn.Folder != "" {
		if err := m.edit(turn.Folder, turn.TaskID); err != nil {
			return err
		}
	}
	action := task.Ship
	if m.roll(100) < 12 {
		action = task.Block
	}
	m.move(ctx, h.ledger, turn.TaskID, task.Move{Action: action, Worker: turn.AgentID})
	select {
	case h.moved(turn.TaskID) <- struct{}{}:
	default:
	}
	return nil
}

// moved returns the channel that is told when an agent has moved a task.
func (h *host) moved(id string) chan struct{} {
	moved, _ := h.moves.LoadOrStore(id, make(chan struct{}, 1))
	return moved.(chan struct{})
}

var (
	receiptText = regexp.MustCompile(`(?m)^\w+ (?:is )?(ship|block)(?:ped|ed on) task (\w{8})`)
	// namedText ends a long digest, which only names the task of each further receipt.
	namedText = regexp.MustCompile(`(?m)^And news of (.*)\.$`)
)

// named is journalled in place of an action, for a receipt that a digest only names.
const named = "named"

// post plays Slack, and journals each receipt that a message holds.
func (h *host) post(text string) error {
	m := h.member
	if m.strikes("posts refused", 15) {
		return errors.New("the post was refused")
	}
	for _, parts := range receiptText.FindAllStringSubmatch(text, -1) {
		m.note(record{Kind: posted, Task: parts[2], What: parts[1]})
	}
	if parts := namedText.FindStringSubmatch(text); parts != nil {
		for _, id := range strings.FieldsFunc(parts[1], func(r rune) bool { return r == ',' || r == ' ' }) {
			m.note(record{Kind: posted, Task: id, What: named})
		}
	}
	if m.strikes("posts made but reported failed", 3) {
		return errors.New("the reply was lost")
	}
	return nil
}

// hostClient is a relay's way to the host.
type hostClient struct {
	url  string
	seat int
}

func (c hostClient) Send(ctx context.Context, _ task.Route, text string, _ []notify.Button) (string, error) {
	return ask[string](ctx, c, call{Method: "send", Text: text})
}

func (c hostClient) Begin(ctx context.Context, turn agent.Turn) (agent.State, error) {
	return ask[agent.State](ctx, c, call{Method: "begin", Turn: turn})
}

func (c hostClient) Watch(
	ctx context.Context,
	key string,
	version int,
	wait time.Duration,
	_ string,
) (agent.State, error) {
	return ask[agent.State](ctx, c, call{Method: "watch", Key: key, Version: version, Wait: wait})
}

func (c hostClient) Stop(ctx context.Context, key string, _ bool) (agent.State, error) {
	return ask[agent.State](ctx, c, call{Method: "stop", Key: key})
}

func (c hostClient) Release(ctx context.Context, key string) error {
	_, err := ask[any](ctx, c, call{Method: "release", Key: key})
	return err
}

func (c hostClient) Held(ctx context.Context) ([]agent.Held, error) {
	return ask[[]agent.Held](ctx, c, call{Method: "held"})
}

func (hostClient) TextLimit(context.Context, string) int { return 0 }

func (hostClient) LastToolCall(context.Context, string) (time.Time, error) { return time.Time{}, nil }

func (hostClient) Sandboxed(context.Context, string, string) (bool, error) { return false, nil }

func ask[T any](ctx context.Context, c hostClient, what call) (result T, err error) {
	what.Seat = c.seat
	body, err := json.Marshal(what)
	if err != nil {
		return result, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, c.url, bytes.NewReader(body))
	if err != nil {
		return result, err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return result, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return result, errors.New(response.Status)
	}
	err = json.NewDecoder(response.Body).Decode(&result)
	return result, err
}
