package pulls

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/clawcrew/clawcrew/core/plan"
	"github.com/clawcrew/clawcrew/core/pull"
	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/core/text"
	"github.com/clawcrew/clawcrew/fleetmind/internal/checks"
)

// visit is one look at a plan that has landed work.
type visit struct {
	*Watcher
	plan.View
	// own is the project on the plan's branch.
	own     *checks.Project
	request pull.Request
	// known has what this process has settled for the plan, and need not ask of the forge again.
	known map[string]bool
}

func (w *Watcher) tend(ctx context.Context, view plan.View) (err error) {
	if len(view.Landed()) == 0 {
		return nil
	}
	v := &visit{Watcher: w, View: view, own: w.Project.On(view.Branch), known: w.watched[view.ID]}
	term := max(3*w.Project.Pulls.Poll, 2*time.Minute)
	if v.Plan, err = w.Ledger.UpdatePlan(
		ctx,
		v.ID,
		func(p plan.Plan) plan.Plan { return p.WatchedBy(w.gateway, term, w.Ledger.Now()) },
	); err != nil ||
		v.Plan.Watcher.Gateway != w.gateway {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, term/2) // The lease lasts at least so long.
	defer cancel()
	if err := v.open(ctx); err != nil {
		return err
	} else if v.request.Closed || v.PullEnded() || v.Abandoned != nil {
		return v.end(ctx)
	}
	for _, step := range []func(context.Context) error{v.link, v.reportLandings, v.takeReviews, v.mend, v.describe} {
		if err := step(ctx); err != nil {
			return err
		}
	}
	return nil
}

// note stores a change to what is known of the pull request.
func (v *visit) note(ctx context.Context, change func(*plan.Pull)) (err error) {
	v.Plan, err = v.Ledger.UpdatePlan(ctx, v.ID, func(p plan.Plan) plan.Plan { return p.WithPull(change) })
	return err
}

// tell has the plan's chat told something, once for each key.
func (v *visit) tell(ctx context.Context, key, format string, args ...any) error {
	if v.Pull.Told == key {
		return nil
	}
	news := fmt.Sprintf(
		"%s (%s): %s %s",
		v.ID,
		text.Line(v.Title, 60),
		fmt.Sprintf(format, args...),
		text.Line(v.Pull.URL, 200),
	)
	if _, err := v.Ledger.UpdateAs(ctx, v.ID+" "+key, v.Landed()[0].ID, task.Noted(news)); err != nil {
		return err
	}
	return v.note(ctx, func(p *plan.Pull) { p.Told = key })
}

// open reads the plan's pull request, and opens it if there is none.
func (v *visit) open(ctx context.Context) (err error) {
	if v.Pull != nil {
		v.request, err = v.forge.Pull(ctx, v.Pull.Number)
		return err
	}
	var found bool
	if v.request, found, err = v.forge.FindPull(ctx, v.Branch); err == nil && !found {
		v.request, err = v.forge.OpenPull(ctx, v.Branch, v.own.Start, pull.Title(&v.View), pull.Body(&v.View))
	}
	if err != nil {
		return fmt.Errorf("the pull request of %s could not be opened: %w", v.ID, err)
	}
	return v.note(ctx, func(p *plan.Pull) { p.Number, p.URL = v.request.Number, v.request.URL })
}

// describe keeps its text in step with the plan, and takes it out of draft when that is done.
func (v *visit) describe(ctx context.Context) error {
	digest, done := pull.Digest(&v.View), !v.Open()
	if digest == v.Pull.Text {
		return nil
	}
	err := v.forge.EditPull(ctx, v.Pull.Number, v.request.Title, pull.Body(&v.View), done)
	if err == nil && done {
		err = v.tell(ctx, "ready "+digest, "its pull request is ready for you.")
	} else if err == nil && v.Pull.Told == "" {
		err = v.tell(ctx, "draft", "its pull request is open, as a draft.")
	}
	if err != nil {
		return err
	}
	return v.note(ctx, func(p *plan.Pull) { p.Text = digest })
}

// link tells the plan's issue of the pull request.
func (v *visit) link(ctx context.Context) error {
	if v.Issue == nil || v.Pull.Linked {
		return nil
	} else if err := v.comment(ctx, v.Issue.Number, v.ID, fmt.Sprintf("The work on this is in pull request #%d: %s", v.Pull.Number, v.Pull.URL)); err != nil {
		return err
	}
	return v.note(ctx, func(p *plan.Pull) { p.Linked = true })
}

// reportLandings posts the proof of each new commit, and answers the review that it is for.
func (v *visit) reportLandings(ctx context.Context) error {
	for _, t := range v.Landed() {
		if slices.Contains(v.Pull.Reported, t.ID) {
			continue
		}
		err := v.forge.SetStatus(ctx, t.Landed(), pull.StatusName, pull.Passed, pull.Status(&t))
		if err == nil && t.From(task.FromReview) {
			err = v.comment(ctx, v.Pull.Number, t.ID, pull.Reply(&t))
		}
		if err == nil {
			err = v.note(ctx, func(p *plan.Pull) { p.Reported = append(p.Reported, t.ID) })
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// comment comments, unless we have done so under the same id.
func (v *visit) comment(ctx context.Context, number int, id, text string) error {
	self, err := v.forge.Self(ctx)
	if err != nil {
		return err
	}
	comments, err := v.forge.Comments(ctx, number)
	if err != nil ||
		slices.ContainsFunc(
			comments,
			func(c pull.Comment) bool { return c.By == self && strings.Contains(c.Body, pull.Marker(id)) },
		) {
		return err
	}
	return v.forge.Comment(ctx, number, text+"\n\n"+pull.Marker(id))
}

// end ends a plan whose pull request has been merged or closed, and closes that of a plan which has been abandoned.
func (v *visit) end(ctx context.Context) (err error) {
	if !v.request.Closed && !v.PullEnded() {
		err = v.forge.ClosePull(ctx, v.Pull.Number)
	}
	ending, news := plan.Abandoned, "its pull request is closed, so it is abandoned. Its branch stays."
	if v.request.Merged {
		ending, news = plan.Merged, "its pull request is merged."
	}
	if err == nil && !v.PullEnded() { // From here on, nothing lands on its branch.
		err = v.note(ctx, func(p *plan.Pull) { p.End = ending })
	}
	if err == nil {
		v.Ended()
		v.View, err = v.Ledger.Plan(ctx, v.ID)
	}
	if err != nil {
		return err
	}
	var dropped []string
	for i := range v.Tasks {
		if t := &v.Tasks[i]; !t.Ended() {
			if now, err := v.Ledger.Update(
				ctx,
				t.ID,
				task.GiveUp("Its plan's pull request has ended."),
			); err != nil ||
				now.Open() {
				return err // One that is landing is looked at again.
			}
			dropped = append(dropped, t.ID)
		}
	}
	if dropped != nil {
		news += " These tasks had not landed, and are given up: " + text.Some(dropped, len(dropped), 8) + "."
	}
	if v.request.Merged {
		if gone, _ := v.own.RemoveBranch(ctx, v.request.Head); !gone { // The person hears of it either way.
			news += " Its branch stays, since it has moved or could not be deleted."
		}
	}
	if err := cmp.Or(v.tell(ctx, "ended", "%s", news), v.own.ForgetBranch(ctx)); err != nil {
		return err
	}
	return v.note(ctx, func(p *plan.Pull) { p.Cleared = true })
}
