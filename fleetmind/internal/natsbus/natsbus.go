// Package natsbus carries FleetMind's events over core NATS. It promises no
// delivery: an event only hurries a look at the ledger.
package natsbus

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/clawcrew/clawcrew/core/task"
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
			return fmt.Errorf("subjectPrefix %q is not a NATS subject; leave out spaces, wildcards and stray dots", b.Prefix)
		}
	}
	if i := slices.IndexFunc(b.urls(), func(u *url.URL) bool { return u == nil }); i >= 0 {
		return fmt.Errorf("NATS server %d is not one URL such as nats://host:4222; percent-escape any password in it", i+1)
	}
	if (b.CertFile == "") != (b.KeyFile == "") {
		return errors.New("a NATS client certificate needs both certFile and keyFile")
	}
	return nil
}

// urls returns the servers, with nil for each that is not a URL.
func (b *Bus) urls() (urls []*url.URL) {
	for _, server := range b.Servers {
		if server = strings.TrimSpace(server); !strings.Contains(server, "://") {
			server = "nats://" + server
		}
		u, err := url.Parse(server)
		// The client splits at commas, and would take part of a password for a host. So
		// would we, where an @ after the host shows that a password was not escaped.
		if err != nil || u.Hostname() == "" || strings.Contains(server, ",") || strings.Contains(u.Path+u.RawQuery+u.Fragment, "@") {
			u = nil
		}
		urls = append(urls, u)
	}
	return urls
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
	options = append(options, nats.Name("fleetmind-delegation"), nats.Timeout(timeout), nats.NoReconnect())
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

// confirm waits until the server has dealt with all that was sent. A denied
// publish or subscription is not an error of the call that made it.
func confirm(conn *nats.Conn) error {
	if err := conn.FlushTimeout(timeout); err != nil {
		return err
	}
	return conn.LastError()
}

// quiet keeps the client from printing errors that its caller will report.
var quiet = nats.ErrorHandler(func(*nats.Conn, *nats.Subscription, error) {})

// Publish sends an event once. It connects for the purpose: moves are rare, and
// a client that buffered across an outage could not say whether it had sent.
func (b *Bus) Publish(_ context.Context, event task.Event) error {
	conn, err := b.connect(quiet)
	if err != nil {
		return err
	}
	defer conn.Close()
	if err := conn.Publish(event.Subject(b.Prefix), event.Encode()); err != nil {
		return err
	}
	return confirm(conn)
}

// Check connects, and subscribes to the subjects, to see that it can.
func (b *Bus) Check(subjects []string) error {
	conn, err := b.connect(quiet)
	if err != nil {
		return err
	}
	defer conn.Close()
	return b.subscribe(conn, subjects, func(*nats.Msg) {})
}

// subscribe can do without the wake subject, which is ours alone, and is denied
// to a NATS user whose permissions were written for FleetMind.
func (b *Bus) subscribe(conn *nats.Conn, subjects []string, handle nats.MsgHandler) error {
	for _, subject := range subjects {
		if _, err := conn.Subscribe(subject, handle); err != nil {
			return err
		}
		optional := strings.HasPrefix(subject, b.Prefix+"."+string(task.Wake)+".")
		if err := confirm(conn); err != nil && (!optional || !errors.Is(err, nats.ErrPermissionViolation)) {
			return err
		}
	}
	return nil
}

// Listener is a service that hears events. Neither method may block.
type Listener interface {
	Ring(task.Event)
	// Sweep is called on each connection, since events may have been missed.
	Sweep()
}

// Listen passes the events on some subjects to a listener until ctx ends,
// connecting again for as long as it takes.
func (b *Bus) Listen(ctx context.Context, subjects []string, to Listener, log *slog.Logger) {
	var told string
	for ctx.Err() == nil {
		err := b.listenOnce(ctx, subjects, to, log, func() { told = "" })
		if ctx.Err() == nil && err.Error() != told {
			told = err.Error()
			log.Warn("NATS is out of reach; working from the ledger, and trying again", "error", err)
		}
		select {
		case <-ctx.Done():
		case <-time.After(cmp.Or(b.Redial, time.Second)):
		}
	}
}

func (b *Bus) listenOnce(ctx context.Context, subjects []string, to Listener, log *slog.Logger, connected func()) error {
	closed := make(chan struct{})
	conn, err := b.connect(
		nats.PingInterval(20*time.Second), // The default takes minutes to notice a dead peer.
		nats.ClosedHandler(func(*nats.Conn) { close(closed) }),
		nats.ErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) {
			log.Warn("NATS reported an error", "error", err)
		}))
	if err != nil {
		return err
	}
	defer conn.Close()
	err = b.subscribe(conn, subjects, func(msg *nats.Msg) {
		if event, err := task.ParseEvent(msg.Data); err != nil {
			log.Warn("dropped a malformed event", "subject", msg.Subject, "error", err)
		} else {
			to.Ring(event)
		}
	})
	if err != nil {
		return err
	}
	connected()
	log.Info("listening to NATS", "servers", b.String(), "subjects", strings.Join(subjects, " "))
	to.Sweep()
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-closed:
		return fmt.Errorf("the connection to %s was lost", b)
	}
}
