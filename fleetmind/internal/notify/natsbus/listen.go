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
	"github.com/clawcrew/clawcrew/fleetmind/internal/ledger/inbox"
	"github.com/clawcrew/clawcrew/fleetmind/internal/ledger/panics"
)

// A denied subscription is asked for again after so many times Bus.Redial. Each refusal is a line in the server's
// log, and an optional subject may be refused for good.
const (
	askAgain         = 3
	askAgainOptional = 60
)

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

// Listen passes the events on some subjects to a listener until ctx ends. A panic is logged, and ends nothing.
func (b *Bus) Listen(ctx context.Context, subjects []string, to Listener, log *slog.Logger) {
	serve := func(ctx context.Context) { b.keepConnected(ctx, subjects, to, log) }
	inbox.Supervise(ctx, log, "the NATS listener", serve)
}

// keepConnected makes the first connection, and a new one whenever the client gives up. Short of that, the client
// reconnects by itself, to any member of the cluster.
func (b *Bus) keepConnected(ctx context.Context, subjects []string, to Listener, log *slog.Logger) {
	var logged string // so that one outage is logged once
	for ctx.Err() == nil {
		s := b.newSession(subjects, to, log)
		conn, err := b.connect(s.options()...)
		switch {
		case err == nil:
			logged = ""
			s.run(ctx, conn, subjects)
		case err.Error() != logged:
			logged = err.Error()
			s.outOfReach(err)
		}
		inbox.Sleep(ctx, b.redial())
	}
}

func (b *Bus) newSession(subjects []string, to Listener, log *slog.Logger) *session {
	s := &session{bus: b, to: to, log: log, subscriptions: map[string]*subscription{}, wakeups: make(chan struct{}, 1)}
	for _, subject := range subjects {
		s.subscriptions[subject] = &subscription{}
	}
	return s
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
		nats.MaxReconnects(-1),
		nats.ReconnectWait(s.bus.redial()),
		nats.IgnoreAuthErrorAbort(),
		nats.ReconnectBufSize(-1),           // A publish during an outage fails, and is not sent late.
		nats.PingInterval(20 * time.Second), // The default takes minutes to notice a dead peer.
		nats.DisconnectErrHandler(s.onDisconnect),
		nats.ReconnectHandler(s.onReconnect),
		nats.ClosedHandler(func(*nats.Conn) { s.wake() }),
		nats.ErrorHandler(s.onError),
	}
}

func (s *session) onDisconnect(conn *nats.Conn, err error) {
	if conn.IsClosed() {
		return
	}
	if err == nil {
		err = nats.ErrDisconnected
	}
	s.outOfReach(fmt.Errorf("the connection to %s was lost: %w", s.bus, err))
}

func (s *session) onReconnect(*nats.Conn) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.reconnected = true
	s.lastError = ""
	s.wake()
}

func (s *session) outOfReach(err error) {
	s.log.Warn("NATS is out of reach; working from the ledger, and trying again", "error", err)
}

// wake has run look at the connection and the subscriptions.
func (s *session) wake() {
	select {
	case s.wakeups <- struct{}{}:
	default:
	}
}

// onError takes an error from the server, which is the only sign that it has dropped a subscription.
func (s *session) onError(_ *nats.Conn, _ *nats.Subscription, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	defer s.wake()
	if errors.Is(err, nats.ErrPermissionViolation) {
		for subject, sub := range s.subscriptions {
			// The protocol names the subject nowhere but in this text.
			if strings.Contains(err.Error(), "Subscription to "+strconv.Quote(subject)) {
				sub.denied = true
			}
		}
		return
	}
	if err.Error() != s.lastError {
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
			if renewed {
				missed = true
			}
			if active {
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
	sub.active, err = subscribe(conn, subject, s.handle)
	if err == nil {
		sub.warned = false
		return true, true
	}
	wait := time.Duration(askAgain)
	if s.bus.optional(subject) && errors.Is(err, nats.ErrPermissionViolation) {
		wait = askAgainOptional
	}
	if !sub.warned {
		log := s.log.With("subject", subject, "error", err)
		log.Warn("NATS refuses a subscription; working from the ledger, and asking again")
	}
	sub.next = time.Now().Add(wait * s.bus.redial())
	sub.warned = true
	return false, false
}

// handle runs in a goroutine of the client's, where a panic would end the plugin.
func (s *session) handle(msg *nats.Msg) {
	err := panics.Catch(s.log, "the NATS listener", func() error {
		event, err := outbox.ParseBusEvent(msg.Data)
		if err != nil {
			return err
		}
		s.to.Notify(event)
		return nil
	})
	if err != nil && !errors.Is(err, panics.ErrPanic) {
		s.log.Warn("dropped a malformed event", "subject", msg.Subject, "error", err)
	}
}
