package ledger

import (
	"bufio"
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"slices"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/clawcrew/clawcrew/core/backup"
	"github.com/clawcrew/clawcrew/core/outbox"
	"github.com/clawcrew/clawcrew/core/plan"
	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/core/text"
)

// maxLine holds a record of 400 KB, even with every byte escaped.
const maxLine = 4 << 20

// Import adds the records of an export. It checks every line, against the ledger
// too, before it writes any; and it passes over records that are already there,
// so that an interrupted import can be run again.
func (l *Ledger) Import(ctx context.Context, r io.Reader) (backup.Tally, error) {
	missing, err := newSpool()
	if err != nil {
		return backup.Tally{}, fmt.Errorf("make room for a copy of the input: %w", err)
	}
	defer missing.close()
	in := &importer{ledger: l, missing: missing, lineOf: map[keyDigest]int32{}}
	if err := in.checkAll(ctx, r); err != nil {
		return backup.Tally{}, fmt.Errorf("%w; nothing was imported", err)
	}
	if err := in.writeAll(ctx); err != nil {
		written := text.Count(in.tally.Total(), "record")
		return in.tally, fmt.Errorf("the import stopped after %s; run it again to go on: %w", written, err)
	}
	return in.tally, nil
}

// importer is an import under way.
type importer struct {
	ledger *Ledger
	tally  backup.Tally
	// missing has the records that the ledger lacks.
	missing *spool
	// lineOf has the line of each record that has been read.
	lineOf map[keyDigest]int32
	count  backup.Count
	// waits has what the new tasks that have not ended come after.
	waits []wait
}

// wait is a task, and one that it comes after.
type wait struct{ id, awaited string }

// keyDigest stands for a record's key, in less memory.
type keyDigest [12]byte

func digestOf(key string) keyDigest {
	sum := sha256.Sum256([]byte(key))
	return keyDigest(sum[:])
}

// checkAll reads an export, and spools the records that the ledger lacks.
func (in *importer) checkAll(ctx context.Context, r io.Reader) error {
	lines := bufio.NewScanner(transform.NewReader(r, unicode.BOMOverride(transform.Nop)))
	lines.Buffer(nil, maxLine)
	var number int32
	for number = 1; lines.Scan(); number++ {
		if len(bytes.TrimSpace(lines.Bytes())) == 0 {
			continue
		}
		if err := in.checkLine(ctx, number, lines.Bytes()); err != nil {
			return fmt.Errorf("line %d: %w", number, err)
		}
	}
	if err := lines.Err(); err != nil {
		return fmt.Errorf("line %d: %w", number, err)
	}
	if err := in.count.Check(); err != nil {
		return err
	}
	if len(in.lineOf) == 0 {
		in.tally.Warn("the input holds no record, as after a failed export")
	}
	return in.warnOfMissingTasks(ctx)
}

// warnOfMissingTasks names each task that waits for one which neither the input nor the ledger has. In an export with
// no count, that is the only sign of a lost line.
func (in *importer) warnOfMissingTasks(ctx context.Context) error {
	for _, w := range in.waits {
		if _, inInput := in.lineOf[digestOf(task.Key(w.awaited))]; inInput {
			continue
		}
		_, err := in.ledger.Store.Task(ctx, w.awaited)
		if errors.Is(err, ErrMissing) {
			const format = "task %s waits for task %s, which is neither in the input nor in the ledger"
			// Unlike other warnings, none of these is left out.
			in.tally.Warnings = append(in.tally.Warnings, fmt.Sprintf(format, w.id, text.Name(w.awaited)))
		} else if err != nil {
			return fmt.Errorf("look for task %s, which task %s waits for: %w", text.Name(w.awaited), w.id, err)
		}
	}
	return nil
}

func (in *importer) checkLine(ctx context.Context, number int32, line []byte) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	record, oddities, err := backup.Parse(line)
	if err != nil {
		return err
	}
	in.count.Add(record)
	if record.End != nil {
		if record.End.Incomplete {
			in.tally.Warn("this export could not read all of its ledger, so some records may be missing")
		}
		return nil
	}
	if err := NormalizeForeign(*record.Foreign()); err != nil {
		return err
	}
	digest := digestOf(record.Key())
	if first, twice := in.lineOf[digest]; twice {
		return fmt.Errorf("%s is on line %d too", record.Key(), first)
	}
	in.lineOf[digest] = number

	err = in.ledger.compare(ctx, record)
	if err == nil {
		in.tally.Present++
		return nil
	}
	if !errors.Is(err, ErrMissing) {
		return err
	}
	for _, oddity := range oddities {
		in.tally.Warn(fmt.Sprintf("line %d, %s: %s", number, record.Key(), oddity))
	}
	if t := record.Task; t != nil && !t.Ended() {
		for _, awaited := range t.After {
			in.waits = append(in.waits, wait{id: t.ID, awaited: awaited})
		}
	}
	return in.missing.add(record)
}

func (in *importer) writeAll(ctx context.Context) error {
	rest := in.missing.inWritingOrder()
	for len(rest) > 0 {
		batch, err := in.missing.batch(rest)
		if err != nil {
			return err
		}
		if err := in.writeBatch(ctx, batch); err != nil {
			return err
		}
		rest = rest[len(batch):]
	}
	return nil
}

func (in *importer) writeBatch(ctx context.Context, batch []backup.Line) error {
	l := in.ledger
	var w Write
	renewed := 0
	for _, record := range batch {
		expiry := task.Expiry(*record.ExpiresAt(), l.Now())
		if l.expires() && expiry != *record.ExpiresAt() {
			*record.ExpiresAt() = expiry
			renewed++
		}
		switch {
		case record.Task != nil:
			w.Tasks = append(w.Tasks, Change[task.Task]{New: record.Task})
		case record.Plan != nil:
			w.Plans = append(w.Plans, Change[plan.Plan]{New: record.Plan})
		default:
			w.Receipts = append(w.Receipts, Change[outbox.Receipt]{New: record.Receipt})
		}
	}
	if err := l.write(ctx, w); err != nil {
		// All is well if only the reply was lost.
		if slices.ContainsFunc(batch, func(record backup.Line) bool { return l.compare(ctx, record) != nil }) {
			return err
		}
	}
	in.tally.Tasks += len(w.Tasks)
	in.tally.Plans += len(w.Plans)
	in.tally.Receipts += len(w.Receipts)
	in.tally.Renewed += renewed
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
