package ledger

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"strings"
	"time"

	"github.com/clawcrew/clawcrew/core/outbox"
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
	if s.Count++; s.Count <= sampleSize {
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
func (l *Ledger) Survey(ctx context.Context) (s Survey, err error) {
	now := l.Now()
	err = visit(l.Store.Tasks(ctx, Query{Statuses: task.OpenStatuses()}), &s.Malformed, func(t *task.Task) {
		if t.Stale(now) {
			s.Stale.add(t.ID)
		}
		if l.expires() && t.ExpiresAt != 0 && t.ExpiresAt < now.Add(expiryWarning).Unix() {
			s.Expiring.add(t.ID)
		}
	})
	if err == nil {
		err = visit(l.Store.Receipts(ctx, ReceiptQuery{States: undelivered}), &s.Malformed, func(r *outbox.Receipt) {
			if r.Stuck(now) {
				s.Stuck.add(r.TaskID)
				s.Tried = s.Tried || !r.Fresh()
			}
		})
	}
	return s, err
}

func visit[T any](records iter.Seq2[T, error], malformed *Sample, see func(*T)) error {
	for record, err := range records {
		if m, ok := errors.AsType[*Malformed](err); ok {
			malformed.add(m.Error())
		} else if err != nil {
			return err
		} else {
			see(&record)
		}
	}
	return nil
}
