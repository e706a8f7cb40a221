package ledger

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/clawcrew/clawcrew/core/task"
)

const (
	sampleSize = 10
	// expiryWarning is less than the margin that upkeep leaves, so it shows that none has run for months.
	expiryWarning = 30 * 24 * time.Hour
)

// Sample counts things, and keeps the names of the first few.
type Sample struct {
	Count int
	First []string
}

func (s *Sample) add(name string) {
	s.Count++
	if s.Count <= sampleSize {
		s.First = append(s.First, name)
	}
}

func (s Sample) String() string {
	names := strings.Join(s.First, ", ")
	if s.Count > len(s.First) {
		names += ", …"
	}
	return fmt.Sprintf("%d (%s)", s.Count, names)
}

// Survey is what in the ledger needs a person, by task id. Its size does not follow the ledger's.
type Survey struct {
	Stale, Expiring, Stuck Sample
	// Tried says whether anything has tried to send a stuck receipt.
	Tried bool
	// Malformed holds errors, in place of ids.
	Malformed Sample
}

// Survey reads every open task and undelivered receipt.
func (l *Ledger) Survey(ctx context.Context) (Survey, error) {
	var s Survey
	now := l.Now()
	skip := func(m *Malformed) { s.Malformed.add(m.Error()) }
	for t, err := range wellFormed(l.Store.Tasks(ctx, Query{Statuses: task.OpenStatuses()}), skip) {
		if err != nil {
			return s, err
		}
		if t.Stale(now) {
			s.Stale.add(t.ID)
		}
		expiresSoon := t.ExpiresAt != 0 && t.ExpiresAt < now.Add(expiryWarning).Unix()
		if expiresSoon && l.expires() {
			s.Expiring.add(t.ID)
		}
	}
	for r, err := range wellFormed(l.Store.Receipts(ctx, ReceiptQuery{States: undelivered}), skip) {
		if err != nil {
			return s, err
		}
		if r.Stuck(now) {
			s.Stuck.add(r.TaskID)
			s.Tried = s.Tried || !r.Fresh()
		}
	}
	return s, nil
}
