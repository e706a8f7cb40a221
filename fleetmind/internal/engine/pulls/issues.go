package pulls

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"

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
	if err := w.dropUnlabelled(ctx, plans, listed); err != nil {
		return err
	}
	isFree := w.backlog.TryLock()
	if !isFree {
		return nil // An earlier poll's issues are still being planned.
	}
	// However the reading ends, the issues that are known get planned, and the planning gives the lock back.
	defer planning.Go(func() {
		defer w.backlog.Unlock()
		_ = inbox.Guard(w.Ledger.Log, "the planning of issues", func() { w.planBacklog(ctx) }) // Guard logs a panic.
	})
	return w.readIssues(ctx, listed)
}

// dropUnlabelled drops each plan that waits for Start, if its issue is not among the listed ones.
func (w *Watcher) dropUnlabelled(ctx context.Context, plans []plan.View, listed []pull.Issue) error {
	for i := range plans {
		v := &plans[i]
		if v.Issue == nil || v.Begun() || !v.Open() {
			continue
		}
		if slices.ContainsFunc(listed, func(issue pull.Issue) bool { return issue.Number == v.Issue.Number }) {
			continue
		}
		err := w.dropPlan(ctx, v)
		tooLate := errors.Is(err, task.WrongStatus) // It has just been started or dropped.
		if err != nil && !tooLate {
			return err
		}
	}
	return nil
}

func (w *Watcher) dropPlan(ctx context.Context, v *plan.View) error {
	const format = "%s is dropped, since its issue is closed or has lost its label. %s"
	news := fmt.Sprintf(format, v.ID, text.Line(v.Issue.URL, 200))
	if _, err := w.Ledger.Steer(ctx, task.Service(), v.ID, plan.Move{Action: task.Drop, Reason: news}); err != nil {
		return err
	}
	_, err := w.Ledger.UpdateAs(ctx, v.ID+" dropped", v.Tasks[0].ID, task.Noted(news))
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
	}
	current := map[int]local.Issue{}
	for _, issue := range listed {
		if known, ok := w.backlog.issues[issue.Number]; ok {
			current[issue.Number] = known
		}
	}
	readErr := w.readChanged(ctx, listed, current)
	if w.backlog.issues != nil && maps.Equal(w.backlog.issues, current) {
		return readErr
	}
	// What was read before an error is kept.
	w.backlog.issues = current
	saveErr := w.saveBacklog()
	return errors.Join(readErr, saveErr)
}

// readChanged brings the first few issues that are new or have changed up to date in known.
func (w *Watcher) readChanged(ctx context.Context, listed []pull.Issue, known map[int]local.Issue) error {
	unchanged := func(issue pull.Issue) bool { return known[issue.Number].Updated.Equal(issue.Updated) }
	changed := slices.DeleteFunc(slices.Clone(listed), unchanged)
	for _, issue := range changed[:min(len(changed), maxReadPerPoll)] {
		read, err := w.readIssue(ctx, issue, known[issue.Number])
		if err != nil {
			return err
		}
		known[issue.Number] = read
	}
	return nil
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
	if known.Plan == planID { // The label is the same one, so later edits count for nothing.
		known.Updated = issue.Updated
		return known, nil
	}
	entry := local.Issue{Updated: issue.Updated, Done: true}
	if !hasLabel {
		return entry, nil
	}
	byWriter, err := w.forge.CanWrite(ctx, labelled.By)
	if err != nil || !byWriter {
		return entry, err
	}
	entry.Asked = plan.Asked{
		Issue:   plan.Issue{Number: issue.Number, URL: issue.URL},
		Plan:    planID,
		Project: w.Project.Repo.Project,
		Title:   labelled.Title,
		Body:    text.Head(labelled.Body, 64<<10),
	}
	planned, err := w.hasPlan(ctx, planID) // Another gateway may have made it.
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
