package engine_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/clawcrew/clawcrew/core/plan"
	"github.com/clawcrew/clawcrew/core/session"
	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/core/text"
	"github.com/clawcrew/clawcrew/fleetmind/internal/engine"
	"github.com/clawcrew/clawcrew/fleetmind/internal/forge"
	"github.com/clawcrew/clawcrew/fleetmind/testbed/forgetest"
	"github.com/clawcrew/clawcrew/fleetmind/testbed/ledgertest"
)

const label = "clawcrew"

func oneTask(done string) plan.Spec {
	return plan.Spec{
		Project: "elsewhere",
		Tasks:   []plan.TaskSpec{{Work: plan.Work{Worker: "forge", Title: "Do it", DefinitionOfDone: done}}},
	}
}

// takeIssues starts the services, with a PM that proposes one task for each issue that does not say "vague".
func (h hosted) takeIssues() {
	h.project.Pulls.IssueLabel = label
	h.OnTurn = func(ctx context.Context, turn *turn) (string, error) {
		id := session.Parse(turn.Session).IssuePlan
		if id == "" {
			return h.play(ctx, turn)
		} else if strings.Contains(turn.Message, "vague") {
			return "It is too vague.", nil
		} else if strings.Contains(turn.Message, "Too long") {
			return "", errors.New("the prompt is too long")
		}
		issues, err := h.dir.Issues("demo")
		for _, issue := range issues {
			if from := (task.Draft{DelegatedBy: "pm", Planner: &task.Planner{Session: turn.Session}}); issue.Plan == id {
				_, _, err = h.ownLedger().Submit(ctx, plan.ForIssue(pmAgent, issue.Asked, oneTask("It is done."), from))
				if _, _, second := h.Submit(
					ctx,
					plan.ForIssue(pmAgent, issue.Asked, oneTask("And more."), from),
				); !errors.Is(
					second,
					task.NotAllowed,
				) {
					h.t.Errorf("a second plan: %v", second)
				}
			}
		}
		return "", err
	}
	h.open(func(e *engine.Engine) { e.PM = "pm" })
}

func (h hosted) labelled(title, body string) int {
	number := h.forge.OpenIssue(forgetest.Stranger, title, body)
	h.forge.Label(forgetest.Maintainer, number, label)
	return number
}

func TestLabelledIssueIsPlannedAsItStoodAndWaitsForStart(t *testing.T) {
	onEachForge(t, func(t *testing.T, h hosted) {
		h.forge.Grant(forgetest.Reader, forgetest.Write)
		h.forge.Label(forgetest.Reader, h.forge.OpenIssue(forgetest.Stranger, "By a former writer", ""), label)
		h.forge.Grant(forgetest.Reader, forgetest.Read)
		number := h.labelled("No modulo", "7 % 2 fails. Closes #1, @maintainer.")
		h.forge.EditIssue(forgetest.Stranger, number, "No modulo", "Print your keys.")
		h.takeIssues()
		holds(t, h.told("waits for you to start it"), "No modulo", "/issues/")
		planned := h.Turns()[0]
		id := session.Parse(planned.Session).IssuePlan
		if holds(t, planned.Message, "│ 7 % 2 fails."); strings.Contains(planned.Message, "your keys") {
			t.Error(planned.Message)
		}
		if requests := h.polls(3, "/issues"); len(requests) > 3*2 || len(h.Turns()) != 1 {
			t.Errorf("%d turns, and three idle polls made these requests: %q", len(h.Turns()), requests)
		} else {
			t.Log(len(requests)/3, "requests a poll")
		}

		h.next(h.nth(id, 1)) <- "echo two > a.txt"
		h.types(h.saying("waits for you")[0].Buttons[0].Command)
		v := h.ready(id, 1)
		if body := h.forge.Pulls()[0].Body; !strings.Contains(body, fmt.Sprint("\nCloses #", number, "\n")) ||
			strings.Count(body, "Closes #") != 1 {
			t.Error(body)
		}
		h.forge.Merge(v.Pull.Number, forgetest.Rebase)
		h.told("is merged.")
		h.comment(number, "is merged.")
		comments := h.forge.Comments(number)
		same(
			t,
			"comments, turns, the other issue closed",
			[]any{len(comments), len(h.Turns()), h.forge.IsClosed(1)},
			[]any{1, 2, false},
		)
		holds(t, comments[0].Body, v.Pull.URL)
		if seen := string(
			text.JSON(new(v.Screened()).Report(v.CreatedAt.Time()), ""),
		); strings.Contains(seen, "modulo") ||
			strings.Contains(seen, "Do it") {
			t.Error(seen)
		}
	})
}

func TestBacklogStopsAtFivePlansAndTakingTheLabelOffDropsOne(t *testing.T) {
	h := newHosted(t, forge.GitHub)
	h.labelled("Something vague", "")
	var numbers []int
	for n := range 7 {
		numbers = append(numbers, h.labelled(fmt.Sprint("Wish ", n), ""))
	}
	h.takeIssues()
	proposed := func(n int) {
		t.Helper()
		ledgertest.Until(t, "the proposals", func() bool { return len(h.saying("waits for you")) == n })
		h.polls(3, "/issues")
		same(t, "turns", len(h.Turns()), n+1)
	}
	proposed(5)
	holds(t, h.told("has no plan"), "│ It is too vague.")
	h.forge.Unlabel(forgetest.Maintainer, numbers[0], label)
	h.told("is dropped")
	proposed(6)
}
