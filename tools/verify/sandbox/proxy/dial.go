package proxy

import (
	"context"
	"errors"
	"net"
	"net/netip"
	"net/url"
	"slices"
	"time"

	"github.com/clawcrew/clawcrew/core/network"
)

// dialTimeout is how long one of a host's addresses gets, before the next is tried.
const dialTimeout = 10 * time.Second

var errNotPublic = errors.New("it has no public address")

// connect reaches an allowed target, through the upstream if there is one.
func (p *Proxy) connect(ctx context.Context, target network.Target, upstream *url.URL) (net.Conn, error) {
	if upstream != nil {
		return p.connectThrough(ctx, upstream, target)
	}
	addresses, err := p.addresses(ctx, target)
	if err != nil {
		return nil, err
	}
	var failures []error
	for _, address := range addresses {
		limited, cancel := context.WithTimeout(ctx, dialTimeout)
		conn, err := p.Dial(limited, "tcp", netip.AddrPortFrom(address, uint16(target.Port)).String())
		cancel()
		if err == nil {
			return conn, nil
		}
		failures = append(failures, err)
	}
	return nil, errors.Join(failures...)
}

// dialDirectly is connect, as an http.Transport calls it.
func (p *Proxy) dialDirectly(ctx context.Context, _, hostPort string) (net.Conn, error) {
	target, err := network.ParseTarget(hostPort, 80)
	if err != nil {
		return nil, err
	}
	return p.connect(ctx, target, nil)
}

// addresses returns those of a target's addresses at which it is allowed. There is at least one.
func (p *Proxy) addresses(ctx context.Context, target network.Target) ([]netip.Addr, error) {
	found, err := p.resolve(ctx, target)
	if err != nil {
		return nil, err
	}
	anywhere := p.Policy.Decide(target) == network.Anywhere
	var allowed []netip.Addr
	for _, address := range found {
		if anywhere || network.IsPublic(address) {
			allowed = append(allowed, address.Unmap())
		}
	}
	if len(allowed) == 0 {
		return nil, errNotPublic
	}
	// IPv4 comes first, because many machines have an IPv6 route that leads nowhere.
	slices.SortStableFunc(allowed, func(a, b netip.Addr) int { return a.BitLen() - b.BitLen() })
	return allowed, nil
}

func (p *Proxy) resolve(ctx context.Context, target network.Target) ([]netip.Addr, error) {
	if address, err := netip.ParseAddr(target.Host); err == nil {
		return []netip.Addr{address}, nil
	}
	if target.IsThisMachine() { // A resolver might send a name below localhost out to the network.
		return []netip.Addr{netip.MustParseAddr("127.0.0.1"), netip.IPv6Loopback()}, nil
	}
	return p.Lookup(ctx, "ip", target.Host)
}
