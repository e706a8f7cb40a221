package crew

import (
	"context"
	"time"

	"github.com/clawcrew/clawcrew/spawnagent/internal/binding"
)

const sweepEvery = 10 * time.Minute

// Sweep is the service that removes what no hook did: the host tells of a
// session's end only while the plugin runs, and never of a child that did not come.
func (c *Crew) Sweep(ctx context.Context) error {
	sessions := binding.Sessions{
		Lookup: c.lookup,
		Children: func(ctx context.Context, parent string) (keys []string, err error) {
			err = c.host.Call(ctx, "children", parent, &keys)
			return keys, err
		},
		Gone: func(ctx context.Context, keys []string) (gone []string, err error) {
			err = c.host.Call(ctx, "gone", keys, &gone)
			return gone, err
		},
	}
	for {
		if err := c.bindings.Sweep(ctx, sessions); err != nil && ctx.Err() == nil {
			c.host.Log.Warn("some stored limits could not be swept", "error", err)
		}
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(sweepEvery):
		}
	}
}
