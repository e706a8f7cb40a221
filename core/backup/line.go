// Package backup is the format of an export: one record of the ledger on each line of JSON.
package backup

import (
	"bytes"
	"fmt"

	"github.com/clawcrew/clawcrew/core/outbox"
	"github.com/clawcrew/clawcrew/core/plan"
	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/core/text"
)

// Version is the format of the lines that this release writes. Version 2 added notices, version 3 plans, and
// version 4 the last line.
const Version = 4

// Line is one line of an export. It has exactly one record, or else it is the last line.
type Line struct {
	Version int             `json:"v"`
	Task    *task.Task      `json:"task,omitempty"`
	Plan    *plan.Plan      `json:"plan,omitempty"`
	Receipt *outbox.Receipt `json:"receipt,omitempty"`
	End     *End            `json:"end,omitempty"`
}

func (r Line) records() (n int) {
	for _, has := range []bool{r.Task != nil, r.Plan != nil, r.Receipt != nil, r.End != nil} {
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

// Foreign points to the attributes of the record that another program has written.
func (r Line) Foreign() *task.Foreign {
	switch {
	case r.Task != nil:
		return &r.Task.Foreign
	case r.Plan != nil:
		return &r.Plan.Foreign
	}
	return &r.Receipt.Foreign
}

// normalize puts the record in the form that we store, and returns what is odd about it.
func (r Line) normalize() []string {
	switch {
	case r.Task != nil:
		return r.Task.Normalize()
	case r.Plan != nil:
		r.Plan.Normalize()
		return nil
	}
	return r.Receipt.Normalize()
}

// CheckSame fails unless the ledger's copy of a record is the line's. It overlooks what
// an import changes, which is the expiry and the form of a time, and alters stored to do so.
func (r Line) CheckSame(stored Line) error {
	stored.Version = r.Version
	*stored.ExpiresAt() = *r.ExpiresAt()
	stored.normalize()
	if !bytes.Equal(text.JSON(stored, ""), text.JSON(r, "")) {
		return fmt.Errorf("%s is in the ledger already, with other content", r.Key())
	}
	return nil
}
