package ledger

import (
	"bufio"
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

// Export writes every task, plan and receipt as JSON lines, and then their count. Only a nil error means that
// nothing is missing: from a damaged ledger it writes what it can read, and then fails.
func (l *Ledger) Export(ctx context.Context, w io.Writer) (backup.Tally, error) {
	var damage error
	if local, ok := l.Store.(Local); ok {
		damage = local.Verify(ctx)
	}
	e := &exporter{out: bufio.NewWriter(w)}
	var n backup.Tally

	// Tasks go first, so that none that changes meanwhile can appear without its plan or its receipt.
	tasks := l.Store.Tasks(ctx, Query{Statuses: task.Statuses()})
	n.Tasks = export(e, tasks, func(t *task.Task) backup.Line { return backup.Line{Task: t} })
	// A store that is out of reach is asked no more, but a damaged one may still give up its other records.
	if e.failure == nil || damage != nil {
		n.Plans = export(e, l.Store.Plans(ctx), func(p *plan.Plan) backup.Line { return backup.Line{Plan: p} })
		receipts := l.Store.Receipts(ctx, ReceiptQuery{States: outbox.States()})
		n.Receipts = export(e, receipts, func(r *outbox.Receipt) backup.Line { return backup.Line{Receipt: r} })
	}

	incomplete := damage != nil || e.failure != nil || len(e.skipped) > 0
	// What a damaged ledger gave up can be imported. An export that stopped for another cause is just cut short.
	if e.failure == nil || damage != nil {
		if err := e.write(backup.Line{End: &backup.End{Records: n.Total(), Incomplete: incomplete}}); err != nil {
			return n, err
		}
	}
	if err := e.out.Flush(); err != nil {
		return n, err
	}
	if damage != nil {
		return n, damage
	}
	if e.failure != nil {
		return n, e.failure
	}
	return n, errors.Join(e.skipped...)
}

// exporter is an export under way.
type exporter struct {
	out *bufio.Writer
	// skipped has an error for each malformed record, and failure is the first error that ended a list.
	skipped []error
	failure error
}

func (e *exporter) skip(m *Malformed) { e.skipped = append(e.skipped, fmt.Errorf("left out: %w", m)) }

func (e *exporter) write(line backup.Line) error {
	line.Version = backup.Version
	_, err := e.out.Write(append(text.JSON(line, ""), '\n'))
	return err
}

// export writes the records of one kind, up to any failure, and returns how many it wrote.
func export[T any](e *exporter, records iter.Seq2[T, error], lineOf func(*T) backup.Line) int {
	written := 0
	for record, err := range wellFormed(records, e.skip) {
		if err == nil {
			err = e.write(lineOf(&record))
		}
		if err != nil {
			if e.failure == nil {
				e.failure = err
			}
			break
		}
		written++
	}
	return written
}
