package ledger

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"slices"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/clawcrew/clawcrew/core/task"
)

const (
	backupVersion = 1
	// maxLine holds a record of 400 KB, even with every byte escaped.
	maxLine = 4 << 20
	// importBatch keeps a transaction under DynamoDB's 4 MB.
	importBatch = 9
)

// line is one line of a backup.
type line struct {
	Version int           `json:"v"`
	Task    *task.Task    `json:"task,omitempty"`
	Receipt *task.Receipt `json:"receipt,omitempty"`
}

// Tally counts the records of an export or an import.
type Tally struct {
	Tasks, Receipts int
	// Present counts the records that an import found already there, unchanged.
	Present int
}

// Export writes every task and receipt as JSON lines. It leaves out malformed
// records, and names them in its error once the rest is written.
func (l *Ledger) Export(ctx context.Context, w io.Writer) (n Tally, err error) {
	out := bufio.NewWriter(w)
	var skipped []error
	// Tasks go first, so that a ship made meanwhile cannot appear without its receipt.
	n.Tasks, err = export(out, l.Store.Tasks(ctx, Query{Statuses: task.Statuses()}), &skipped,
		func(t *task.Task) line { return line{Version: backupVersion, Task: t} })
	if err != nil {
		return n, err
	}
	n.Receipts, err = export(out, l.Store.Receipts(ctx, ReceiptQuery{Trays: task.Trays()}), &skipped,
		func(r *task.Receipt) line { return line{Version: backupVersion, Receipt: r} })
	return n, cmp.Or(err, out.Flush(), errors.Join(skipped...))
}

func export[T any](w io.Writer, records iter.Seq2[T, error], skipped *[]error, wrap func(*T) line) (n int, err error) {
	for record, err := range records {
		if m, ok := errors.AsType[*Malformed](err); ok {
			*skipped = append(*skipped, fmt.Errorf("left out: %w", m))
			continue
		} else if err != nil {
			return n, err
		}
		if _, err := w.Write(append(task.JSON(wrap(&record), ""), '\n')); err != nil {
			return n, err
		}
		n++
	}
	return n, nil
}

// Import adds the records of an export. It checks every line, against the ledger
// too, before it writes any; and it passes over records that are already there,
// so that an interrupted import can be run again.
func (l *Ledger) Import(ctx context.Context, r io.Reader) (n Tally, err error) {
	var missing []line
	seen := map[string]int{}
	lines := bufio.NewScanner(transform.NewReader(r, unicode.BOMOverride(transform.Nop)))
	lines.Buffer(nil, maxLine)
	number := 0
	bad := func(err error) (Tally, error) {
		return Tally{}, fmt.Errorf("line %d: %w; nothing was imported", number, err)
	}
	for number++; lines.Scan(); number++ {
		if len(bytes.TrimSpace(lines.Bytes())) == 0 {
			continue
		}
		record, err := parseLine(lines.Bytes())
		if err != nil {
			return bad(err)
		}
		if first, twice := seen[record.key()]; twice {
			return bad(fmt.Errorf("%s is on line %d too", record.key(), first))
		}
		seen[record.key()] = number
		switch err := l.compare(ctx, record); {
		case errors.Is(err, ErrMissing):
			missing = append(missing, record)
		case err != nil:
			return bad(err)
		default:
			n.Present++
		}
	}
	if err := lines.Err(); err != nil {
		return bad(err)
	}
	// TASK# goes before OUTBOX#, or a running PM service would set receipts aside.
	slices.SortFunc(missing, func(a, b line) int { return cmp.Compare(b.key(), a.key()) })
	for batch := range slices.Chunk(missing, importBatch) {
		if err := l.add(ctx, batch, &n); err != nil {
			return n, fmt.Errorf("the import stopped after %d records; run it again to go on: %w", n.Tasks+n.Receipts, err)
		}
	}
	return n, nil
}

func (l *Ledger) add(ctx context.Context, batch []line, n *Tally) error {
	var w Write
	for _, record := range batch {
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
	n.Tasks += len(w.Tasks)
	n.Receipts += len(w.Receipts)
	return nil
}

// compare returns nil if the ledger holds just this record, and ErrMissing if it holds none.
func (l *Ledger) compare(ctx context.Context, record line) (err error) {
	stored := line{Version: backupVersion}
	if record.Task != nil {
		stored.Task = new(task.Task)
		*stored.Task, err = l.Store.Task(ctx, record.Task.ID)
	} else {
		stored.Receipt = new(task.Receipt)
		*stored.Receipt, err = l.Store.Receipt(ctx, record.Receipt.PK)
	}
	if err == nil && !bytes.Equal(task.JSON(stored, ""), task.JSON(record, "")) {
		err = fmt.Errorf("%s is in the ledger already, with other content", record.key())
	}
	return err
}

func (r line) key() string {
	if r.Task != nil {
		return r.Task.PK
	}
	return r.Receipt.PK
}

func parseLine(text []byte) (r line, err error) {
	if !utf8.Valid(text) {
		return r, errors.New("not UTF-8 text; save the file as UTF-8")
	}
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&r); err != nil {
		return r, fmt.Errorf("not a line of `task export`, which writes one JSON object to a line: %w", err)
	}
	switch {
	case len(bytes.TrimSpace(text[decoder.InputOffset():])) > 0:
		return r, errors.New("there is more after the record; each needs a line of its own")
	case r.Version != backupVersion:
		return r, fmt.Errorf("format version %d, where this release reads version %d", r.Version, backupVersion)
	case (r.Task == nil) == (r.Receipt == nil):
		return r, errors.New(`expected either "task" or "receipt"`)
	case r.Receipt != nil:
		return r, r.Receipt.Validate()
	case r.Task.StatusKey != task.StatusKey(r.Task.Status) || r.Task.ProjectKey != task.ProjectKey(r.Task.Project, r.Task.Status):
		return r, cmp.Or(r.Task.Validate(), errors.New("GSI1PK and GSI2PK do not match the task's project and status"))
	}
	return r, cmp.Or(r.Task.Validate(), r.Task.CheckSize())
}
