// Package suite lets the tests of a package share one real gateway, since a start takes 15 s or more.
package suite

import (
	"context"
	"fmt"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/clawcrew/clawcrew/tools/internal/gateway"
	"github.com/clawcrew/clawcrew/tools/internal/toolchain"
)

// Shared is a gateway that starts when a test first asks for it.
type Shared struct {
	// Prepare loads plugins and sets config, before the start.
	Prepare func(context.Context, *gateway.Gateway) error
	// Host fetches another host than the usual one.
	Host func(context.Context) (string, error)

	once    sync.Once
	gateway *gateway.Gateway
	err     error
}

// Get returns the running gateway.
func (s *Shared) Get(t testing.TB) *gateway.Gateway {
	t.Helper()
	s.once.Do(func() { s.err = s.start(context.WithoutCancel(t.Context())) })
	Must(t, s.err)
	return s.gateway
}

func (s *Shared) start(ctx context.Context) error {
	fetchHost := s.Host
	if fetchHost == nil {
		fetchHost = toolchain.Host
	}
	g, err := gateway.NewOn(ctx, fetchHost)
	if err != nil {
		return err
	}
	s.gateway = g // Main removes it, also if it never starts.
	if err := s.Prepare(ctx, g); err != nil {
		return err
	}
	return g.Start(ctx)
}

// Main is the whole of a TestMain. After a failure it prints the end of the gateway's output.
func (s *Shared) Main(m *testing.M) {
	status := m.Run()
	if s.gateway != nil {
		if status != 0 {
			lines := strings.SplitAfter(s.gateway.Console(), "\n")
			fmt.Println("The gateway's last lines:")
			for _, line := range lines[max(len(lines)-60, 0):] {
				fmt.Printf("  %.300s\n", strings.TrimSpace(line))
			}
		}
		if err := s.gateway.Close(); err != nil {
			fmt.Println(err)
			status = 1
		}
	}
	os.Exit(status)
}

// Must ends the test on an error.
func Must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Holds fails the test unless text has each of the parts.
func Holds(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("no %.200q in: %.2000s", part, text)
		}
	}
}
