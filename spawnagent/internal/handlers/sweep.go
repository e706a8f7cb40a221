package handlers

import (
	"context"
	"time"

	"github.com/clawcrew/clawcrew/spawnagent/internal/binding"
)

const sweepEvery = 10 * time.Minute

// Sweep is the service that removes what no hook did: the host tells of a
// session's end only while the plugin runs, and never of a child that did not come.
func (h *Handlers) Sweep(ctx context.Context) error {
	sessions := binding.Sessions{
		Lookup: h.lookup,
		Children: func(ctx context.Context, parent string) (keys []string, err error) {
			err = h.host.Call(ctx, "children", parent, &keys)
			return keys, err
		},
		Gone: func(ctx context.Context, keys []string) (gone []string, err error) {
			err = h.host.Call(ctx, "gone", keys, &gone)
			return gone, err
		},
	}
	for {
		if err := h.bindings.Sweep(ctx, sessions); err != nil && ctx.Err() == nil {
			h.host.Log.Warn("some stored limits could not be swept", "error", err)
		}
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(sweepEvery):
		}
	}
}
