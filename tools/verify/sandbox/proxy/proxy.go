// Package proxy is a cell's only way out: an HTTP proxy that decides by name, and never opens TLS.
package proxy

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httputil"
	"net/netip"
	"sync"

	"github.com/clawcrew/clawcrew/core/confinement"
	"github.com/clawcrew/clawcrew/core/network"
)

// Proxy connects a cell to what its policy allows.
type Proxy struct {
	Policy network.Policy
	// Upstream is the person's own proxy, which gets the allowed names unresolved.
	Upstream confinement.Upstream
	// Decided is told of each target that is asked for, before the asker has an answer.
	Decided func(t network.Target, allowed bool)
	// Lookup and Dial are the machine's network. Dial is given only addresses that have been checked, and the upstream.
	Lookup func(ctx context.Context, network, host string) ([]netip.Addr, error)
	Dial   func(ctx context.Context, network, address string) (net.Conn, error)
}

// Serve answers the requests that come to a listener, until that is closed.
func (p *Proxy) Serve(listener net.Listener) {
	direct := forwarder(&http.Transport{DialContext: p.dialDirectly, DisableCompression: true})
	onward := forwarder(&http.Transport{DialContext: p.Dial, Proxy: p.upstreamOfRequest, DisableCompression: true})
	handle := func(w http.ResponseWriter, r *http.Request) {
		target, allowed := p.admit(w, r)
		if !allowed {
			return
		}
		upstream, err := p.upstreamFor(target, r.Method == http.MethodConnect)
		switch {
		case err != nil:
			fail(w, r, err)
		case r.Method == http.MethodConnect:
			p.tunnel(w, r, target, upstream)
		case upstream != nil:
			onward.ServeHTTP(w, r)
		default:
			direct.ServeHTTP(w, r)
		}
	}
	server := http.Server{Handler: http.HandlerFunc(handle), ErrorLog: silent}
	_ = server.Serve(listener) // It always ends with an error.
}

// silent drops what the servers would log. The asker has been told, and there is nobody else to tell.
var silent = log.New(io.Discard, "", 0)

func targetOf(r *http.Request) (network.Target, error) {
	if r.Method == http.MethodConnect {
		return network.ParseTarget(r.Host, 443)
	}
	return network.TargetOf(r.URL.String())
}

// admit returns what a request asks for. If that is not allowed, it has answered the request.
func (p *Proxy) admit(w http.ResponseWriter, r *http.Request) (target network.Target, allowed bool) {
	target, err := targetOf(r)
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return target, false
	}
	allowed = p.Policy.Decide(target) != network.Refused
	p.Decided(target, allowed)
	if !allowed {
		answer(w, http.StatusForbidden, network.Refusal(target.String()))
	}
	return target, allowed
}

// answer puts a message in the status line too, since that is all that most programs show of a proxy's refusal.
func answer(w http.ResponseWriter, status int, message string) {
	client, _, err := http.NewResponseController(w).Hijack()
	if err != nil {
		return // The asker has gone.
	}
	defer client.Close()
	const headers = "Content-Type: text/plain; charset=utf-8\r\nConnection: close\r\nContent-Length"
	fmt.Fprintf(client, "HTTP/1.1 %d %s\r\n%s: %d\r\n\r\n%s\n", status, message, headers, len(message)+1, message)
}

// fail answers a request for an allowed host that could not be reached.
func fail(w http.ResponseWriter, r *http.Request, cause error) {
	target, _ := targetOf(r) // The request has been admitted.
	if errors.Is(cause, errNotPublic) {
		const why = "`%s` is at a private address, which is closed. A person can allow that address by its number."
		answer(w, http.StatusForbidden, fmt.Sprintf(why, target))
		return
	}
	answer(w, http.StatusBadGateway, fmt.Sprintf("`%s` is allowed, but could not be reached: %q", target, cause))
}

// forwarder passes on plain HTTP requests.
func forwarder(transport *http.Transport) http.Handler {
	return &httputil.ReverseProxy{
		Rewrite:      func(r *httputil.ProxyRequest) { r.Out.URL.RawQuery = r.In.URL.RawQuery },
		Transport:    transport,
		ErrorHandler: fail,
		ErrorLog:     silent,
		BufferPool:   &buffers{},
	}
}

// buffers are larger than the standard library's, with which a download would take many more system calls.
type buffers struct{ pool sync.Pool }

func (b *buffers) Get() []byte {
	if buffer, ok := b.pool.Get().(*[]byte); ok {
		return *buffer
	}
	return make([]byte, 512<<10)
}

func (b *buffers) Put(buffer []byte) { b.pool.Put(&buffer) }
