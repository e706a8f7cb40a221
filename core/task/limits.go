package task

import (
	"cmp"
	"encoding/json"
	"errors"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/clawcrew/clawcrew/core/text"
)

// Sizes are in bytes, as DynamoDB counts them.
const (
	maxText    = 64 << 10
	MaxName    = 256
	MaxNote    = 500 // of a reason or summary, in a history entry
	maxHistory = 50
	maxItem    = 400 << 10
	// maxContent is where long notes stop, so that short ones always have room
	// and a full task can still be blocked, reassigned or abandoned.
	maxContent = maxItem - 16<<10
	// fixedSize covers attribute names, stamps, ids, the claim, the thread, the awaited tasks and the spending.
	fixedSize = 6 << 10
)

func checkGiven(field, s string) error {
	if text.Blank(s) {
		return refuse(BadInput, "the %s is empty; give one", field)
	}
	return nil
}

func checkText(field, s string) error {
	if len(s) > maxText {
		return refuse(
			TooLarge,
			"the %s is %d bytes, and the limit is 64 KiB; shorten it, or link to the rest",
			field,
			len(s),
		)
	}
	if !utf8.ValidString(s) {
		return refuse(BadInput, "the %s is not UTF-8 text", field)
	}
	return nil
}

func checkName(field, s string) error {
	if len(s) > MaxName {
		return refuse(TooLarge, "the %s is %d bytes, and the limit is %d", field, len(s), MaxName)
	}
	if err := cmp.Or(checkGiven(field, s), checkText(field, s)); err != nil {
		return err
	}
	if strings.ContainsFunc(s, unicode.IsControl) || s != strings.TrimSpace(s) {
		return refuse(BadInput, "the %s %q has a control character, or space around it", field, s)
	}
	return nil
}

// fit drops the oldest history until the task fits, after a move that added a
// note of so many bytes.
func (t *Task) fit(note int) error {
	content := t.contentSize()
	for len(t.History) > maxHistory || len(t.History) > 1 && content+t.historySize() > maxItem {
		t.History = t.History[1:]
	}
	if content+t.historySize() > maxItem || note > MaxNote && content > maxContent {
		return t.tooLarge()
	}
	return nil
}

// CheckSize refuses a task that DynamoDB could not hold.
func (t *Task) CheckSize() error {
	if t.contentSize()+t.historySize() > maxItem {
		return t.tooLarge()
	}
	return nil
}

func (t *Task) tooLarge() error {
	return refuse(
		TooLarge,
		"task %s would outgrow the 400 KB that a record may take; shorten the text, or link to it",
		t.ID,
	)
}

// contentSize is an upper bound on the size of all but the history.
func (t *Task) contentSize() int {
	size := fixedSize
	for _, s := range []string{
		t.Project, t.ProjectKey, t.S3Key, t.DelegatedBy, t.Worker, t.UpdatedBy, t.Requestor, t.Permalink,
		t.EnvelopeTS, t.TrackerLink(), t.DefinitionOfDone, t.Title, t.Description,
		t.Summary, t.BlockedReason, t.UnblockedReason, t.ReworkReason, t.Unread,
	} {
		size += len(s)
	}
	for _, deed := range t.Trail {
		size += 30 + len(deed.What)
	}
	if t.Context != nil || t.Updates != nil || t.Foreign != nil || t.Paths != nil || t.InRepo || t.State.Hold != nil ||
		t.Planner != nil {
		nested, _ := json.Marshal(
			[]any{t.Context, t.Updates, t.Foreign, t.RepoWork, t.State.Hold, t.Planner},
		) // all are plain data
		size += len(nested)
	}
	return size
}

func (t *Task) historySize() (size int) {
	for _, e := range t.History {
		size += 100 + len(e.Op) + len(e.By) + len(e.Worker) + len(e.Note)
	}
	return size
}

// Foreign holds the attributes of a DynamoDB item that we do not know, so that
// an export carries them too.
type Foreign map[string]Attribute

// Attribute is a value in DynamoDB's JSON form, which keeps its type. Exactly one field is set.
type Attribute struct {
	S    *string     `json:",omitzero"`
	N    *string     `json:",omitzero"`
	B    []byte      `json:",omitzero"`
	BOOL *bool       `json:",omitzero"`
	NULL *bool       `json:",omitzero"`
	SS   []string    `json:",omitzero"`
	NS   []string    `json:",omitzero"`
	BS   [][]byte    `json:",omitzero"`
	L    []Attribute `json:",omitzero"`
	M    Foreign     `json:",omitzero"`
}

// UnmarshalJSON refuses a value that has no type, or several.
func (a *Attribute) UnmarshalJSON(data []byte) error {
	type plain Attribute
	if err := json.Unmarshal(data, (*plain)(a)); err != nil {
		return err
	}
	types := 0
	for _, set := range []bool{
		a.S != nil, a.N != nil, a.B != nil, a.BOOL != nil, a.NULL != nil,
		a.SS != nil, a.NS != nil, a.BS != nil, a.L != nil, a.M != nil,
	} {
		if set {
			types++
		}
	}
	if types != 1 {
		return errors.New(`a foreign attribute needs exactly one DynamoDB type, as in {"S":"text"}`)
	}
	return nil
}
