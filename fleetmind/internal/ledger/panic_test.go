package ledger_test

import (
	"context"
	"errors"
	"iter"
	"log/slog"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/fleetmind/internal/ledger"
	"github.com/clawcrew/clawcrew/fleetmind/internal/ledger/panics"
	"github.com/clawcrew/clawcrew/fleetmind/testbed/ledgertest"
)

// panickingStore counts the lists of tasks that are asked for, and panics at each.
type panickingStore struct {
	ledger.Store
	asked atomic.Int32
}

func (s *panickingStore) Tasks(context.Context, ledger.Query) iter.Seq2[task.Task, error] {
	s.asked.Add(1)
	panic("cannot list")
}

func TestUpkeepTriesAgainAfterAPanic(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		store := &panickingStore{}
		var logged ledgertest.Log
		ctx, cancel := context.WithTimeout(t.Context(), 150*time.Minute)
		defer cancel()
		ledgertest.Must(t, ledger.New(store, logged.Logger()).Upkeep(ctx))
		if tries := store.asked.Load(); tries != 3 || logged.Count("recovered from a panic") != 3 {
			t.Errorf("%d tries, want one each hour:\n%s", tries, &logged)
		}
	})
}

func TestAPanicInTheCachesReadIsItsError(t *testing.T) {
	cache := ledger.New(&panickingStore{}, slog.New(slog.DiscardHandler)).Catalog().(*ledger.Cache)
	if state := cache.Refresh(t.Context(), true, time.Minute); !errors.Is(state.Err, panics.ErrPanic) {
		t.Errorf("got %+v", state)
	}
}
