package natsbus_test

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/nats-io/jwt/v2"
	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nkeys"

	"github.com/clawcrew/clawcrew/core/outbox"
	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/fleetmind/internal/notify/natsbus"
	"github.com/clawcrew/clawcrew/fleetmind/testbed/ledgertest"
	"github.com/clawcrew/clawcrew/fleetmind/testbed/natsd"
)

var (
	must  = ledgertest.Must
	until = ledgertest.Until
	event = outbox.BusEvent{Version: "1.0", Kind: outbox.Delegation, TaskID: "0000000a", Worker: "forge"}
)

func serve(t *testing.T, adjust ...func(*server.Options)) (*natsd.Server, *natsbus.Bus) {
	t.Helper()
	s, err := natsd.Start(adjust...)
	must(t, err)
	t.Cleanup(s.Stop)
	return s, &natsbus.Bus{Servers: []string{s.URL}, Prefix: "p", Redial: 10 * time.Millisecond}
}

type listener struct {
	rings, sweeps atomic.Int64
	log           ledgertest.Log
}

func (l *listener) Notify(outbox.BusEvent) { l.rings.Add(1) }
func (l *listener) Sweep()                 { l.sweeps.Add(1) }

func listen(t *testing.T, bus *natsbus.Bus, worker string) *listener {
	l := &listener{}
	var running sync.WaitGroup
	running.Go(func() { bus.Listen(t.Context(), outbox.WorkerSubjects("p", worker), l, l.log.Logger()) })
	t.Cleanup(running.Wait)
	return l
}

// carries checks that an event gets through.
func carries(t *testing.T, bus *natsbus.Bus) {
	t.Helper()
	l := listen(t, bus, "forge")
	must(t, bus.Check([]string{"p.delegation.forge"}))
	until(t, "the subscription", func() bool { return l.sweeps.Load() == 1 })
	must(t, bus.Publish(t.Context(), event))
	until(t, "the event", func() bool { return l.rings.Load() == 1 })
}

func TestListenerStartsWithNATSDownAndSweepsOnEachConnection(t *testing.T) {
	s, bus := serve(t)
	s.Stop()
	l := listen(t, bus, "forge")
	until(t, "the warning", func() bool { return l.log.Count("out of reach") == 1 })
	if bus.Publish(t.Context(), event) == nil {
		t.Error("published with no server")
	}
	for n := range int64(2) {
		must(t, s.Resume())
		until(t, "a sweep", func() bool { return l.sweeps.Load() == n+1 })
		must(t, bus.Publish(t.Context(), event))
		until(t, "the event, and no older one", func() bool { return l.rings.Load() == n+1 })
		s.Stop()
	}
}

func TestMalformedEventIsLoggedAndDropped(t *testing.T) {
	s, bus := serve(t)
	l := listen(t, bus, "forge")
	until(t, "the subscription", func() bool { return l.sweeps.Load() == 1 })
	for _, junk := range []string{"", "{", "[]", `{"event":"delegation"}`, `{"event":"delegation","task_id":7}`} {
		must(t, s.Publish("p.delegation.forge", junk))
	}
	must(t, bus.Publish(t.Context(), event))
	until(t, "the good event", func() bool { return l.rings.Load() > 0 })
	if l.rings.Load() != 1 || l.log.Count("dropped a malformed event") != 5 {
		t.Errorf("rang %d times, and logged %s", l.rings.Load(), &l.log)
	}
}

func TestWildcardWorkerSubscribesOnlyToItself(t *testing.T) {
	s, bus := serve(t)
	l := listen(t, bus, ">")
	until(t, "the subscription", func() bool { return l.sweeps.Load() == 1 })
	if s.Heard("p.delegation.forge") {
		t.Error("it hears another worker's events")
	}
	must(t, bus.Publish(t.Context(), outbox.BusEvent{Kind: outbox.Delegation, TaskID: "0000000a", Worker: ">"}))
	until(t, "its own event", func() bool { return l.rings.Load() == 1 })
}

