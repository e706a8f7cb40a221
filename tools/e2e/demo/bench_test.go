package demo

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/clawcrew/clawcrew/core/handoff"
	"github.com/clawcrew/clawcrew/tools/e2e/suite"
	"github.com/clawcrew/clawcrew/tools/internal/gateway"
	"github.com/clawcrew/clawcrew/tools/internal/standin"
)

// BenchmarkTurn times a turn with one tool call, by a model that answers at
// once, on two gateways in alternation: one bare, and one with all three plugins.
func BenchmarkTurn(b *testing.B) {
	const warmUp, turns = 10, 60
	start := func(plugins bool) *gateway.Gateway {
		g, err := gateway.New(b.Context())
		suite.Must(b, err)
		b.Cleanup(func() { suite.Must(b, g.Close()) })
		if plugins {
			suite.Must(b, g.Load(b.Context()))
			suite.Must(b, g.Configure(gateway.Config{
				"plugins.entries.delegate-mode-enforcer.hooks.allowConversationAccess": true,
				"plugins.entries.spawn-agent.hooks.allowConversationAccess":            true,
			}))
		}
		suite.Must(b, g.Start(b.Context()))
		return g
	}
	gateways := []*gateway.Gateway{start(false), start(true)}
	var took [2][]time.Duration
	for n := 0; b.Loop(); {
		for end := n + warmUp + turns; n < end; n++ {
			for i, g := range gateways {
				began := time.Now()
				turn, err := g.Play(
					b.Context(),
					fmt.Sprint("agent:main:direct:", n/10),
					fmt.Sprintf("turn %d.", n),
					standin.Use("ls", gateway.Config{"path": "."}),
				)
				if err != nil || strings.Contains(turn.System(), handoff.Reminder) != (i == 1) {
					b.Fatalf("gateway %d failed, or is not the one it should be: %v", i, err)
				}
				if n >= warmUp {
					took[i] = append(took[i], time.Since(began))
				}
			}
		}
	}
	for i, unit := range []string{"ms-without", "ms-with"} {
		slices.Sort(took[i])
		b.ReportMetric(took[i][len(took[i])/2].Seconds()*1000, unit)
	}
}
