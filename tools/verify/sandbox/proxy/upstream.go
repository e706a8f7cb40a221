package proxy

import (
	"bufio"
	"cmp"
	"context"
	"crypto/tls"
	"encoding/base64"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"time"

	"golang.org/x/net/http/httpproxy"
	socks "golang.org/x/net/proxy"

	"github.com/clawcrew/clawcrew/core/network"
)

// upstreamFor returns the person's proxy for a target, or nil if the target is reached directly.
func (p *Proxy) upstreamFor(target network.Target, tunnelled bool) (*url.URL, error) {
	if target.IsThisMachine() {
		return nil, nil
	}
	address, err := netip.ParseAddr(target.Host)
	if err == nil && !network.IsPublic(address) && p.Policy.Decide(target) != network.Anywhere {
		return nil, errNotPublic
	}
	asked := &url.URL{Scheme: "http", Host: target.HostPort()}
	if tunnelled {
		asked.Scheme = "https"
	}
	config := httpproxy.Config{HTTPProxy: p.Upstream.HTTP, HTTPSProxy: p.Upstream.HTTPS, NoProxy: p.Upstream.Except}
	upstream, err := config.ProxyFunc()(asked)
	if err != nil { // That error would quote the address, with its password.
		return nil, errors.New("the address of this machine's own proxy is not valid")
	}
	return upstream, nil
}

func (p *Proxy) upstreamOfRequest(r *http.Request) (*url.URL, error) {
	target, err := targetOf(r)
	if err != nil {
		return nil, err
	}
	return p.upstreamFor(target, false)
}

// connectThrough asks the person's proxy for a tunnel to a target.
func (p *Proxy) connectThrough(ctx context.Context, upstream *url.URL, target network.Target) (net.Conn, error) {
	if upstream.Scheme != "http" && upstream.Scheme != "https" {
		dialer, err := socks.FromURL(upstream, socks.Direct)
		if err != nil {
			return nil, err
		}
		return dialer.Dial("tcp", target.HostPort())
	}
	port := cmp.Or(upstream.Port(), upstream.Scheme)
	conn, err := p.Dial(ctx, "tcp", net.JoinHostPort(upstream.Hostname(), port))
	if err != nil {
		return nil, err
	}
	if upstream.Scheme == "https" {
		conn = tls.Client(conn, &tls.Config{ServerName: upstream.Hostname()})
	}
	if err := askForTunnel(conn, upstream.User, target); err != nil {
		conn.Close()
		return nil, fmt.Errorf("ask this machine's own proxy: %w", err)
	}
	return conn, nil
}

func askForTunnel(conn net.Conn, user *url.Userinfo, target network.Target) error {
	if err := conn.SetDeadline(time.Now().Add(time.Minute)); err != nil {
		return err
	}
	request := &http.Request{Method: http.MethodConnect, URL: &url.URL{Host: target.HostPort()}, Header: http.Header{}}
	if user != nil {
		password, _ := user.Password()
		credentials := base64.StdEncoding.EncodeToString([]byte(user.Username() + ":" + password))
		request.Header.Set("Proxy-Authorization", "Basic "+credentials)
	}
	if err := request.Write(conn); err != nil {
		return err
	}
	reader := bufio.NewReader(byteByByte{conn})
	response, err := http.ReadResponse(reader, request) //nolint:bodyclose // Its body is the tunnel.
	if err != nil {
		return err
	}
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("it answered %d", response.StatusCode)
	}
	return conn.SetDeadline(time.Time{})
}

// byteByByte keeps a buffered reader from taking what follows the headers: the first words of the target.
type byteByByte struct{ conn net.Conn }

func (b byteByByte) Read(buffer []byte) (int, error) { return b.conn.Read(buffer[:1]) }
