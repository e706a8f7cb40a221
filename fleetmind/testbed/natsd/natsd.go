// Package natsd runs a real nats-server in this process, on loopback, for tests
// and fault runs.
package natsd

import (
	"errors"
	"fmt"
	"net"
	"slices"
	"sync"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
)

// Server is a NATS server that can be stopped and started again at one address.
type Server struct {
	URL     string
	options *server.Options
	running *server.Server
}

// Start starts a server. Each function may change its options first.
func Start(adjust ...func(*server.Options)) (*Server, error) {
	s := &Server{options: &server.Options{Host: "127.0.0.1", Port: server.RANDOM_PORT, NoLog: true, NoSigs: true}}
	for _, f := range adjust {
		f(s.options)
	}
	if err := s.Resume(); err != nil {
		return nil, err
	}
	s.options.Port = s.running.Addr().(*net.TCPAddr).Port
	if cluster := s.running.ClusterAddr(); cluster != nil {
		s.options.Cluster.Port = cluster.Port
	}
	s.URL = fmt.Sprint("nats://127.0.0.1:", s.options.Port)
	return s, nil
}

// Cluster starts two servers that route to each other. Each function may change the options of both.
func Cluster(adjust ...func(*server.Options)) (first, second *Server, err error) {
	startMember := func(routes string) (*Server, error) {
		join := func(o *server.Options) {
			o.Cluster = server.ClusterOpts{Name: "test", Host: "127.0.0.1", Port: server.RANDOM_PORT}
			if routes != "" {
				o.Routes = server.RoutesFromStr(routes)
			}
		}
		return Start(append(slices.Clone(adjust), join)...)
	}
	first, err = startMember("")
	if err != nil {
		return nil, nil, err
	}
	second, err = startMember("nats://" + first.running.ClusterAddr().String())
	if err != nil {
		first.Stop()
		return nil, nil, err
	}
	return first, second, nil
}

// Reload changes the options of the running server, as an operator's reload does.
func (s *Server) Reload(adjust func(*server.Options)) error {
	adjust(s.options)
	return s.running.ReloadOptions(s.options.Clone())
}

// Members returns how many servers a client that connects now is told of.
func (s *Server) Members(options ...nats.Option) int {
	conn, err := nats.Connect(s.URL, options...)
	if err != nil {
		return 0
	}
	defer conn.Close()
	return len(conn.Servers())
}

// Stop stops the server and drops its clients.
func (s *Server) Stop() {
	s.running.Shutdown()
	s.running.WaitForShutdown()
}

// Resume starts a stopped server again.
func (s *Server) Resume() error {
	running, err := server.NewServer(s.options.Clone())
	if err != nil {
		return fmt.Errorf("configure nats-server: %w", err)
	}
	s.running = running
	s.running.Start()
	if !s.running.ReadyForConnections(30 * time.Second) {
		return errors.New("nats-server did not start")
	}
	return nil
}

// Heard reports whether anyone is subscribed to a subject.
func (s *Server) Heard(subject string) bool {
	return s.running.GlobalAccount().SubscriptionInterest(subject)
}

// Publish sends one message, as some other program would.
func (s *Server) Publish(subject, data string) error {
	conn, err := nats.Connect(s.URL)
	if err != nil {
		return err
	}
	defer conn.Close()
	if err := conn.Publish(subject, []byte(data)); err != nil {
		return fmt.Errorf("publish on %s: %w", subject, err)
	}
	return conn.Flush()
}

// Message is one message that a Tap heard.
type Message struct{ Subject, Data string }

// Tap hears every message on a server.
type Tap struct {
	conn *nats.Conn

	mu       sync.Mutex
	messages []Message
	sub      *nats.Subscription
}

// Tap starts listening. Close it afterwards.
func (s *Server) Tap() (*Tap, error) {
	conn, err := nats.Connect(s.URL, nats.MaxReconnects(-1), nats.ReconnectWait(20*time.Millisecond))
	if err != nil {
		return nil, err
	}
	sub, err := conn.SubscribeSync(">")
	if err != nil {
		conn.Close()
		return nil, fmt.Errorf("subscribe to every subject: %w", err)
	}

	// Once the flush is answered, the server knows of the subscription.
	return &Tap{conn: conn, sub: sub}, conn.Flush()
}

// Messages returns all that the server had passed on by the time of the call.
func (t *Tap) Messages() []Message {
	t.mu.Lock()
	defer t.mu.Unlock()
	_ = t.conn.FlushTimeout(5 * time.Second) // With the server stopped, nothing more is coming.
	waiting, _, _ := t.sub.Pending()
	for range waiting {
		if msg, err := t.sub.NextMsg(time.Second); err == nil {
			t.messages = append(t.messages, Message{Subject: msg.Subject, Data: string(msg.Data)})
		}
	}
	return slices.Clone(t.messages)
}

// Close stops listening.
func (t *Tap) Close() { t.conn.Close() }
