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
	// RetryAfter, if set, is the header of that failure.
	RetryAfter string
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

// arguments returns the call's arguments as JSON.
func (c Call) arguments() string {
	text, _ := json.Marshal(c.Args) // Scripts hold plain data.
	return string(text)
}

// Say returns a reply that ends the turn.
func Say(text string) Reply { return Reply{Text: text} }

// Use returns a reply that calls a tool which is in the model's plain sight.
func Use(tool string, args any) Reply { return Reply{Calls: []Call{{Name: tool, Args: args}}} }

// UseDeferred returns a reply that calls a tool through the host's tool_call, unless it is in plain sight.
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
	m.rules = slices.Insert(slices.Clone(m.rules), 0, rule{match: match, reply: reply})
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

// modelAPI is one provider's way to ask and to answer.
type modelAPI struct {
	// path is how the path of a request ends.
	path   string
	parse  func(body []byte) (Request, error)
	stream func(w io.Writer, serial int, request Request, reply Reply)
}

var modelAPIs = []modelAPI{
	{path: "/chat/completions", parse: parseChat, stream: streamChat},
	{path: "/v1/messages", parse: parseMessages, stream: streamMessages},
	{path: "/responses", parse: parseResponses, stream: streamResponses},
}

func (m *Model) serve(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body) // A short body fails to parse.
	if r.Header.Get("Upgrade") != "" {
		w.WriteHeader(http.StatusUpgradeRequired) // Codex then does without a WebSocket.
		return
	}
	i := slices.IndexFunc(modelAPIs, func(api modelAPI) bool { return strings.HasSuffix(r.URL.Path, api.path) })
	if i < 0 {
		http.NotFound(w, r)
		return
	}
	api := modelAPIs[i]

	request, err := api.parse(body)
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	request.Body = body
	request.Gone = r.Context().Done()
	serial := m.Requests.add(request)

	reply := m.replyTo(request)
	if reply.Status != 0 {
		failure := fmt.Sprintf(`{"error":{"message":"scripted failure %s","type":%[1]q,"code":%[1]q}}`, reply.Code)
		if reply.RetryAfter != "" {
			w.Header().Set("Retry-After", reply.RetryAfter)
		}
		http.Error(w, failure, reply.Status)
		return
	}
	w.Header().Set("Content-Type", "text/event-stream")
	api.stream(w, serial, request, reply)
}

// replyTo returns the reply of the newest rule that matches a request.
func (m *Model) replyTo(request Request) Reply {
	// A rule may block, so it runs outside the lock.
	m.mu.Lock()
	rules := m.rules
	m.mu.Unlock()

	i := slices.IndexFunc(rules, func(r rule) bool { return r.match(request) })
	if i < 0 {
		return Say("ok")
	}
	reply := rules[i].reply(request)
	reply.Calls = slices.Clone(reply.Calls)
	for i, call := range reply.Calls {
		reply.Calls[i] = request.directIfInSight(call)
	}
	return reply
}

// object is a JSON object.
type object = map[string]any
