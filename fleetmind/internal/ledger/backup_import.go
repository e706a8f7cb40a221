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

	"github.com/clawcrew/clawcrew/core/task"
)

const (
	// maxLine holds a record of 400 KB, even with every byte escaped.
	maxLine = 4 << 20
	// A batch stays under the 100 items and 4 MB of a DynamoDB transaction.
	batchRecords, batchBytes = 100, 2 << 20
	maxWarnings              = 10
)

// Import adds the records of an export. It checks every line, against the ledger
// too, before it writes any; and it passes over records that are already there,
// so that an interrupted import can be run again.
func (l *Ledger) Import(ctx context.Context, r io.Reader) (n Tally, err error) {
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
		return Tally{}, fmt.Errorf("line %d: %w; nothing was imported", number, err)
	}
	// An export has the newest task first. Tasks go before receipts, or a running PM service would set those aside.
	slices.Reverse(missing.tasks)
	for rest := append(missing.tasks, missing.receipts...); len(rest) > 0; {
		batch, err := missing.batch(rest)
		if err == nil {
			err = l.add(ctx, batch, &n)
		}
		if err != nil {
			return n, fmt.Errorf("the import stopped after %s; run it again to go on: %w", task.Count(n.Tasks+n.Receipts, "record"), err)
		}
		rest = rest[len(batch):]
	}
	return n, nil
}

// check reads an export, and spools the records that the ledger lacks. With an error it returns the line's number.
func (l *Ledger) check(ctx context.Context, r io.Reader, missing *spool, n *Tally) (number int, err error) {
	seen := map[[12]byte]int32{} // line numbers, by a digest that is smaller than a key
	lines := bufio.NewScanner(transform.NewReader(r, unicode.BOMOverride(transform.Nop)))
	lines.Buffer(nil, maxLine)
	for number = 1; lines.Scan(); number++ {
		if len(bytes.TrimSpace(lines.Bytes())) == 0 {
			continue
		}
		record, oddities, err := parseLine(lines.Bytes())
		if err != nil {
			return number, err
		}
		digest := sha256.Sum256([]byte(record.key()))
		if first, twice := seen[[12]byte(digest[:])]; twice {
			return number, fmt.Errorf("%s is on line %d too", record.key(), first)
		}
		seen[[12]byte(digest[:])] = int32(number)
		switch err = l.compare(ctx, record); {
		case err == nil:
			n.Present++
		case errors.Is(err, ErrMissing):
			err = missing.add(record)
			for _, oddity := range oddities {
				n.warn(fmt.Sprintf("line %d, %s: %s", number, record.key(), oddity))
			}
		}
		if err := errors.Join(err, ctx.Err()); err != nil {
			return number, err
		}
	}
	if len(seen) == 0 {
		n.warn("the input holds no record, as after a failed export")
	}
	return number, lines.Err()
}

func (n *Tally) warn(warning string) {
	if len(n.Warnings) < maxWarnings {
		n.Warnings = append(n.Warnings, warning)
	} else {
		n.MoreWarnings++
	}
}

func (l *Ledger) add(ctx context.Context, batch []line, n *Tally) error {
	var w Write
	renewed := 0
	for _, record := range batch {
		if expiry := task.Expiry(*record.expiresAt(), l.Now()); l.expires() && expiry != *record.expiresAt() {
			*record.expiresAt() = expiry
			renewed++
		}
		if record.Task != nil {
			w.Tasks = append(w.Tasks, Change[task.Task]{New: record.Task})
		} else {
			w.Receipts = append(w.Receipts, Change[task.Receipt]{New: record.Receipt})
		}
	}
	if err := l.write(ctx, w); err != nil {
		// All is well if only the reply was lost.
		if slices.ContainsFunc(batch, func(record line) bool { return l.compare(ctx, record) != nil }) {
			return err
		}
	}
	n.Tasks, n.Receipts, n.Renewed = n.Tasks+len(w.Tasks), n.Receipts+len(w.Receipts), n.Renewed+renewed
	return nil
}

// compare returns nil if the ledger holds just this record, and ErrMissing if it
// holds none. It overlooks what an import changes: the expiry, and the form of a time.
func (l *Ledger) compare(ctx context.Context, record line) (err error) {
	stored := line{Version: record.Version}
	if record.Task != nil {
		stored.Task = new(task.Task)
		*stored.Task, err = l.Store.Task(ctx, record.Task.ID)
	} else {
		stored.Receipt = new(task.Receipt)
		*stored.Receipt, err = l.Store.Receipt(ctx, record.Receipt.PK)
	}
	if err != nil {
		return err
	}
	*stored.expiresAt() = *record.expiresAt()
	if _, err := stored.normalize(); err != nil || !bytes.Equal(task.JSON(stored, ""), task.JSON(record, "")) {
		return fmt.Errorf("%s is in the ledger already, with other content", record.key())
	}
	return nil
}

// spool keeps checked records on disk until they are written, so that an import's memory does not follow its size.
type spool struct {
	file            *os.File
	size            int64
	tasks, receipts []span
}

type span struct{ offset, length int64 }

func (s *spool) add(record line) error {
	written, err := s.file.Write(task.JSON(record, ""))
	place := span{s.size, int64(written)}
	s.size += place.length
	if record.Task != nil {
		s.tasks = append(s.tasks, place)
	} else {
		s.receipts = append(s.receipts, place)
	}
	return err
}

// batch reads as many of the first records as make one write.
func (s *spool) batch(spans []span) (batch []line, err error) {
	var size int64
	for _, place := range spans[:min(len(spans), batchRecords)] {
		if size += place.length; size > batchBytes && batch != nil {
			break
		}
		text := make([]byte, place.length)
		if _, err := s.file.ReadAt(text, place.offset); err != nil {
			return nil, err
		}
		var record line
		if err := json.Unmarshal(text, &record); err != nil {
			return nil, err
		}
		batch = append(batch, record)
	}
	return batch, nil
}
