// Package plan is one request of a person's, as pure values: the record that
// holds its words and its tasks, the rules by which tasks join it, how it stands,
// and how a person starts or undoes it.
package plan

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/clawcrew/clawcrew/core/budget"
	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/core/text"
)

const (
	// Format is the version of the record that this release writes.
	Format = 2
	// Partition is where DynamoDB's StatusIndex has the plans. FleetMind's own tools never read it.
	Partition = "CLAWCREW#PLAN"
	// MaxTasks is how many tasks a plan holds.
	MaxTasks = 100

	// Sizes are in bytes. They keep a record far below the 400 KB of a DynamoDB item.
	maxKey     = 256
	maxTitle   = 1 << 10
	maxRequest = 64 << 10
	maxRecord  = 380 << 10
)

// NoSuchPlan is the cause of a refusal for an id that the ledger does not hold.
const NoSuchPlan task.Cause = "no such plan"

// Plan is the stored record. Its stage and its cost are not in it, since they follow from its tasks; see View.
type Plan struct {
	PK       string `json:"PK"`
	ID       string `json:"plan_id"`
	Format   int    `json:"clawcrew_version"`
	Revision int    `json:"clawcrew_revision"`
	// Partition and CreatedAt have the names of the index's keys.
	Partition string     `json:"GSI2PK"`
	CreatedAt task.Stamp `json:"delegated_at"`
	CreatedBy string     `json:"created_by"`
	// Origin is a digest of the call or the PM's turn that made it, by which that finds it again.
	Origin  string `json:"origin"`
	Project string `json:"plan_project"`
	Title   string `json:"title"`
	// Request is the person's own words.
	Request string `json:"request,omitempty"`
	// Session is the PM's session in which it was made, if any.
	Session string `json:"session,omitempty"`
	// Budget is the plan's own. Where it has none, its project's holds.
	Budget    budget.Budget `json:"budget,omitzero"`
	Members   []Member      `json:"tasks"`
	Abandoned *Abandonment  `json:"abandoned,omitempty"`
	// Branch is where its tasks land, if its work goes by pull request. Pull is set once that is opened.
	Branch string `json:"branch,omitempty"`
	Pull   *Pull  `json:"pull_request,omitempty"`
	// Issue is set if the plan was made for an issue on a forge.
	Issue *Issue `json:"issue,omitempty"`
	Talk  Talk   `json:"talk,omitzero"`
	// UpgradedAt is when a record of version 1 became one of version 2. What was written on the forge
	// before then was not meant for a team that acts on it.
	UpgradedAt task.Stamp   `json:"upgraded_at,omitempty"`
	Watcher    *Lease       `json:"watcher,omitempty"`
	ExpiresAt  int64        `json:"expires_at,omitempty"`
	Foreign    task.Foreign `json:"clawcrew_foreign,omitempty"`
}

// Abandonment says who gave a plan up.
type Abandonment struct {
	At task.Stamp `json:"at"`
	By string     `json:"by"`
}

// An id starts with a word, so that neither a person nor a program takes it for a task's.
const idPrefix = "plan-"

var idPattern = regexp.MustCompile(`^` + idPrefix + `[0-9a-f]{8}$`)

// LooksLikeID reports whether a word is meant as a plan's id, even if it is mistyped.
func LooksLikeID(word string) bool { return strings.HasPrefix(word, idPrefix) }

// CheckID refuses what is not a plan id.
func CheckID(id string) error {
	if !idPattern.MatchString(id) {
		const format = "%q is not a plan id, such as plan-1a2b3c4d; a task shows the id of its plan"
		return task.Refuse(task.BadInput, format, text.Line(id, 40))
	}
	return nil
}

// Key returns the primary key of the plan with this id.
func Key(id string) string { return "PLAN#" + id }

// NotFound returns the refusal for an id that the ledger does not hold.
func NotFound(id string) error {
	return task.Refuse(NoSuchPlan, "%s was not found in the ledger; check the id", id)
}

// Load readies a plan that was read from a store, or says why it cannot be used.
func (p *Plan) Load() error {
	switch {
	case p.Format < 1 || p.Format > Format:
		const format = "its clawcrew_version is %d, and this release knows plans of version 1 to %d; upgrade the plugin"
		return fmt.Errorf(format, p.Format, Format)
	case !idPattern.MatchString(p.ID) || p.PK != Key(p.ID):
		return fmt.Errorf("plan_id %q is not the id in its PK", text.Line(p.ID, 40))
	case p.Partition != Partition:
		return errors.New("its GSI2PK is not " + Partition)
	case p.CreatedAt.Time().IsZero():
		const format = "delegated_at %q is not a time such as 2026-01-01T09:00:00Z"
		return fmt.Errorf(format, text.Line(string(p.CreatedAt), 40))
	case len(p.Members) == 0 || len(p.Members) > MaxTasks:
		return fmt.Errorf("it has %s, where a plan has 1 to %d", text.Count(len(p.Members), "task"), MaxTasks)
	}
	for _, m := range p.Members {
		if err := task.CheckID(m.ID); err != nil {
			return err
		}
	}
	return nil
}

// CheckSize refuses a plan that DynamoDB could not hold.
func (p *Plan) CheckSize() error {
	if len(text.JSON(p, "")) > maxRecord {
		const format = "%s would outgrow the 400 KB that a record may take; shorten its request, or link to it"
		return task.Refuse(task.TooLarge, format, p.ID)
	}
	return nil
}

// Normalize puts the times of an imported plan in the form that we store.
func (p *Plan) Normalize() {
	p.CreatedAt = p.CreatedAt.Normal()
	if p.Abandoned != nil {
		p.Abandoned.At = p.Abandoned.At.Normal()
	}
}

// Upgraded returns the plan in this release's format. Version 1 lacks only fields about the forge. A release that
// knows no other version would drop those, so it must find the record too new.
func (p Plan) Upgraded(now time.Time) Plan {
	if p.Format < Format {
		p.Format = Format
		p.UpgradedAt = task.At(now)
		p.Revision++
	}
	return p
}

// Retained returns the plan with its expiry put off, if that is near.
func (p Plan) Retained(now time.Time) Plan {
	next := task.Expiry(p.ExpiresAt, now)
	if next != p.ExpiresAt {
		p.ExpiresAt = next
		p.Revision++
	}
	return p
}

// Abandon returns the plan marked as given up, after which it takes no more tasks.
func (p Plan) Abandon(by string, now time.Time) Plan {
	if p.Abandoned == nil {
		p.Abandoned = &Abandonment{At: task.At(now), By: by}
		p.Revision++
	}
	return p
}

// closed reports whether the plan has been abandoned, or its pull request merged or closed.
func (p *Plan) closed() bool { return p.Abandoned != nil || p.PullEnded() }

func checkText(field, s string, limit int) error {
	if len(s) > limit {
		const format = "the %s is %s, and the limit is %s; shorten it"
		return task.Refuse(task.TooLarge, format, field, text.Count(len(s), "byte"), text.Count(limit, "byte"))
	}
	if !utf8.ValidString(s) {
		return task.Refuse(task.BadInput, "the %s is not UTF-8 text", field)
	}
	return nil
}

// digest returns 24 hex digits that stand for some values.
func digest(values ...any) string { return fmt.Sprintf("%.12x", sha256.Sum256(text.JSON(values, ""))) }

// shortDigest returns 8 hex digits that stand for some values, which is the form of an id.
func shortDigest(values ...any) string { return digest(values...)[:8] }
