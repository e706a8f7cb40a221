package pulls

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/clawcrew/clawcrew/core/plan"
	"github.com/clawcrew/clawcrew/core/pull"
	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/core/text"
	"github.com/clawcrew/clawcrew/fleetmind/internal/config/local"
	"github.com/clawcrew/clawcrew/fleetmind/internal/ledger/inbox"
)

// backlog holds the issues that have the label. Its lock is held while the PM plans one, which can take minutes.
type backlog struct {
	sync.Mutex
	issues map[int]local.Issue
	// failures counts, for each issue, the polls in a row that could not read it.
	failures map[int]int

	// The lock does not guard the rest. since is when this gateway first watched the label, and is set once.
	since time.Time
	// planning has the id of the plan that the PM is making, if any.
	planning atomic.Pointer[string]
	// shown has the plans whose issue has a comment of ours to keep up to date.
	shown map[string]bool
}

func (b *backlog) isPlanning(planID string) bool {
	current := b.planning.Load()
	return current != nil && *current == planID
}

// maxReadPerPoll is how many new or changed issues one poll reads.
const maxReadPerPoll = 10

// takeIssues follows the label. It has the next few issues planned in the background, so that polls go on meanwhile.
func (w *Watcher) takeIssues(ctx context.Context, plans []plan.View, planning *sync.WaitGroup) error {
	if w.forge == nil {
		return nil
	}
	listed, err := w.forge.Issues(ctx, w.Project.Pulls.IssueLabel)
	if err != nil {
		return err
	}
	followErr := w.followLabels(ctx, plans, listed)
	if isOutage(followErr) {
		return followErr
	}
	isFree := w.backlog.TryLock()
	if !isFree {
		return followErr // An earlier poll's issues are still being planned.
	}
	// However the reading ends, the issues that are known get planned, and the planning gives the lock back.
	defer planning.Go(func() {
		defer w.backlog.Unlock()
		_ = inbox.Guard(w.Ledger.Log, "the planning of issues", func() { w.planBacklog(ctx) }) // Guard logs a panic.
	})
	return errors.Join(followErr, w.readIssues(ctx, listed))
}

// noteSince stores when this gateway first watched the label. That needs no forge, so an outage cannot put it off.
func (w *Watcher) noteSince() (err error) {
	if w.Project.Pulls.IssueLabel == "" {
		return nil
	}
	w.backlog.since, err = w.Runner.Dir.LabelWatchedSince(
		w.Project.Repo.Project,
		w.Project.Pulls.IssueLabel,
		w.Ledger.Now(),
	)
	return err
}

// readIssues notes who has labelled each issue, and its text at that time.
func (w *Watcher) readIssues(ctx context.Context, listed []pull.Issue) error {
	if w.backlog.issues == nil {
		stored, err := w.Runner.Dir.Issues(w.Project.Repo.Project)
		if err != nil {
			return fmt.Errorf("load the backlog of issues: %w", err)
		}
		w.backlog.issues = stored
		w.backlog.failures = map[int]int{}
	}
	current := map[int]local.Issue{}
	for _, issue := range listed {
		if known, ok := w.backlog.issues[issue.Number]; ok {
			current[issue.Number] = known
		}
	}
	readErr := w.readChanged(ctx, listed, current)
	if w.backlog.issues != nil && reflect.DeepEqual(w.backlog.issues, current) {
		return readErr
	}
	// What was read before an error is kept.
	w.backlog.issues = current
	saveErr := w.saveBacklog()
	return errors.Join(readErr, saveErr)
}

