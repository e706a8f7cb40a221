package pulls

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/clawcrew/clawcrew/core/plan"
	"github.com/clawcrew/clawcrew/core/prompt"
	"github.com/clawcrew/clawcrew/core/pull"
	"github.com/clawcrew/clawcrew/core/session"
	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/core/text"
	"github.com/clawcrew/clawcrew/fleetmind/internal/agent"
	"github.com/clawcrew/clawcrew/fleetmind/internal/config/local"
)

const (
	// A poll reads so many issues that are new or have changed, and has so many planned.
	maxRead, maxPlanned = 10, 3
	// maxWaiting is how many plans may wait for Start, before no more issues are planned.
	maxWaiting  = 5
	maxTries    = 3
	planTimeout = 15 * time.Minute
)

// backlog is the issues that have the label. Whoever has the lock may change them, which takes as long as the PM does.
type backlog struct {
	sync.Mutex
	issues map[int]local.Issue
}

// takeIssues follows the label, and has the next few issues planned, beside the polls.
func (w *Watcher) takeIssues(ctx context.Context, plans []plan.View, planning *sync.WaitGroup) error {
	if w.forge == nil {
		return nil
	}
	listed, err := w.forge.Issues(ctx, w.Project.Pulls.IssueLabel)
	if err != nil {
		return err
	}
	if err := w.dropUnlabelled(ctx, plans, listed); err != nil || !w.backlog.TryLock() {
		return err
	}
	err = w.readIssues(ctx, listed)
	planning.Go(func() {
		defer w.backlog.Unlock()
		if err := w.planIssues(ctx); err != nil && ctx.Err() == nil {
			w.Ledger.Log.Warn(
				"could not have an issue planned; trying again",
				"project",
				w.Project.Project,
				"error",
				err,
			)
		}
	})
	return err
}

func (w *Watcher) dropUnlabelled(ctx context.Context, plans []plan.View, listed []pull.Issue) error {
	for i := range plans {
		v := &plans[i]
		if v.Issue == nil || v.Begun() || !v.Open() ||
			slices.ContainsFunc(listed, func(issue pull.Issue) bool { return issue.Number == v.Issue.Number }) {
			continue
		}
		news := fmt.Sprintf(
			"%s is dropped, since its issue is closed or has lost its label. %s",
			v.ID,
			text.Line(v.Issue.URL, 200),
		)
		_, err := w.Ledger.Steer(ctx, task.Service(), v.ID, plan.Move{Action: task.Drop, Reason: news})
		if err == nil {
			_, err = w.Ledger.UpdateAs(ctx, v.ID+" dropped", v.Tasks[0].ID, task.Noted(news))
		}
		if err != nil && !errors.Is(err, task.WrongStatus) { // It has just been started or dropped.
			return err
		}
	}
	return nil
}

// readIssues notes who has labelled each issue, and its text at that time.
func (w *Watcher) readIssues(ctx context.Context, listed []pull.Issue) (err error) {
	if w.backlog.issues == nil {
		if w.backlog.issues, err = w.Runner.Dir.Issues(w.Project.Project); err != nil {
			return err
		}
	}
	all, read := map[int]local.Issue{}, 0
	for _, issue := range listed {
		known, isKnown := w.backlog.issues[issue.Number]
		if !known.Updated.Equal(issue.Updated) && read < maxRead && err == nil {
			read++
			if known, err = w.readIssue(ctx, issue, known); err == nil {
				isKnown = true
			}
		}
		if isKnown {
			all[issue.Number] = known
		}
	}
	if before := w.backlog.issues; !maps.Equal(before, all) || before == nil {
		w.backlog.issues = all
		err = cmp.Or(err, w.Runner.Dir.NoteIssues(w.Project.Project, all))
	}
	return err
}

func (w *Watcher) readIssue(ctx context.Context, issue pull.Issue, known local.Issue) (local.Issue, error) {
	labelled, still, err := w.forge.Labelled(ctx, issue.Number, w.Project.Pulls.IssueLabel)
	id := plan.IDForIssue(w.Project.Project, issue.Number, labelled.At)
	if err != nil {
		return known, err
	} else if known.Plan == id {
		known.Updated = issue.Updated
		return known, nil
	}
	fresh := local.Issue{Updated: issue.Updated, Done: true}
	if !still {
		return fresh, nil
	} else if writes, err := w.forge.CanWrite(ctx, labelled.By); err != nil {
		return known, err
	} else if !writes {
		return fresh, nil
	}
	fresh.Asked = plan.Asked{
		Issue:   plan.Issue{Number: issue.Number, URL: issue.URL},
		Plan:    id,
		Project: w.Project.Project,
		Title:   labelled.Title,
		Body:    text.Head(labelled.Body, 64<<10),
	}
	if _, err = w.Ledger.Plan(ctx, id); errors.Is(err, plan.NoSuchPlan) { // Otherwise another gateway has made it.
		if fresh.Done, err = labelled.Changed, nil; labelled.Changed {
			err = w.tellHome(ctx, fresh, "It has been changed since it was labelled, and the forge cannot say how.", "")
		}
	}
	if err != nil {
		return known, err
	}
	return fresh, nil
}

