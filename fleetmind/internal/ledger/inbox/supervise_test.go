package inbox_test

import (
	"context"
	"log/slog"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/clawcrew/clawcrew/fleetmind/internal/ledger/inbox"
)

func TestALoopThatPanicsIsLoggedAndStartedAgainAfterLongerPauses(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var logged strings.Builder
		log := slog.New(slog.NewTextHandler(&logged, nil))
		began := time.Now()
		var starts []time.Duration
		inbox.Supervise(t.Context(), log, "the poll", func(context.Context) {
			starts = append(starts, time.Since(began))
			if len(starts) < 3 {
				panic("out of range")
			}
		})
		if diff := cmp.Diff([]time.Duration{0, time.Second, 3 * time.Second}, starts); diff != "" {
			t.Errorf("starts (-want +got):\n%s", diff)
		}
		for _, want := range []string{"the poll", "out of range", "supervise_test.go"} {
			if !strings.Contains(logged.String(), want) {
				t.Errorf("the log lacks %q:\n%s", want, &logged)
			}
		}
	})
}

func TestALoopThatPanicsAtShutdownIsNotStartedAgain(t *testing.T) {
	ctx, stop := context.WithCancel(t.Context())
	starts := 0
	inbox.Supervise(ctx, slog.New(slog.DiscardHandler), "the poll", func(context.Context) {
		starts++
		stop()
		panic("closed")
	})
	if starts != 1 {
		t.Errorf("the loop started %d times, want 1", starts)
	}
}
