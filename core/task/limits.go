package task

import (
	"encoding/json"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/clawcrew/clawcrew/core/text"
)

// Sizes are in bytes. Every store keeps to the limits of the tightest, so that a ledger can move between them.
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
		const advice = "shorten it, or link to the rest"
		return refuse(TooLarge, "the %s is %d bytes, and the limit is 64 KiB; %s", field, len(s), advice)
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
	if err := checkGiven(field, s); err != nil {
		return err
	}
	if err := checkText(field, s); err != nil {
		return err
	}
	if strings.ContainsFunc(s, unicode.IsControl) || s != strings.TrimSpace(s) {
		return refuse(BadInput, "the %s %q has a control character, or space around it", field, s)
	}
	return nil
}

// fitNote cuts a text so that, with its ellipsis, it fits in a history entry.
func fitNote(s string) string { return text.Head(s, MaxNote-len(text.Ellipsis)) }

// lastFew returns at most the last n items.
func lastFew[T any](items []T, n int) []T { return items[max(len(items)-n, 0):] }

// fit drops the oldest history until the task fits, after a move whose note had so many bytes.
func (t *Task) fit(noteSize int) error {
	content := t.contentSize()
	tooLarge := func() bool { return content+t.historySize() > maxItem }
	t.History = lastFew(t.History, maxHistory)
	for len(t.History) > 1 && tooLarge() {
		t.History = t.History[1:]
	}
	noRoomForLongNote := noteSize > MaxNote && content > maxContent
	if tooLarge() || noRoomForLongNote {
		return t.tooLarge()
	}
	return nil
}

// CheckSize refuses a task that is too large for some store.
func (t *Task) CheckSize() error {
	if t.contentSize()+t.historySize() > maxItem {
		return t.tooLarge()
	}
	return nil
}

func (t *Task) tooLarge() error {
	const advice = "shorten the text, or link to it"
	return refuse(TooLarge, "task %s would outgrow the 400 KB that a record may take; %s", t.ID, advice)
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
		size += 45 + len(deed.What)
	}
	return size + t.nestedSize()
}

// nestedSize measures the attributes that are not plain text. Most tasks have none, and are spared the encoding.
func (t *Task) nestedSize() int {
	inRecord := t.Context != nil || t.Updates != nil || t.Foreign != nil
	inOurPart := t.InRepo || t.Paths != nil || t.State.Hold != nil || t.Planner != nil
	if !inRecord && !inOurPart {
		return 0
	}
	nested := []any{t.Context, t.Updates, t.Foreign, t.RepoWork, t.State.Hold, t.Planner}
	encoded, _ := json.Marshal(nested) // All are plain data.
	return len(encoded)
}

func (t *Task) historySize() (size int) {
	for _, e := range t.History {
		size += 100 + len(e.Op) + len(e.By) + len(e.Worker) + len(e.Note)
	}
	return size
}
