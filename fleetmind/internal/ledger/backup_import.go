package ledger

import (
	"bufio"
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/clawcrew/clawcrew/core/backup"
	"github.com/clawcrew/clawcrew/core/outbox"
	"github.com/clawcrew/clawcrew/core/plan"
	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/core/text"
)

const (
	// maxLine holds a record of 400 KB, even with every byte escaped.
	maxLine = 4 << 20
	// A batch stays under the 4 MB of a DynamoDB transaction.
	batchBytes = 2 << 20
)

// Import adds the records of an export. It checks every line, against the ledger
// too, before it writes any; and it passes over records that are already there,
// so that an interrupted import can be run again.
func (l *Ledger) Import(ctx context.Context, r io.Reader) (n backup.Tally, err error) {
	file, err := os.CreateTemp("", "fleetmind-import-*")
	if err != nil {
		return n, err
	}
	if os.Remove(file.Name()) != nil { // Windows cannot while it is open.
		defer os.Remove(file.Name())
	}
	defer file.Close()
	missing := &spool{file: file}
	if number, err := l.check(ctx, r, missing, &n); err != nil {
		return backup.Tally{}, fmt.Errorf("line %d: %w; nothing was imported", number, err)
	}
	// An export has the newest task first. A record goes before those that name it, or a running service would miss it.
	slices.Reverse(missing.plans)
	slices.Reverse(missing.tasks)
	for rest := slices.Concat(missing.plans, missing.tasks, missing.receipts); len(rest) > 0; {
		batch, err := missing.batch(rest)
		if err == nil {
			err = l.add(ctx, batch, &n)
		}
		if err != nil {
			return n, fmt.Errorf(
				"the import stopped after %s; run it again to go on: %w",
				text.Count(n.Total(), "record"),
				err,
			)
		}
		rest = rest[len(batch):]
	}
	return n, nil
}

// check reads an export, and spools the records that the ledger lacks. With an error it returns the line's number.
func (l *Ledger) check(ctx context.Context, r io.Reader, missing *spool, n *backup.Tally) (number int, err error) {
	seen := map[[12]byte]int32{} // line numbers, by a digest that is smaller than a key
	lines := bufio.NewScanner(transform.NewReader(r, unicode.BOMOverride(transform.Nop)))
	lines.Buffer(nil, maxLine)
	for number = 1; lines.Scan(); number++ {
		if len(bytes.TrimSpace(lines.Bytes())) == 0 {
			continue
		}
		record, oddities, err := backup.Parse(lines.Bytes())
		if err != nil {
			return number, err
		}
		digest := sha256.Sum256([]byte(record.Key()))
		if first, twice := seen[[12]byte(digest[:])]; twice {
			return number, fmt.Errorf("%s is on line %d too", record.Key(), first)
		}
		seen[[12]byte(digest[:])] = int32(number)
		switch err = l.compare(ctx, record); {
		case err == nil:
			n.Present++
		case errors.Is(err, ErrMissing):
			err = missing.add(record)
			for _, oddity := range oddities {
				n.Warn(fmt.Sprintf("line %d, %s: %s", number, record.Key(), oddity))
			}
		}
		if err := errors.Join(err, ctx.Err()); err != nil {
			return number, err
		}
	}
	if len(seen) == 0 {
		n.Warn("the input holds no record, as after a failed export")
	}
	return number, lines.Err()
}

func (l *Ledger) add(ctx context.Context, batch []backup.Line, n *backup.Tally) error {
	var w Write
	renewed := 0
	for _, record := range batch {
		if expiry := task.Expiry(*record.ExpiresAt(), l.Now()); l.expires() && expiry != *record.ExpiresAt() {
			*record.ExpiresAt() = expiry
			renewed++
		}
		if record.Task != nil {
			w.Tasks = append(w.Tasks, Change[task.Task]{New: record.Task})
		} else if record.Plan != nil {
			w.Plans = append(w.Plans, Change[plan.Plan]{New: record.Plan})
		} else {
			w.Receipts = append(w.Receipts, Change[outbox.Receipt]{New: record.Receipt})
		}
	}
	if err := l.write(ctx, w); err != nil {
		// All is well if only the reply was lost.
		if slices.ContainsFunc(batch, func(record backup.Line) bool { return l.compare(ctx, record) != nil }) {
			return err
		}
	}
	n.Tasks, n.Plans, n.Receipts, n.Renewed = n.Tasks+len(
		w.Tasks,
	), n.Plans+len(
		w.Plans,
	), n.Receipts+len(
		w.Receipts,
	), n.Renewed+renewed
	return nil
}

// compare returns nil if the ledger holds just this record, and ErrMissing if it holds none.
func (l *Ledger) compare(ctx context.Context, record backup.Line) (err error) {
	var stored backup.Line
	switch {
	case record.Task != nil:
		stored.Task = new(task.Task)
		*stored.Task, err = l.Store.Task(ctx, record.Task.ID)
	case record.Plan != nil:
		stored.Plan = new(plan.Plan)
		*stored.Plan, err = l.Store.Plan(ctx, record.Plan.ID)
	default:
		stored.Receipt = new(outbox.Receipt)
		*stored.Receipt, err = l.Store.Receipt(ctx, record.Receipt.PK)
	}
	if err != nil {
		return err
	}
	return record.CheckSame(stored)
}

// spool keeps checked records on disk until they are written, so that an import's memory does not follow its size.
type spool struct {
	file                   *os.File
	size                   int64
	plans, tasks, receipts []span
}

type span struct{ offset, length int64 }

func (s *spool) add(record backup.Line) error {
	written, err := s.file.Write(text.JSON(record, ""))
	place := span{s.size, int64(written)}
	s.size += place.length
	if record.Task != nil {
		s.tasks = append(s.tasks, place)
	} else if record.Plan != nil {
		s.plans = append(s.plans, place)
	} else {
		s.receipts = append(s.receipts, place)
	}
	return err
}

// batch reads as many of the first records as make one write.
func (s *spool) batch(spans []span) (batch []backup.Line, err error) {
	var size int64
	for _, place := range spans[:min(len(spans), maxWrite)] {
		if size += place.length; size > batchBytes && batch != nil {
			break
		}
		text := make([]byte, place.length)
		if _, err := s.file.ReadAt(text, place.offset); err != nil {
			return nil, err
		}
		var record backup.Line
		if err := json.Unmarshal(text, &record); err != nil {
			return nil, err
		}
		batch = append(batch, record)
	}
	return batch, nil
}
