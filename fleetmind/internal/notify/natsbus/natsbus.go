// Package natsbus carries FleetMind's events over core NATS. It promises no
// delivery: an event only hurries a look at the ledger.
package natsbus

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/clawcrew/clawcrew/core/outbox"
)

const timeout = 2 * time.Second

// Bus says how to reach NATS. It holds no connection.
type Bus struct {
	Servers []string
	Prefix  string
	// CredsFile and Token are ways to log in. A server's URL may hold another.
	CredsFile, Token string
	// TLS insists on TLS, which a tls:// URL or any of the files does too.
	TLS                       bool
	CAFile, CertFile, KeyFile string
	// Redial is the wait between tries to connect. It defaults to a second.
	Redial time.Duration
}

// Validate finds what can never work. Its error holds no secret.
func (b *Bus) Validate() error {
	for token := range strings.SplitSeq(b.Prefix, ".") {
		if token == "" || strings.ContainsAny(token, "*> \t\r\n") {
			const advice = "leave out spaces, wildcards and stray dots"
			return fmt.Errorf("subjectPrefix %q is not a NATS subject; %s", b.Prefix, advice)
		}
	}
	if i := slices.IndexFunc(b.urls(), func(u *url.URL) bool { return u == nil }); i >= 0 {
		const advice = "percent-escape any password in it"
		return fmt.Errorf("NATS server %d is not one URL such as nats://host:4222; %s", i+1, advice)
	}
	if (b.CertFile == "") != (b.KeyFile == "") {
		return errors.New("a NATS client certificate needs both certFile and keyFile")
	}
	return nil
}

// urls returns the servers, with nil for each that is not a URL.
func (b *Bus) urls() []*url.URL {
	var urls []*url.URL
	for _, server := range b.Servers {
		urls = append(urls, parseServer(server))
	}
	return urls
}

// parseServer returns nil for an address in which part of a password could be taken for the host.
func parseServer(server string) *url.URL {
	server = strings.TrimSpace(server)
	if strings.Contains(server, ",") { // The client splits its list of servers there.
		return nil
	}
	if !strings.Contains(server, "://") {
		server = "nats://" + server
	}
	u, err := url.Parse(server)
	if err != nil || u.Hostname() == "" {
		return nil
	}
	if strings.Contains(u.Path+u.RawQuery+u.Fragment, "@") { // A password was not escaped.
		return nil
	}
	return u
}

// String names the servers, without their credentials.
func (b *Bus) String() string {
	var hosts []string
	for _, u := range b.urls() {
		if u != nil {
			hosts = append(hosts, u.Host)
		}
	}
	return strings.Join(hosts, ", ")
}

func (b *Bus) connect(options ...nats.Option) (*nats.Conn, error) {
	// The client's own complaint about a URL would quote the password in it.
	if err := b.Validate(); err != nil {
		return nil, err
	}
	options = append(options, nats.Name("fleetmind-delegation"), nats.Timeout(timeout))
	if b.CredsFile != "" {
		options = append(options, nats.UserCredentials(b.CredsFile))
	}
	if b.Token != "" {
		options = append(options, nats.Token(b.Token))
	}
	if b.TLS {
		options = append(options, nats.Secure())
	}
	if b.CAFile != "" {
		options = append(options, nats.RootCAs(b.CAFile))
	}
	if b.CertFile != "" {
		options = append(options, nats.ClientCert(b.CertFile, b.KeyFile))
	}
	conn, err := nats.Connect(strings.Join(b.Servers, ","), options...)
	if err != nil {
		return nil, fmt.Errorf("cannot connect to NATS at %s: %w", b, err)
	}
	return conn, nil
}

// confirm sends something about a subject, and waits until the server has dealt
// with it. A denied publish or subscription is not an error of the call that made it.
func confirm(conn *nats.Conn, subject string, send func() error) error {
	before := conn.LastError()
	if err := send(); err != nil {
		return err
	}
	if err := conn.FlushTimeout(timeout); err != nil {
		return err
	}
	//nolint:errorlint // Each refusal is a new value, and the last one stays for good.
	if err := conn.LastError(); err != nil && err != before && strings.Contains(err.Error(), strconv.Quote(subject)) {
		return err
	}
	return nil
}

// connectOnce connects for one job. It keeps the client from printing errors that the caller will report.
func (b *Bus) connectOnce() (*nats.Conn, error) {
	return b.connect(nats.NoReconnect(), nats.ErrorHandler(func(*nats.Conn, *nats.Subscription, error) {}))
}

// Publish sends an event once: over a listener's connection if that is up, and else over one made for the purpose.
func (b *Bus) Publish(_ context.Context, event outbox.BusEvent) (err error) {
	shared, _ := listening.Load(b.settings())
	conn, ok := shared.(*nats.Conn)
	if !ok || !conn.IsConnected() {
		conn, err = b.connectOnce()
		if err != nil {
			return err
		}
		defer conn.Close()
	}
	subject := event.Subject(b.Prefix)
	return confirm(conn, subject, func() error { return conn.Publish(subject, event.Encode()) })
}

// Check connects, and subscribes to the subjects, to see that it can.
func (b *Bus) Check(subjects []string) error {
	conn, err := b.connectOnce()
	if err != nil {
		return err
	}
	defer conn.Close()
	for _, subject := range subjects {
		_, err := subscribe(conn, subject, func(*nats.Msg) {})
		excused := b.optional(subject) && errors.Is(err, nats.ErrPermissionViolation)
		if err != nil && !excused {
			return err
		}
	}
	return nil
}

// optional reports whether a subject is for wakes. Those are ours alone, and so are denied to a
// NATS user whose permissions were written for FleetMind.
func (b *Bus) optional(subject string) bool {
	return strings.HasPrefix(subject, b.Prefix+"."+string(outbox.Wake)+".")
}

// subscribe returns a subscription that the server has taken.
func subscribe(conn *nats.Conn, subject string, handle nats.MsgHandler) (sub *nats.Subscription, err error) {
	err = confirm(conn, subject, func() (err error) {
		sub, err = conn.Subscribe(subject, handle)
		return err
	})
	if err != nil && sub != nil {
		_ = sub.Unsubscribe() // Else the client would send it again on reconnecting.
		sub = nil
	}
	return sub, err
}
