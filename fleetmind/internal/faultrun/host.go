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
	"sync"
	"time"

	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/fleetmind/internal/ledger"
	"github.com/clawcrew/clawcrew/fleetmind/internal/relay"
)

// host plays what outlives a relay's process: its gateway's agents, and Slack.
type host struct {
	*httptest.Server
	member *member
	ledger *ledger.Ledger
	close  func()

	runs  sync.Map // seat and claim → the func() bool that waits for a run in flight
	moved sync.Map // task id → chan struct{}, told when an agent has moved it
}

// call is a relay's request: a wake, or else a post.
type call struct {
	Seat int
	Wake *relay.Wake
	Text string
}

func newHost(ctx context.Context, m *member, l *ledger.Ledger) *host {
	ctx, cancel := context.WithCancel(ctx)
	h := &host{member: m, ledger: l}
	h.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var c call
		if json.NewDecoder(r.Body).Decode(&c) != nil || !h.answer(ctx, c) {
			w.WriteHeader(http.StatusBadGateway)
		}
	}))
	h.close = sync.OnceFunc(func() {
		cancel()
		h.Close()
	})
	return h
}

func (h *host) answer(ctx context.Context, c call) (ok bool) {
	if c.Wake == nil {
		return h.post(c.Text)
	}
	// As in a gateway, a second wake for a claim joins the run in flight.
	key := fmt.Sprint(c.Seat, c.Wake.ClaimID)
	run, _ := h.runs.LoadOrStore(key, sync.OnceValue(func() bool {
		defer h.runs.Delete(key)
		return h.run(ctx, c.Wake)
	}))
	return run.(func() bool)()
}

// run is an agent's turn: it fails, or it ships or blocks.
func (h *host) run(ctx context.Context, wake *relay.Wake) (ok bool) {
	m := h.member
	m.note(record{Kind: woken, Task: wake.TaskID, What: wake.ClaimID})
	time.Sleep(time.Duration(m.roll(200)) * time.Millisecond)
	if m.strikes("runs failed", 8) {
		return false
	}
	action := task.Ship
	if m.roll(100) < 12 {
		action = task.Block
	}
	answered := m.move(ctx, h.ledger, wake.TaskID, task.Move{Action: action, Worker: wake.AgentID})
	select {
	case h.bell(wake.TaskID) <- struct{}{}:
	default:
	}
	return answered
}

func (h *host) bell(id string) chan struct{} {
	bell, _ := h.moved.LoadOrStore(id, make(chan struct{}, 1))
	return bell.(chan struct{})
}

var receiptText = regexp.MustCompile(`^\w+ (?:is )?(ship|block)(?:ped|ed on) task (\w{8})`)

func (h *host) post(text string) (ok bool) {
	m := h.member
	if m.strikes("posts refused", 15) {
		return false
	}
	if parts := receiptText.FindStringSubmatch(text); parts != nil {
		m.note(record{Kind: posted, Task: parts[2], What: parts[1]})
	}
	return !m.strikes("posts made but reported failed", 3)
}

// hostClient is a relay's way to the host.
type hostClient struct {
	url  string
	seat int
}

func (c hostClient) Send(ctx context.Context, _ task.Route, text string) (string, error) {
	return "1.000001", c.ask(ctx, call{Text: text})
}

func (c hostClient) Wake(ctx context.Context, wake relay.Wake) (string, error) {
	return "", c.ask(ctx, call{Seat: c.seat, Wake: &wake})
}

func (hostClient) LastToolCall(context.Context, string) (time.Time, error) { return time.Time{}, nil }

func (c hostClient) ask(ctx context.Context, what call) error {
	body, bodyErr := json.Marshal(what)
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, c.url, bytes.NewReader(body))
	if err := errors.Join(bodyErr, err); err != nil {
		return err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return errors.New(response.Status)
	}
	return nil
}
