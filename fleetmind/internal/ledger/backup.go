package ledger

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"iter"

	"github.com/clawcrew/clawcrew/core/backup"
	"github.com/clawcrew/clawcrew/core/outbox"
	"github.com/clawcrew/clawcrew/core/plan"
	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/core/text"
)

// Export writes every task, plan and receipt as JSON lines. Only a nil error means that
// nothing is missing: from a damaged ledger it writes what it can read, and then fails.
func (l *Ledger) Export(ctx context.Context, w io.Writer) (n backup.Tally, err error) {
	var damage, tasksErr, plansErr, receiptsErr error
	if local, ok := l.Store.(Local); ok {
		damage = local.Verify(ctx)
	}
	out := bufio.NewWriter(w)
	var skipped []error
	// Tasks go first, so that none that changes meanwhile can appear without its plan or its receipt.
	n.Tasks, tasksErr = export(out, l.Store.Tasks(ctx, Query{Statuses: task.Statuses()}), &skipped,
		func(t *task.Task) backup.Line { return backup.Line{Version: backup.Version, Task: t} })
	if tasksErr == nil || damage != nil {
		n.Plans, plansErr = export(out, l.Store.Plans(ctx), &skipped,
			func(p *plan.Plan) backup.Line { return backup.Line{Version: backup.Version, Plan: p} })
		n.Receipts, receiptsErr = export(
			out,
			l.Store.Receipts(ctx, ReceiptQuery{States: outbox.States()}),
			&skipped,
			func(r *outbox.Receipt) backup.Line { return backup.Line{Version: backup.Version, Receipt: r} },
		)
	}
	return n, cmp.Or(out.Flush(), damage, tasksErr, plansErr, receiptsErr, errors.Join(skipped...))
}

func export[T any](
	w io.Writer,
	records iter.Seq2[T, error],
	skipped *[]error,
	wrap func(*T) backup.Line,
) (n int, err error) {
	for record, err := range records {
		if m, ok := errors.AsType[*Malformed](err); ok {
			*skipped = append(*skipped, fmt.Errorf("left out: %w", m))
			continue
		} else if err != nil {
			return n, err
		}
		if _, err := w.Write(append(text.JSON(wrap(&record), ""), '\n')); err != nil {
			return n, err
		}
		n++
	}
	return n, nil
}
