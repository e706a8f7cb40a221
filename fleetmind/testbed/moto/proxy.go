package moto

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
)

// Request is one call of the DynamoDB API.
type Request struct {
	// Op is the operation, such as "GetItem".
	Op    string
	Table string
	Body  []byte
}

// Writes reports whether the request changes items.
func (r Request) Writes() bool {
	return r.Op == "PutItem" || r.Op == "UpdateItem" || r.Op == "TransactWriteItems"
}

// Fault is what the proxy does to a request.
type Fault int

// The faults. Only None and LoseReply let the request take effect.
const (
	None Fault = iota
	// Throttle refuses it for want of capacity.
	Throttle
	// Conflict refuses it for clashing with a transaction.
	Conflict
	// LoseReply passes it on, then hangs up.
	LoseReply
	// Down hangs up.
	Down
	// Deny refuses it as IAM would.
	Deny
)

// Proxy is the endpoint for clients. Its counts and faults are kept by table, so
// tests that each have a table can share it.
type Proxy struct {
	URL    string
	moto   *Server
	server *httptest.Server

	mu     sync.Mutex
	counts map[string]map[string]int
	faults map[string]func(Request) Fault
}

// Proxy starts a proxy. Close it afterwards.
func (s *Server) Proxy() *Proxy {
	p := &Proxy{moto: s, counts: map[string]map[string]int{}, faults: map[string]func(Request) Fault{}}
	p.server = httptest.NewServer(p)
	p.URL = p.server.URL
	return p
}

// Close stops the proxy.
func (p *Proxy) Close() { p.server.Close() }

// Env returns the environment that points an AWS client at the proxy.
func (p *Proxy) Env() []string { return Env(p.URL) }

// Setenv points this process's AWS clients at the proxy.
func (p *Proxy) Setenv() error { return Setenv(p.URL) }

// Inject has decide choose the fault for each request on a table; nil ends that.
// It is called concurrently, before the request takes its turn, and may block.
func (p *Proxy) Inject(table string, decide func(Request) Fault) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.faults[table] = decide
}

// Count returns the requests on a table since the last call, by operation.
func (p *Proxy) Count(table string) map[string]int {
	p.mu.Lock()
	defer p.mu.Unlock()
	counts := p.counts[table]
	delete(p.counts, table)
	return counts
}

// ServeHTTP answers one request.
func (p *Proxy) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return // The client has gone.
	}
	_, op, _ := strings.Cut(r.Header.Get("X-Amz-Target"), ".")
	request := Request{Op: op, Table: tableOf(body), Body: body}
	fault := p.admit(request)
	switch fault {
	case Throttle:
		refuse(w, op, "ProvisionedThroughputExceededException", "ThrottlingError")
	case Conflict:
		refuse(w, op, "TransactionConflictException", "TransactionConflict")
	case Deny:
		refuse(w, "", "AccessDeniedException", "")
	case Down:
		panic(http.ErrAbortHandler)
	case None, LoseReply:
		answer, err := p.moto.forward(r.Header, body)
		if err != nil || fault == LoseReply {
			panic(http.ErrAbortHandler)
		}
		maps.Copy(w.Header(), answer.header)
		w.Header().Del("Connection")
		w.WriteHeader(answer.status)
		_, _ = w.Write(answer.body) // The client may have gone.
	}
}

func (p *Proxy) admit(r Request) Fault {
	p.mu.Lock()
	if p.counts[r.Table] == nil {
		p.counts[r.Table] = map[string]int{}
	}
	p.counts[r.Table][r.Op]++
	decide := p.faults[r.Table]
	p.mu.Unlock()
	if decide == nil {
		return None
	}
	return decide(r)
}

// tableOf returns the table that a request names. For a transaction or a batch, that is any one of its tables.
func tableOf(body []byte) string {
	type named struct{ TableName string }
	var request struct {
		named
		TransactItems []map[string]named
		RequestItems  map[string]json.RawMessage
	}
	_ = json.Unmarshal(body, &request) // moto will say what is wrong with it.
	for _, step := range request.TransactItems {
		for _, action := range step {
			return action.TableName
		}
	}
	for table := range request.RequestItems {
		return table
	}
	return request.TableName
}

// refuse answers with an exception or, for a transaction, a cancellation for the reason.
func refuse(w http.ResponseWriter, op, exception, reason string) {
	answer := map[string]any{"message": "injected"}
	if op == "TransactWriteItems" {
		exception = "TransactionCanceledException"
		answer["CancellationReasons"] = []map[string]string{{"Code": reason}, {"Code": "None"}}
	}
	answer["__type"] = "com.amazonaws.dynamodb.v20120810#" + exception
	w.Header().Set("Content-Type", "application/x-amz-json-1.0")
	w.WriteHeader(http.StatusBadRequest)
	_ = json.NewEncoder(w).Encode(answer) // The client may have gone.
}

type reply struct {
	status int
	header http.Header
	body   []byte
}

// forward does not heed the client's leaving: moto would carry on regardless, out of turn.
func (s *Server) forward(header http.Header, body []byte) (reply, error) {
	request, err := http.NewRequest(http.MethodPost, s.url, bytes.NewReader(body)) //nolint:noctx // See above.
	if err != nil {
		return reply{}, err
	}
	request.Header = header.Clone()
	request.Close = true
	s.turn.Lock()
	defer s.turn.Unlock()
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return reply{}, err
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	return reply{status: response.StatusCode, header: response.Header, body: answer}, err
}

// Call makes a request as some other program would, past every proxy. in and
// out, which may be nil, have the shapes of the API's JSON.
func (s *Server) Call(op string, in, out any) error {
	body, err := json.Marshal(in)
	if err != nil {
		return err
	}

	// moto reads the region and the service from the signature, and does not check it.
	const scope = "synthetic/20260101/" + Region + "/dynamodb/aws4_request"
	header := http.Header{
		"X-Amz-Target":  {"DynamoDB_20120810." + op},
		"Content-Type":  {"application/x-amz-json-1.0"},
		"Authorization": {"AWS4-HMAC-SHA256 Credential=" + scope + ", SignedHeaders=host, Signature=0"},
	}
	answer, err := s.forward(header, body)
	switch {
	case err != nil:
		return err
	case answer.status != http.StatusOK:
		return fmt.Errorf("%s: %s", op, answer.body)
	case out == nil:
		return nil
	}
	return json.Unmarshal(answer.body, out)
}