// readChanged brings a few issues that are new or have changed up to date in known.
// One that cannot be read goes behind the others at the next poll.
func (w *Watcher) readChanged(ctx context.Context, listed []pull.Issue, known map[int]local.Issue) error {
	changed := slices.DeleteFunc(slices.Clone(listed), func(issue pull.Issue) bool {
		return known[issue.Number].IsAsOf(issue.Updated, issue.Comments)
	})
	failures := w.backlog.failures
	slices.SortStableFunc(changed, func(a, b pull.Issue) int { return failures[a.Number] - failures[b.Number] })
	var errs error
	for _, issue := range changed[:min(len(changed), maxReadPerPoll)] {
		read, err := w.readIssue(ctx, issue, known[issue.Number])
		if err != nil {
			failures[issue.Number]++
			errs = errors.Join(errs, fmt.Errorf("read issue %d: %w", issue.Number, err))
			if isOutage(err) || ctx.Err() != nil {
				break
			}
			continue
		}
		delete(failures, issue.Number)
		known[issue.Number] = read
	}
	return errs
}

func (w *Watcher) saveBacklog() error {
	if err := w.Runner.Dir.NoteIssues(w.Project.Repo.Project, w.backlog.issues); err != nil {
		return fmt.Errorf("save the backlog of issues: %w", err)
	}
	return nil
}

// readIssue returns the backlog's entry for an issue. The entry is Done if the issue is not to be planned.
func (w *Watcher) readIssue(ctx context.Context, issue pull.Issue, known local.Issue) (local.Issue, error) {
	labelled, hasLabel, err := w.forge.Labelled(ctx, issue.Number, w.Project.Pulls.IssueLabel)
	if err != nil {
		return local.Issue{}, err
	}
	planID := plan.IDForIssue(w.Project.Repo.Project, issue.Number, labelled.At)
	entry := local.Issue{Done: true}
	isSameLabel := known.Plan == planID
	if isSameLabel { // Later edits of its text count for nothing.
		entry = known
	}
	entry.Updated = issue.Updated
	entry.CommentCount = issue.Comments
	if !hasLabel || (isSameLabel && known.Done) {
		return entry, nil
	}
	writers := w.writers()
	if !isSameLabel {
		byWriter, err := writers.include(ctx, labelled.By)
		if err != nil || !byWriter {
			return entry, err
		}
		entry, err = w.admit(ctx, entry, issue, labelled)
		if err != nil || entry.Done {
			return entry, err
		}
	}
	entry.Comments, err = w.readComments(ctx, issue.Number, labelled, writers)
	if err != nil {
		return entry, err
	}
	entry.Label, err = w.weighLabel(ctx, labelled, entry.Comments, writers)
	return entry, err
}

// admit gives an entry the text of an issue that a writer has labelled. It stays Done if that is not to be planned.
func (w *Watcher) admit(
	ctx context.Context, entry local.Issue, issue pull.Issue, labelled pull.Labelled,
) (local.Issue, error) {
	entry.Asked = plan.Asked{
		Issue:   plan.Issue{Number: issue.Number, URL: issue.URL},
		Plan:    plan.IDForIssue(w.Project.Repo.Project, issue.Number, labelled.At),
		Project: w.Project.Repo.Project,
		Title:   labelled.Title,
		Body:    text.Head(labelled.Body, 64<<10),
	}
	planned, err := w.hasPlan(ctx, entry.Plan) // Another gateway may have made it.
	if err != nil || planned {
		return entry, err
	}
	if labelled.Changed {
		const why = "It has been changed since it was labelled, and the forge cannot say how."
		return entry, w.tellNoPlan(ctx, entry, why, "")
	}
	entry.Done = false
	return entry, nil
}

func (w *Watcher) hasPlan(ctx context.Context, id string) (bool, error) {
	_, err := w.Ledger.Plan(ctx, id)
	if errors.Is(err, plan.NoSuchPlan) {
		return false, nil
	}
	return err == nil, err
}

// tellNoPlan tells the home chat why an issue gets no plan, and quotes the PM's or the host's words, if any.
func (w *Watcher) tellNoPlan(ctx context.Context, issue local.Issue, why, words string) error {
	const format = "Issue %d of %s has no plan: %s\nTo try again, take its label off and put it back. %s"
	news := fmt.Sprintf(format, issue.Number, text.Name(issue.Project), text.Line(issue.URL, 200), why)
	if words != "" {
		news += "\n" + text.Quote(words, task.MaxLastWords)
	}
	_, err := w.Chat.Post(ctx, *w.Ledger.Team.Home, news)
	return err
}
