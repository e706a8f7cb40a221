package proxy

import (
	"context"
	"io"
	"net"
	"net/http"
	"net/url"

	"github.com/clawcrew/clawcrew/core/network"
)

// tunnel answers a CONNECT. The upstream is nil if the target is reached directly.
func (p *Proxy) tunnel(w http.ResponseWriter, r *http.Request, target network.Target, upstream *url.URL) {
	server, err := p.connect(r.Context(), target, upstream)
	if err != nil {
		fail(w, r, err)
		return
	}
	defer server.Close()
	client, buffered, err := http.NewResponseController(w).Hijack()
	if err != nil {
		return // The asker has gone.
	}
	defer client.Close()
	if _, err := io.WriteString(client, "HTTP/1.1 200 Connected\r\n\r\n"); err != nil {
		return
	}
	// The client may have begun to talk without waiting for that answer.
	if _, err := io.CopyN(server, buffered, int64(buffered.Reader.Buffered())); err != nil {
		return
	}
	join(client, server)
}

// Forward joins each connection that comes to a listener with a port of this machine, until the listener is closed.
func (p *Proxy) Forward(listener net.Listener, target network.Target) {
	for {
		client, err := listener.Accept()
		if err != nil {
			return
		}
		go func() {
			defer client.Close()
			server, err := p.connect(context.Background(), target, nil)
			if err != nil {
				return // The client sees its connection close.
			}
			defer server.Close()
			join(client, server)
		}()
	}
}

// join copies in both directions, until each side has said all that it will.
func join(a, b net.Conn) {
	done := make(chan struct{})
	go func() {
		defer close(done)
		pour(a, b)
	}()
	pour(b, a)
	<-done
}

// pour copies in one direction, and passes its end on. The other direction stays open, unless this one has broken.
func pour(to, from net.Conn) {
	_, err := io.Copy(to, from)
	half, canHalfClose := to.(interface{ CloseWrite() error })
	if err != nil || !canHalfClose {
		_ = to.Close()
		return
	}
	_ = half.CloseWrite()
}
