package proxy

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"net/url"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/clawcrew/clawcrew/core/confinement"
	"github.com/clawcrew/clawcrew/core/network"
)

// world is a made-up network. Each of its addresses leads to one of two servers on loopback.
type world struct {
	plain, secure *httptest.Server
	mutex         sync.Mutex
	events        []string
}

var names = map[string][]string{
	"api.test":    {"203.0.113.7"},
	"inside.test": {"10.0.0.5", "127.0.0.1", "169.254.0.1"},
	"mixed.test":  {"10.0.0.5", "2001:db8::1", "203.0.113.8"},
	"mirror.test": {"10.0.0.6"},
}

var policy = network.Policy{
	Hosts:      []string{"api.test", "inside.test", "mixed.test", "169.254.0.1"},
	Mirrors:    []string{"mirror.test"},
	LocalPorts: []int{5432},
}

func (w *world) note(event string) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	w.events = append(w.events, event)
}

func (w *world) seen() string {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	return strings.Join(w.events, "; ")
}

func (w *world) lookup(_ context.Context, _, host string) (addresses []netip.Addr, err error) {
	w.note("look up " + host)
	for _, address := range names[host] {
		addresses = append(addresses, netip.MustParseAddr(address))
	}
	if addresses == nil {
		return nil, errors.New("no such host")
	}
	return addresses, nil
}

func (w *world) dial(_ context.Context, _, address string) (net.Conn, error) {
	w.note("dial " + address)
	if strings.HasSuffix(address, ":443") {
		return net.Dial("tcp", w.secure.Listener.Addr().String())
	}
	return net.Dial("tcp", w.plain.Listener.Addr().String())
}

// start returns a client that goes through a new proxy.
func start(t testing.TB, handler http.HandlerFunc, upstream confinement.Upstream) (*world, *http.Client) {
	w := &world{plain: httptest.NewServer(handler), secure: httptest.NewTLSServer(handler)}
	t.Cleanup(w.plain.Close)
	t.Cleanup(w.secure.Close)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = listener.Close() })
	p := &Proxy{Policy: policy, Upstream: upstream, Lookup: w.lookup, Dial: w.dial}
	p.Decided = func(network.Target, bool) {}
	go p.Serve(listener)
	transport := &http.Transport{
		Proxy:           http.ProxyURL(&url.URL{Scheme: "http", Host: listener.Addr().String()}),
		TLSClientConfig: &tls.Config{InsecureSkipVerify: true},
	}
	t.Cleanup(transport.CloseIdleConnections)
	return w, &http.Client{Transport: transport}
}

func echo(w http.ResponseWriter, r *http.Request) {
	fmt.Fprint(w, "served ", r.RequestURI, r.Header.Get("Proxy-Authorization"), r.Header.Get("X-Forwarded-For"), ".")
}

func get(client *http.Client, address string) string {
	response, err := client.Get(address)
	if err != nil {
		return err.Error()
	}
	defer response.Body.Close()
	body, _ := io.ReadAll(response.Body)
	return string(body)
}

func TestProxyConnectsOnlyToWhatItHasChecked(t *testing.T) {
	for address, want := range map[string]struct{ answer, events string }{
		"https://api.test/a":           {"served /a.", "look up api.test; dial 203.0.113.7:443"},
		"http://API.test./a%2Fb?c;d":   {"served /a%2Fb?c;d.", "look up api.test; dial 203.0.113.7:80"},
		"https://mixed.test":           {"served", "look up mixed.test; dial 203.0.113.8:443"},
		"https://mirror.test":          {"served", "look up mirror.test; dial 10.0.0.6:443"},
		"http://s3cr3t.localhost:5432": {"served", "dial 127.0.0.1:5432"},
		"https://inside.test":          {"`inside.test` is at a private address", "look up inside.test"},
		"http://inside.test":           {"`inside.test` is at a private address", "look up inside.test"},
		"http://169.254.0.1":           {"is at a private address", ""},
		"https://s3cr3t.other.test":    {network.Refusal("s3cr3t.other.test"), ""},
		"http://other.test":            {network.Refusal("other.test"), ""},
		"https://api.test:22":          {network.Refusal("api.test:22"), ""},
		"http://127.0.0.1:18789":       {network.Refusal("127.0.0.1:18789"), ""},
		"http://2130706433":            {"is not a host", ""},
		"https://pypi.org":             {"`pypi.org` is allowed, but could not be reached", "look up pypi.org"},
	} {
		w, client := start(t, echo, confinement.Upstream{})
		if answer := get(client, address); !strings.Contains(answer, want.answer) {
			t.Errorf("%s gave %q", address, answer)
		}
		if diff := cmp.Diff(want.events, w.seen()); diff != "" {
			t.Errorf("%s: %s", address, diff)
		}
	}
}

func TestAllowedNamesGoToThePersonsProxyUnresolved(t *testing.T) {
	upstream := confinement.Upstream{HTTP: "http://me:pw@corp.test:3128", Except: "mirror.test"}
	for address, want := range map[string]struct{ answer, events string }{
		"http://api.test/a":    {"served http://api.test/aBasic bWU6cHc=.", "dial corp.test:3128"},
		"http://mirror.test/a": {"served /a.", "look up mirror.test; dial 10.0.0.6:80"},
		"http://other.test":    {"closed", ""},
		"http://169.254.0.1":   {"private", ""},
	} {
		w, client := start(t, echo, upstream)
		if answer := get(client, address); !strings.Contains(answer, want.answer) {
			t.Errorf("%s gave %q", address, answer)
		}
		if diff := cmp.Diff(want.events, w.seen()); diff != "" {
			t.Errorf("%s: %s", address, diff)
		}
	}
}

func TestRefusalByThePersonsProxyShowsNoPassword(t *testing.T) {
	refuse := func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusProxyAuthRequired) }
	_, client := start(t, refuse, confinement.Upstream{HTTPS: "me:hunter2@corp.test:3128"})
	answer := get(client, "https://api.test")
	if !strings.Contains(answer, "it answered 407") || strings.Contains(answer, "hunter2") {
		t.Errorf("it gave %q", answer)
	}
}
