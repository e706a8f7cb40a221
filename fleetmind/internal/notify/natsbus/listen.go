package natsbus

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/clawcrew/clawcrew/core/outbox"
)

// A denied subscription is asked for again after so many times Bus.Redial. Each
// refusal is a line in the server's log, and one of an optional subject may be for good.
const askAgain, askAgainOptional = 3, 60

// Listener is a service that hears events. Neither method may block.
type Listener interface {
	Notify(outbox.BusEvent)
	// Sweep is called on each connection, since events may have been missed.
	Sweep()
}

// listening holds this process's long-lived connections, by Bus.settings. They
// know the members of a cluster that the config does not name.
var listening sync.Map

func (b *Bus) settings() string { return fmt.Sprintf("%#v", *b) }

func (b *Bus) redial() time.Duration { return cmp.Or(b.Redial, time.Second) }

// Listen passes the events on some subjects to a listener until ctx ends. The
// client reconnects by itself, to any member of the cluster. This loop is for the
// first connection, and for one that the client gives up.
func (b *Bus) Listen(ctx context.Context, subjects []string, to Listener, log *slog.Logger) {
	var told string
	for ctx.Err() == nil {
		s := &session{
			bus:           b,
			to:            to,
			log:           log,
			subscriptions: map[string]*subscription{},
			wakeups:       make(chan struct{}, 1),
		}
		for _, subject := range subjects {
			s.subscriptions[subject] = &subscription{}
		}
		if conn, err := b.connect(s.options()...); err == nil {
			told = ""
			s.run(ctx, conn, subjects)
		} else if err.Error() != told {
			told = err.Error()
			s.outOfReach(err)
		}
		select {
		case <-ctx.Done():
		case <-time.After(b.redial()):
		}
	}
}

// session is one client, through all of its reconnections.
type session struct {
	bus     *Bus
	to      Listener
	log     *slog.Logger
	wakeups chan struct{}

	mu            sync.Mutex // guards the fields below, and each subscription's denied
	subscriptions map[string]*subscription
	reconnected   bool
	lastError     string
}

type subscription struct {
	// denied says that the server has refused or dropped it since we last looked.
	denied bool
	// active is nil while the server is not known to have it.
	active *nats.Subscription
	next   time.Time // when to ask again
	warned bool
}

func (s *session) options() []nats.Option {
	return []nats.Option{
		nats.MaxReconnects(-1), nats.ReconnectWait(s.bus.redial()), nats.IgnoreAuthErrorAbort(),
		nats.ReconnectBufSize(-1),           // A publish during an outage fails, and is not sent late.
		nats.PingInterval(20 * time.Second), // The default takes minutes to notice a dead peer.
		nats.DisconnectErrHandler(func(conn *nats.Conn, err error) {
			if !conn.IsClosed() {
				s.outOfReach(fmt.Errorf("the connection to %s was lost: %w", s.bus, cmp.Or(err, nats.ErrDisconnected)))
			}
		}),
		nats.ReconnectHandler(func(*nats.Conn) { s.note(func() { s.reconnected, s.lastError = true, "" }) }),
		nats.ClosedHandler(func(*nats.Conn) { s.note(func() {}) }),
		nats.ErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) { s.note(func() { s.heard(err) }) }),
	}
}

func (s *session) outOfReach(err error) {
	s.log.Warn("NATS is out of reach; working from the ledger, and trying again", "error", err)
}

// note makes a change, and has run look at it.
func (s *session) note(change func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change()
	select {
	case s.wakeups <- struct{}{}:
	default:
	}
}

// heard takes an error from the server, which is the only sign that it has dropped a subscription.
func (s *session) heard(err error) {
	if errors.Is(err, nats.ErrPermissionViolation) {
		for subject, sub := range s.subscriptions {
			sub.denied = sub.denied || strings.Contains(err.Error(), "Subscription to "+strconv.Quote(subject))
		}
	} else if err.Error() != s.lastError {
		s.lastError = err.Error()
		s.log.Warn("NATS reported an error", "error", err)
	}
}

// run keeps the subscriptions up until ctx ends or the client gives up.
func (s *session) run(ctx context.Context, conn *nats.Conn, subjects []string) {
	defer conn.Close()
	listening.Store(s.bus.settings(), conn)
	defer listening.CompareAndDelete(s.bus.settings(), conn)
	for ctx.Err() == nil && !conn.IsClosed() {
		s.mu.Lock()
		missed := s.reconnected
		s.reconnected = false
		s.mu.Unlock()
		var heard []string
		var retry <-chan time.Time
		for _, subject := range subjects {
			renewed, active := s.keep(conn, subject)
			if missed = missed || renewed; active {
				heard = append(heard, subject)
			} else {
				retry = time.After(askAgain * s.bus.redial())
			}
		}
		if missed {
			s.log.Info("listening to NATS", "server", conn.ConnectedAddr(), "subjects", strings.Join(heard, " "))
			s.to.Sweep()
		}
		select {
		case <-ctx.Done():
		case <-s.wakeups:
		case <-retry:
		}
	}
}

// keep subscribes to a subject, unless the server has that subscription or refused it a moment ago.
func (s *session) keep(conn *nats.Conn, subject string) (renewed, active bool) {
	s.mu.Lock()
	sub := s.subscriptions[subject]
	denied := sub.denied
	sub.denied = false
	s.mu.Unlock()
	if sub.active != nil && denied {
		_ = sub.active.Unsubscribe() // The server has dropped it already.
		sub.active = nil
	}
	if sub.active != nil || time.Now().Before(sub.next) || !conn.IsConnected() {
		return false, sub.active != nil
	}
	var err error
	if sub.active, err = subscribe(conn, subject, s.handle); err == nil {
		sub.warned = false
		return true, true
	}
	wait := time.Duration(askAgain)
	if s.bus.optional(subject) && errors.Is(err, nats.ErrPermissionViolation) {
		wait = askAgainOptional
	}
	if !sub.warned {
		s.log.Warn(
			"NATS refuses a subscription; working from the ledger, and asking again",
			"subject",
			subject,
			"error",
			err,
		)
	}
	sub.next, sub.warned = time.Now().Add(wait*s.bus.redial()), true
	return false, false
}

func (s *session) handle(msg *nats.Msg) {
	if event, err := outbox.ParseBusEvent(msg.Data); err != nil {
		s.log.Warn("dropped a malformed event", "subject", msg.Subject, "error", err)
	} else {
		s.to.Notify(event)
	}
}
