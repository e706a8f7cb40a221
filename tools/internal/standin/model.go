package standin

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
)

// Model is a scripted model behind OpenAI's chat and responses APIs, and Anthropic's messages API. A request that
// no rule matches is answered "ok".
type Model struct {
	*httptest.Server
	Requests Journal[Request]

	mu    sync.Mutex
	rules []rule
}

type rule struct {
	match func(Request) bool
	reply func(Request) Reply
}

// Reply is one message of the model's: text, or calls of tools.
type Reply struct {
	Text  string
	Calls []Call
	// Status, if set, fails the request with that HTTP status, and Code is the error's code.
	Status int
	Code   string
	// CutOff ends the text as a model does at its output limit.
	CutOff bool
	// Tokens, if set, is the usage that the reply reports.
	// One of them is output, Cached are input from the cache, and the rest are other input.
	Tokens, Cached int
}

// Costing returns the reply with a report that it took so many tokens.
func (r Reply) Costing(tokens int) Reply {
	r.Tokens = tokens
	return r
}

// Call is a call of a tool. Args may be a json.RawMessage, for exact bytes.
type Call struct {
	Name string
	Args any
}

// Say is a reply that ends the turn.
func Say(text string) Reply { return Reply{Text: text} }

// Use is a reply that calls a tool which is in the model's plain sight.
func Use(tool string, args any) Reply { return Reply{Calls: []Call{{tool, args}}} }

// UseDeferred is a reply that calls a tool through the host's tool_call, unless it is in plain sight.
func UseDeferred(tool string, args any) Reply {
	return Use("tool_call", map[string]any{"id": tool, "args": args})
}

// NewModel starts a model with no rules.
func NewModel() *Model {
	m := &Model{}
	m.Server = httptest.NewServer(http.HandlerFunc(m.serve))
	return m
}

// On adds a rule, which goes before the earlier ones. reply may block.
func (m *Model) On(match func(Request) bool, reply func(Request) Reply) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.rules = slices.Insert(slices.Clone(m.rules), 0, rule{match, reply})
}

// Script plays steps, one a request, in any turn whose prompt holds marker.
// After the last step the model says "done".
func (m *Model) Script(marker string, steps ...Reply) {
	m.On(Prompted(marker), func(r Request) Reply {
		if step := r.Step(); step < len(steps) {
			return steps[step]
		}
		return Say("done")
	})
}

func (m *Model) serve(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body) // A short body fails to parse.
	parse, stream := parseChat, streamChat
	switch {
	case r.Header.Get("Upgrade") != "":
		w.WriteHeader(http.StatusUpgradeRequired) // Codex then does without a WebSocket.
		return
	case strings.HasSuffix(r.URL.Path, "/v1/messages"):
		parse, stream = parseMessages, streamMessages
	case strings.HasSuffix(r.URL.Path, "/responses"):
		parse, stream = parseResponses, streamResponses
	case !strings.HasSuffix(r.URL.Path, "/chat/completions"):
		http.NotFound(w, r)
		return
	}
	request, err := parse(body)
	request.Body, request.Gone = body, r.Context().Done()
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	serial := m.Requests.add(request)
	m.mu.Lock()
	rules := m.rules
	m.mu.Unlock()
	reply := Say("ok")
	if i := slices.IndexFunc(rules, func(r rule) bool { return r.match(request) }); i >= 0 {
		reply = rules[i].reply(request)
	}
	reply.Calls = slices.Clone(reply.Calls)
	for i, call := range reply.Calls {
		reply.Calls[i] = request.inSight(call)
	}
	if reply.Status != 0 {
		http.Error(
			w,
			fmt.Sprintf(`{"error":{"message":"scripted failure %s","type":%[1]q,"code":%[1]q}}`, reply.Code),
			reply.Status,
		)
		return
	}
	w.Header().Set("Content-Type", "text/event-stream")
	stream(w, serial, request, reply)
}

type object = map[string]any

func streamChat(w io.Writer, serial int, _ Request, reply Reply) {
	delta, finish := object{"role": "assistant", "content": reply.Text}, "stop"
	if reply.CutOff {
		finish = "length"
	}
	var calls []object
	for i, call := range reply.Calls {
		args, _ := json.Marshal(call.Args) // Scripts hold plain data.
		calls = append(calls, object{
			"index": i, "id": fmt.Sprintf("call_%d_%d", serial, i), "type": "function",
			"function": object{"name": call.Name, "arguments": string(args)},
		})
		delta["tool_calls"], finish = calls, "tool_calls"
	}
	chunks := []object{
		{"choices": []object{{"index": 0, "delta": delta}}},
		{"choices": []object{{"index": 0, "delta": object{}, "finish_reason": finish}}},
	}
	if reply.Tokens > 0 {
		usage := object{
			"prompt_tokens":         reply.Tokens - 1,
			"completion_tokens":     1,
			"total_tokens":          reply.Tokens,
			"prompt_tokens_details": object{"cached_tokens": reply.Cached},
		}
		chunks = append(chunks, object{"choices": []object{}, "usage": usage})
	}
	for _, chunk := range chunks {
		chunk["id"], chunk["object"] = fmt.Sprint("reply-", serial), "chat.completion.chunk"
		text, _ := json.Marshal(chunk)
		fmt.Fprintf(w, "data: %s\n\n", text)
	}
	fmt.Fprint(w, "data: [DONE]\n\n")
}