func TestTokenLogsInAndNoSecretIsLogged(t *testing.T) {
	s, bus := serve(t, func(o *server.Options) { o.Authorization = "right-secret" })
	bus.Token = "right-secret"
	carries(t, bus)
	host := strings.TrimPrefix(s.URL, "nats://")
	for _, wrong := range []*natsbus.Bus{
		{Servers: []string{s.URL}, Token: "wrong-secret"},
		{Servers: []string{"nats://user:wrong-secret@" + host}},
		{Servers: []string{"wrong-secret@" + host}},
		{Servers: []string{"nats://user:wrong-secret%zz@" + host}},
		{Servers: []string{"nats://wrong-secret/x@" + host}},
		{Servers: []string{"nats://wrong-secret,x@" + host}},
	} {
		wrong.Prefix = "p"
		l := listen(t, wrong, "forge")
		until(t, "the warning", func() bool { return l.log.Count("out of reach") > 0 })
		if said := l.log.String() + wrong.Publish(t.Context(), event).Error(); strings.Contains(said, "secret") {
			t.Errorf("said %s", said)
		}
	}
}

func write(t *testing.T, data []byte) string {
	path := filepath.Join(t.TempDir(), "file")
	must(t, os.WriteFile(path, data, 0o600))
	return path
}

func TestCredentialsFileLogsIn(t *testing.T) {
	key := func(kind nkeys.PrefixByte) (nkeys.KeyPair, string) {
		pair, err := nkeys.CreatePair(kind)
		must(t, err)
		public, err := pair.PublicKey()
		must(t, err)
		return pair, public
	}
	operator, operatorID := key(nkeys.PrefixByteOperator)
	account, accountID := key(nkeys.PrefixByteAccount)
	user, userID := key(nkeys.PrefixByteUser)
	accountJWT, err := jwt.NewAccountClaims(accountID).Encode(operator)
	must(t, err)
	userJWT, err := jwt.NewUserClaims(userID).Encode(account)
	must(t, err)
	seed, err := user.Seed()
	must(t, err)
	creds, err := jwt.FormatUserConfig(userJWT, seed)
	must(t, err)
	accounts := &server.MemAccResolver{}
	must(t, accounts.Store(accountID, accountJWT))

	_, bus := serve(t, func(o *server.Options) { o.TrustedKeys, o.AccountResolver = []string{operatorID}, accounts })
	if bus.Check(nil) == nil {
		t.Error("got in with no credentials")
	}
	bus.CredsFile = write(t, creds)
	carries(t, bus)
}

func TestTLSWithOwnAuthorityAndClientCertificate(t *testing.T) {
	lender := httptest.NewTLSServer(nil) // It has a certificate for loopback.
	lender.Close()
	pair := lender.TLS.Certificates[0]
	key, err := x509.MarshalPKCS8PrivateKey(pair.PrivateKey)
	must(t, err)
	_, bus := serve(t, func(o *server.Options) {
		o.TLSConfig, o.TLSTimeout = &tls.Config{
			Certificates: []tls.Certificate{pair},
			ClientAuth:   tls.RequireAnyClientCert,
		}, 30
	})
	cert := write(t, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: pair.Certificate[0]}))
	bus.CertFile, bus.KeyFile = cert, write(t, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key}))
	if bus.Check(nil) == nil {
		t.Error("trusted an unknown authority")
	}
	bus.CAFile = cert
	carries(t, bus)

	_, plain := serve(t)
	if plain.TLS = true; plain.Check(nil) == nil {
		t.Error("went without TLS")
	}
}

func TestPermissionsWrittenForFleetMindAloneAreEnough(t *testing.T) {
	only := &server.SubjectPermission{Allow: []string{"p.delegation.forge"}}
	s, bus := serve(t, func(o *server.Options) {
		o.Users = []*server.User{
			{Username: "u", Password: "pw", Permissions: &server.Permissions{Publish: only, Subscribe: only}},
		}
	})
	bus.Servers = []string{strings.Replace(s.URL, "//", "//u:pw@", 1)}
	carries(t, bus)
	if bus.Check(outbox.PMSubjects("p")) == nil ||
		bus.Publish(t.Context(), outbox.BusEvent{Kind: task.Ship, TaskID: "0000000a"}) == nil {
		t.Error("a denial went unnoticed")
	}
}
