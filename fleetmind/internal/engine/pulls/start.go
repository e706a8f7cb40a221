package pulls

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/clawcrew/clawcrew/core/plan"
	"github.com/clawcrew/clawcrew/core/pull"
	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/core/text"
)

// followLabels drops or starts each plan that waits for Start, as its issue now says.
// One plan's trouble holds up no other, unless the forge is down.
func (w *Watcher) followLabels(ctx context.Context, plans []plan.View, listed []pull.Issue) error {
	var failures error
	for i := range plans {
		v := &plans[i]
		if v.Issue == nil || v.Begun() || !v.Open() {
			continue
		}
		err := w.followLabel(ctx, v, listed)
		if isOutage(err) {
			return err
		}
		tooLate := errors.Is(err, task.WrongStatus) // It has just been started or dropped.
		if !tooLate {
			failures = errors.Join(failures, err)
		}
	}
	return failures
}

func (w *Watcher) followLabel(ctx context.Context, v *plan.View, listed []pull.Issue) error {
	i := slices.IndexFunc(listed, func(issue pull.Issue) bool { return issue.Number == v.Issue.Number })
	switch {
	case i < 0:
		return w.dropIfUnlabelled(ctx, v)
	case w.backlog.isPlanning(v.ID): // The PM may have more to add.
		return nil
	case v.Proposal().StartsByItself(w.Ledger.Team):
		return w.startByLabel(ctx, v)
	}
	state := digestOf(listed[i])
	if w.watched[v.ID][state] {
		return nil
	}
	if err := w.startByComment(ctx, v); err != nil {
		return err
	}
	w.watch(v.ID)
	w.watched[v.ID][state] = true
	return nil
}

// dropIfUnlabelled asks about the issue itself, since a list of several pages can miss one.
func (w *Watcher) dropIfUnlabelled(ctx context.Context, v *plan.View) error {
	_, hasLabel, err := w.forge.Labelled(ctx, v.Issue.Number, w.Project.Pulls.IssueLabel)
	if err != nil || hasLabel {
		return err
	}
	const format = "%s is dropped, since its issue is closed or has lost its label. %s"
	news := fmt.Sprintf(format, v.ID, text.Line(v.Issue.URL, 200))
	if _, err := w.Ledger.Steer(ctx, task.Service(), v.ID, plan.Move{Action: task.Drop, Reason: news}); err != nil {
		return err
	}
	_, err = w.Ledger.UpdateAs(ctx, v.ID+" dropped", v.Tasks[0].ID, task.Noted(news))
	return err
}

// startByLabel starts a plan that was made from writers' words alone, unless its label has been taken off meanwhile.
func (w *Watcher) startByLabel(ctx context.Context, v *plan.View) error {
	_, hasLabel, err := w.forge.Labelled(ctx, v.Issue.Number, w.Project.Pulls.IssueLabel)
	if err != nil || !hasLabel {
		return err
	}
	return w.start(ctx, v, v.Talk.StartsFor, "labelled its issue")
}

// startByComment starts a plan if a writer has said so on its issue, since it was labelled.
func (w *Watcher) startByComment(ctx context.Context, v *plan.View) error {
	comments, err := w.forge.Comments(ctx, v.Issue.Number)
	if err != nil {
		return err
	}
	from := v.Talk.StartsFrom.Time()
	if from.IsZero() { // An earlier release read its issue.
		from = w.backlog.since
	}
	starts := slices.DeleteFunc(comments, func(c pull.Comment) bool { return !c.IsStart() || c.At.Before(from) })
	starts, _, err = w.writers().sift(ctx, starts)
	if err != nil || len(starts) == 0 {
		return err
	}
	if err := w.markSeen(ctx, starts[0]); err != nil {
		return err
	}
	return w.start(ctx, v, starts[0].By, "said so on its issue")
}

// start presses Start in the name of a writer. The chat is told first, so that no crash lets work begin unannounced.
func (w *Watcher) start(ctx context.Context, v *plan.View, login, did string) error {
	const format = "%s (%s) starts, since %s %s. %s %s\nTo stop it: /fleetmind abandon %[1]s"
	most := v.Proposal().Most(w.Ledger.Team)
	news := fmt.Sprintf(format, v.ID, text.Line(v.Title, 60), text.Name(login), did, most, text.Line(v.Issue.URL, 200))
	if _, err := w.Ledger.UpdateAs(ctx, v.ID+" starts", v.Tasks[0].ID, task.Noted(news)); err != nil {
		return err
	}
	writer := task.Actor{Name: "forge:" + login, Roles: []task.Role{task.AsApprover}}
	_, err := w.Ledger.Steer(ctx, writer, v.ID, plan.Move{Action: task.Start})
	return err
}
