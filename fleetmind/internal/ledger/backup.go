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
	"unicode/utf8"

	"github.com/clawcrew/clawcrew/core/task"
)

// backupVersion 2 adds notices, and the attributes of clawcrew_version 2.
const backupVersion = 2

// line is one line of a backup.
type line struct {
	Version int           `json:"v"`
	Task    *task.Task    `json:"task,omitempty"`
	Receipt *task.Receipt `json:"receipt,omitempty"`
}

// Tally counts the records of an export or an import. Notices count as receipts.
type Tally struct {
	Tasks, Receipts int
	// Present counts the records that an import found already there, unchanged.
	Present int
	// Renewed counts the records whose expiry an import put off.
	Renewed int
	// Warnings are the first things that an import took though they are odd, and MoreWarnings counts the rest.
	Warnings     []string
	MoreWarnings int
}

// Export writes every task and receipt as JSON lines. Only a nil error means that
// nothing is missing: from a damaged ledger it writes what it can read, and then fails.
func (l *Ledger) Export(ctx context.Context, w io.Writer) (n Tally, err error) {
	var damage, tasksErr, receiptsErr error
	if local, ok := l.Store.(Local); ok {
		damage = local.Verify(ctx)
	}
	out := bufio.NewWriter(w)
	var skipped []error
	// Tasks go first, so that a ship made meanwhile cannot appear without its receipt.
	n.Tasks, tasksErr = export(out, l.Store.Tasks(ctx, Query{Statuses: task.Statuses()}), &skipped,
		func(t *task.Task) line { return line{Version: backupVersion, Task: t} })
	if tasksErr == nil || damage != nil {
		n.Receipts, receiptsErr = export(out, l.Store.Receipts(ctx, ReceiptQuery{Trays: task.OutboxStates()}), &skipped,
			func(r *task.Receipt) line { return line{Version: backupVersion, Receipt: r} })
	}
	return n, cmp.Or(out.Flush(), damage, tasksErr, receiptsErr, errors.Join(skipped...))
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

func (r line) key() string {
	if r.Task != nil {
		return r.Task.PK
	}
	return r.Receipt.PK
}

func (r line) expiresAt() *int64 {
	if r.Task != nil {
		return &r.Task.ExpiresAt
	}
	return &r.Receipt.ExpiresAt
}

func (r line) normalize() (oddities []string, err error) {
	if r.Task != nil {
		return r.Task.Normalize()
	}
	return r.Receipt.Normalize()
}

func parseLine(text []byte) (r line, oddities []string, err error) {
	if !utf8.Valid(text) {
		return r, nil, errors.New("not UTF-8 text; save the file as UTF-8")
	}
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.DisallowUnknownFields()
	err = decoder.Decode(&r)
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok && wrong.Field != "" {
		return r, nil, fmt.Errorf("%s has the wrong type: it is a JSON %s, where `task export` writes a value of type %s", wrong.Field, wrong.Value, wrong.Type.Kind())
	} else if err != nil {
		return r, nil, fmt.Errorf("not a line of `task export`, which writes one JSON object to a line: %w", err)
	}
	switch {
	case len(bytes.TrimSpace(text[decoder.InputOffset():])) > 0:
		return r, nil, errors.New("there is more after the record; each needs a line of its own")
	case r.Version == 0:
		return r, nil, errors.New(`"v", the version of the format, is missing`)
	case r.Version < 1 || r.Version > backupVersion:
		return r, nil, fmt.Errorf("format version %d, where this release reads versions 1 to %d", r.Version, backupVersion)
	case (r.Task == nil) == (r.Receipt == nil):
		return r, nil, errors.New(`expected either "task" or "receipt"`)
	}
	if oddities, err = r.normalize(); err != nil {
		return r, nil, err
	}
	switch t := r.Task; {
	case t == nil:
		return r, oddities, r.Receipt.Load()
	case t.StatusKey != task.StatusKey(t.Status) || t.ProjectKey != task.ProjectKey(t.Project, t.Status):
		return r, nil, cmp.Or(t.Load(), errors.New("GSI1PK and GSI2PK do not match the task's project and status"))
	}
	return r, oddities, cmp.Or(r.Task.Load(), r.Task.CheckSize())
}
