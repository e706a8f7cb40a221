package engine_test

import (
	"context"
	"errors"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/clawcrew/clawcrew/core/plan"
	"github.com/clawcrew/clawcrew/core/text"
	"github.com/clawcrew/clawcrew/fleetmind/internal/forge"
	"github.com/clawcrew/clawcrew/fleetmind/internal/ledger"
	"github.com/clawcrew/clawcrew/fleetmind/testbed/ledgertest"
)

// censoredStore fails each write that holds some words, until it is lifted.
type censoredStore struct {
	ledger.Store
	words    string
	lifted   atomic.Bool
	refusals atomic.Int64
}

func (s *censoredStore) Write(ctx context.Context, w ledger.Write) error {
	if !s.lifted.Load() && strings.Contains(string(text.JSON(w.Tasks, "")), s.words) {
		s.refusals.Add(1)
		return errors.New("the write has failed")
	}
	return s.Store.Write(ctx, w)
}

func TestPlansBranchStaysInTheStoreUntilItsEndHasBeenTold(t *testing.T) {
	h := newHosted(t, forge.GitHub)
	store := &censoredStore{Store: h.store.Store, words: "its pull request is closed"}
	h.store.Store = store
	h.open()
	v := h.opened("echo two > a.txt")
	hasBranch := func() bool {
		refs := h.sh("git --git-dir '" + h.dir.Path("stores") + "'/*.git for-each-ref")
		return strings.Contains(refs, v.Branch)
	}

	h.forge.ClosePull(v.Pull.Number)
	// The chat hears of it when a second poll has failed, so the first has done all that it was going to.
	h.told("are held up")
	ledgertest.Until(t, "the news to be refused", func() bool { return store.refusals.Load() > 0 })
	same(t, "the store has the branch", hasBranch(), true)

	store.lifted.Store(true)
	h.planUntil(v.ID, "to be cleared", func(v *plan.View) bool { return v.Pull.Cleared })
	same(t, "the store has the branch", hasBranch(), false)
}

func TestPanicWhileAnIssueIsPlannedCostsOnlyAnotherTry(t *testing.T) {
	h := newHosted(t, forge.GitHub)
	var panicOnce sync.Once
	h.OnSend = func(context.Context, post) error {
		panicOnce.Do(func() { panic("a fault in the chat") })
		return nil
	}
	h.labelled("Something vague", "")
	h.takeIssues()
	h.told("has no plan")
	same(t, "turns", len(h.Turns()), 2)
}
