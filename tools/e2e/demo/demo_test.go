// Package demo tests the three plugins together, installed from their archives.
package demo

import (
	"context"
	"io"
	"strings"
	"testing"

	"github.com/clawcrew/clawcrew/tools/e2e/suite"
	"github.com/clawcrew/clawcrew/tools/internal/demo"
	"github.com/clawcrew/clawcrew/tools/internal/gateway"
)

var shared = suite.Shared{Prepare: func(ctx context.Context, g *gateway.Gateway) error { return demo.Prepare(ctx, io.Discard, g) }}

func TestMain(m *testing.M) { shared.Main(m) }

func TestOneDelegationRunsThroughAllThreePlugins(t *testing.T) {
	var out strings.Builder
	suite.Must(t, demo.Play(t.Context(), &out, shared.Get(t)))
	suite.Holds(t, out.String(), " 1. gateway", "12. FleetMind")
}
