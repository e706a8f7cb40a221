package task

import (
	"cmp"
	"time"

	"github.com/clawcrew/clawcrew/core/proof"
	"github.com/clawcrew/clawcrew/core/text"
)

// Report is a task as programs read it: FleetMind's record, and then what we add.
type Report struct {
	Record
	Stage     Stage    `json:"stage"`
	Reason    string   `json:"reason,omitempty"`
	Plan      string   `json:"plan,omitempty"`
	After     []string `json:"after,omitempty"`
	Paths     []string `json:"paths,omitempty"`
	NeedsTest bool     `json:"needsTest,omitempty"`
	// AllowedHosts are those that a person has allowed for this task alone.
	AllowedHosts []string `json:"allowedHosts,omitempty"`
	MaxTokens    int64    `json:"maxTokens,omitempty"`
	MaxCost      float64  `json:"maxCost,omitempty"`
	Model        string   `json:"model,omitempty"`
	// Tokens and Cost are absent when they are not known.
	Tokens int64        `json:"tokens,omitempty"`
	Cost   float64      `json:"cost,omitempty"`
	Folder string       `json:"folder,omitempty"`
	Rounds int          `json:"rounds,omitempty"`
	Proof  *proof.Proof `json:"proof,omitempty"`
	Review *Result      `json:"review,omitempty"`
	Landed string       `json:"landed,omitempty"`
	// UndoneBy is the last task that was made to undo it.
	UndoneBy string `json:"undoneBy,omitempty"`
	// Revert is set in the stage undone.
	Revert *Revert `json:"revert,omitempty"`
	Trail  []Deed  `json:"trail,omitempty"`
}

// Report returns the task as programs read it.
func (t *Task) Report(now time.Time) Report {
	v := t.View(now)
	r := Report{
		Record:    t.Record,
		Stage:     v.Stage,
		Reason:    text.Line(v.Reason, MaxNote),
		Plan:      t.Plan,
		After:     t.After,
		Paths:     t.Paths,
		MaxTokens: t.MaxTokens,
		NeedsTest: t.NeedsTest,
		MaxCost:   t.MaxCost,
		Model:     cmp.Or(t.Escalated, t.Model),
		Tokens:    t.Tokens(),
		Cost:      t.Used().Cost,
		Rounds:    t.Rounds,
		Landed:    t.Landed(),
		UndoneBy:  t.UndoneBy,
		Revert:    t.Revert,
		Trail:     t.Trail,
	}
	r.AllowedHosts = t.Lent
	if t.Folder != nil && t.Open() {
		r.Folder = t.Folder.Path
	}
	if change := t.Evidence(); change != nil {
		r.Proof = change.Proof
		r.Review = change.Result(StepReview)
	}
	return r
}

// Brief is a task as FleetMind's lists show it.
type Brief struct {
	ID          string `json:"task_id"`
	Project     string `json:"project"`
	Status      Status `json:"status"`
	DelegatedAt Stamp  `json:"delegated_at"`
	Worker      string `json:"worker"`
	S3Key       string `json:"task_s3_key"`
}

func (t *Task) brief() Brief {
	return Brief{
		ID:          t.ID,
		Project:     t.Project,
		Status:      t.Status,
		DelegatedAt: t.DelegatedAt,
		Worker:      t.Worker,
		S3Key:       t.S3Key,
	}
}

// Briefs returns the tasks as FleetMind's lists show them. It is never nil.
func Briefs(tasks []Task) []Brief {
	briefs := make([]Brief, len(tasks))
	for i := range tasks {
		briefs[i] = tasks[i].brief()
	}
	return briefs
}

// Row is a task as our lists show it.
type Row struct {
	Brief
	Title  string `json:"title"`
	Stage  Stage  `json:"stage"`
	Reason string `json:"reason,omitempty"`
}

// Row returns the task as our lists show it.
func (t *Task) Row(now time.Time) Row {
	v := t.View(now)
	return Row{Brief: t.brief(), Title: t.Headline(200), Stage: v.Stage, Reason: text.Line(v.Reason, 300)}
}
