// Package backup is the format of an export: one record of the ledger on each line of JSON.
package backup

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"unicode/utf8"

	"github.com/clawcrew/clawcrew/core/outbox"
	"github.com/clawcrew/clawcrew/core/plan"
	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/core/text"
)

// Version is that of the lines that this release writes. Version 2 added notices, and version 3 plans.
const Version = 3

// Line is one line of an export. It has exactly one record.
type Line struct {
	Version int             `json:"v"`
	Task    *task.Task      `json:"task,omitempty"`
	Plan    *plan.Plan      `json:"plan,omitempty"`
	Receipt *outbox.Receipt `json:"receipt,omitempty"`
}

func (r Line) records() (n int) {
	for _, has := range []bool{r.Task != nil, r.Plan != nil, r.Receipt != nil} {
		if has {
			n++
		}
	}
	return n
}

// Key returns the record's primary key.
func (r Line) Key() string {
	switch {
	case r.Task != nil:
		return r.Task.PK
	case r.Plan != nil:
		return r.Plan.PK
	}
	return r.Receipt.PK
}

// ExpiresAt points to the record's expiry.
func (r Line) ExpiresAt() *int64 {
	switch {
	case r.Task != nil:
		return &r.Task.ExpiresAt
	case r.Plan != nil:
		return &r.Plan.ExpiresAt
	}
	return &r.Receipt.ExpiresAt
}

func (r Line) normalize() (oddities []string, err error) {
	switch {
	case r.Task != nil:
		return r.Task.Normalize()
	case r.Plan != nil:
		r.Plan.Normalize()
		return nil, nil
	}
	return r.Receipt.Normalize()
}

// CheckSame fails unless the ledger's copy of a record is the line's. It overlooks what
// an import changes, which is the expiry and the form of a time, and alters stored to do so.
func (r Line) CheckSame(stored Line) error {
	stored.Version, *stored.ExpiresAt() = r.Version, *r.ExpiresAt()
	if _, err := stored.normalize(); err != nil || !bytes.Equal(text.JSON(stored, ""), text.JSON(r, "")) {
		return fmt.Errorf("%s is in the ledger already, with other content", r.Key())
	}
	return nil
}

// Parse reads and checks one line. It also returns what is odd about the record, and was kept.
func Parse(text []byte) (r Line, oddities []string, err error) {
	if !utf8.Valid(text) {
		return r, nil, errors.New("not UTF-8 text; save the file as UTF-8")
	}
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.DisallowUnknownFields()
	err = decoder.Decode(&r)
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok && wrong.Field != "" {
		return r, nil, fmt.Errorf(
			"%s has the wrong type: it is a JSON %s, where `task export` writes a value of type %s",
			wrong.Field,
			wrong.Value,
			wrong.Type.Kind(),
		)
	} else if err != nil {
		return r, nil, fmt.Errorf("not a line of `task export`, which writes one JSON object to a line: %w", err)
	}
	switch {
	case len(bytes.TrimSpace(text[decoder.InputOffset():])) > 0:
		return r, nil, errors.New("there is more after the record; each needs a line of its own")
	case r.Version == 0:
		return r, nil, errors.New(`"v", the version of the format, is missing`)
	case r.Version < 1 || r.Version > Version:
		return r, nil, fmt.Errorf("format version %d, where this release reads versions 1 to %d", r.Version, Version)
	case r.records() != 1:
		return r, nil, errors.New(`expected one of "task", "plan" and "receipt"`)
	}
	if oddities, err = r.normalize(); err != nil {
		return r, nil, err
	}
	switch t := r.Task; {
	case r.Plan != nil:
		return r, oddities, cmp.Or(r.Plan.Load(), r.Plan.CheckSize())
	case t == nil:
		return r, oddities, r.Receipt.Load()
	case t.StatusKey != task.StatusKey(t.Status) || t.ProjectKey != task.ProjectKey(t.Project, t.Status):
		return r, nil, cmp.Or(t.Load(), errors.New("GSI1PK and GSI2PK do not match the task's project and status"))
	}
	return r, oddities, cmp.Or(r.Task.Load(), r.Task.CheckSize())
}
