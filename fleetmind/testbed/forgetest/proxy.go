package forgetest

import (
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"strings"
	"sync"
	"sync/atomic"
)

// Fault is what the proxy does to a request.
type Fault int

// The faults. Only None and LoseReply let the request take effect.
const (
	None Fault = iota
	// Down hangs up.
	Down
	// Broken answers 502.
	Broken
	// Slow does not answer before the client gives up.
	Slow
	// Limit answers 429, and asks for a second's wait.
	Limit
	// LoseReply passes it on, then hangs up.
	LoseReply
)

// Proxy stands before a forge's API, where it counts requests and causes faults. Git does not pass through it.
type Proxy struct {
	URL    string
	server *httptest.Server
	forge  http.Handler
	// turn is held for reading while a request is with the forge.
	turn sync.RWMutex

	mu       sync.Mutex
	requests []string
	decide   func(*http.Request) Fault
}

func newProxy(server string) *Proxy {
	scheme, host, _ := strings.Cut(server, "://")
	p := &Proxy{forge: &httputil.ReverseProxy{
		Rewrite: func(r *httputil.ProxyRequest) {
			r.Out.URL.Scheme = scheme
			r.Out.URL.Host = host
		},
		ErrorHandler: func(http.ResponseWriter, *http.Request, error) { hangUp() },
	}}
	p.server = httptest.NewServer(http.HandlerFunc(p.serve))
	p.URL = p.server.URL
	return p
}

// hangUp ends a handler, and has net/http close the connection with no answer.
func hangUp() { panic(http.ErrAbortHandler) }

// Requests returns the requests since the last call, each as its method and path.
func (p *Proxy) Requests() []string {
	p.mu.Lock()
	defer p.mu.Unlock()
	requests := p.requests
	p.requests = nil
	return requests
}

// Inject has decide choose the fault for each request from now on; nil ends that.
// It is called concurrently, and may block.
func (p *Proxy) Inject(decide func(*http.Request) Fault) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.decide = decide
}

// Set gives every request from now on one fault.
func (p *Proxy) Set(fault Fault) { p.Inject(func(*http.Request) Fault { return fault }) }

// LoseNextReply loses the reply to the next write whose path ends in suffix, which may be empty.
// It ends any other fault.
func (p *Proxy) LoseNextReply(suffix string) {
	var lost atomic.Bool
	p.Inject(func(r *http.Request) Fault {
		if r.Method == http.MethodGet || !strings.HasSuffix(r.URL.Path, suffix) {
			return None
		}
		lostBefore := lost.Swap(true)
		if lostBefore {
			return None
		}
		return LoseReply
	})
}

func (p *Proxy) admit(r *http.Request) Fault {
	p.mu.Lock()
	p.requests = append(p.requests, r.Method+" "+r.URL.Path)
	decide := p.decide
	p.mu.Unlock()
	if decide == nil {
		return None
	}
	return decide(r)
}

func (p *Proxy) serve(w http.ResponseWriter, r *http.Request) {
	switch p.admit(r) {
	case None:
		p.forward(w, r)
	case Down:
		hangUp()
	case Broken:
		http.Error(w, "Bad Gateway", http.StatusBadGateway)
	case Slow:
		_, _ = io.Copy(io.Discard, r.Body) // Only then does the server notice that the client has gone.
		<-r.Context().Done()
	case Limit:
		w.Header().Set("Retry-After", "1")
		http.Error(w, "Too Many Requests", http.StatusTooManyRequests)
	case LoseReply:
		p.forward(httptest.NewRecorder(), r)
		hangUp()
	}
}

func (p *Proxy) forward(w http.ResponseWriter, r *http.Request) {
	p.turn.RLock()
	defer p.turn.RUnlock()
	p.forge.ServeHTTP(w, r)
}