func (w *Watcher) tellHome(ctx context.Context, issue local.Issue, why, words string) error {
	content := fmt.Sprintf(
		"Issue %d of %s has no plan: %s\nTo try again, take its label off and put it back. %s",
		issue.Number,
		text.Name(issue.Project),
		text.Line(issue.URL, 200),
		why,
	)
	if words != "" {
		content += "\n" + text.Quote(words, task.MaxLastWords)
	}
	_, err := w.Chat.Post(ctx, *w.Ledger.Team.Home, content)
	return err
}

// planIssues has the PM plan the oldest few that have no plan, while there is room.
func (w *Watcher) planIssues(ctx context.Context) error {
	planned := 0
	for _, number := range slices.Sorted(maps.Keys(w.backlog.issues)) {
		issue := w.backlog.issues[number]
		if _, barred := w.Runner.Barred(); barred || planned == maxPlanned {
			return nil
		} else if issue.Done {
			continue
		}
		waiting, taken, err := w.standing(ctx, issue)
		if err != nil || waiting >= maxWaiting && !taken {
			return err
		}
		if issue.Done = taken; !taken {
			planned++
			issue, err = w.planIssue(ctx, issue)
		}
		w.backlog.issues[number] = issue
		if err = cmp.Or(err, w.Runner.Dir.NoteIssues(w.Project.Project, w.backlog.issues)); err != nil || !issue.Done {
			return err
		}
	}
	return nil
}

// standing counts the project's plans that wait for Start, and says whether an issue has its plan, or an earlier one that is under way.
func (w *Watcher) standing(ctx context.Context, issue local.Issue) (waiting int, taken bool, err error) {
	const enough = 500
	plans, err := w.Ledger.Plans(ctx, w.Project.Project, enough)
	for i := range plans {
		v := &plans[i]
		if taken = taken || v.ID == issue.Plan ||
			v.Issue != nil && v.Issue.Number == issue.Number && v.Watched(); len(
			v.Proposal().Tasks,
		) > 0 {
			waiting++
		}
	}
	return waiting, taken, err
}

// planIssue runs the PM in the issue's own session. It proposes the plan by a tool.
func (w *Watcher) planIssue(ctx context.Context, issue local.Issue) (local.Issue, error) {
	briefing := prompt.Issue{Asked: issue.Asked, Branch: w.Project.Brief(ctx)}
	turn := agent.Turn{
		Key: session.PMTurn(
			issue.Plan,
			w.Ledger.NewID(),
		),
		AgentID: w.PM,
		Session: session.Issue(w.PM, issue.Plan),
		Message: briefing.String(),
		Tools:   []string{"fleetmind_code_read", "fleetmind_plan_create"},
	}
	w.Ledger.Log.Info(
		"having an issue planned",
		"project",
		issue.Project,
		"issue",
		issue.Number,
		"session",
		turn.Session,
	)
	out := w.Runner.Run(ctx, agent.Request{
		Turn: turn, Project: issue.Project, Timeout: planTimeout,
		Progress: func(s agent.State) agent.Standing {
			limit := w.Ledger.Team.Budget(&task.Task{Record: task.Record{Project: issue.Project}}) // that of one task
			return agent.Standing{
				Finished: true,
				Left:     limit.Remaining(s.Reading.Usage),
				Spent:    limit.SpentBy(s.Reading.Usage),
			}
		},
	})
	if out.Ending == agent.Left {
		return issue, nil
	}
	w.Runner.Release(ctx, turn.Key)
	_, err := w.Ledger.Plan(ctx, issue.Plan)
	if issue.Done = err == nil; !errors.Is(err, plan.NoSuchPlan) {
		return issue, err
	}
	switch out.Ending {
	case agent.Replied:
		err = w.tellHome(ctx, issue, "The PM made none.", out.LastWords)
	case agent.OverBudget:
		err = w.tellHome(ctx, issue, "Planning it took more than a task may.", "")
	case agent.Unfit:
		err = w.tellHome(
			ctx,
			issue,
			"The PM runs in a way that we cannot keep to planning, or count. Run `openclaw fleetmind doctor`.",
			out.Problem,
		)
	case agent.Failed, agent.Unavailable:
		if issue.Tries++; issue.Tries < maxTries {
			return issue, nil
		}
		err = w.tellHome(ctx, issue, "The PM could not be run.", out.Problem)
	default: // The gateway is paused, or at its limit for the day.
		return issue, nil
	}
	issue.Done = err == nil
	return issue, err
}
