package plugin

import (
	"context"
	"sync"
	"time"

	"github.com/clawcrew/clawcrew/core/plan"
	"github.com/clawcrew/clawcrew/core/session"
	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/fleetmind/internal/front/command"
	"github.com/clawcrew/clawcrew/tools/bridge"
)

var ruleTool = bridge.ToolSpec{
	Name:     "fleetmind_rule_add",
	Label:    "FleetMind: propose a house rule",
	Optional: true,
	When:     []string{string(task.AsPM)},
	Description: "Propose a lasting rule for every agent in a project with a repository. " +
		"It is added to the repository's AGENTS.md, or the like, once a person signs it off.",
}

type ruleParams struct {
	Project string `json:"project" min:"1" jsonschema:"The project that the rule is for."`
	Rule    string `json:"rule" min:"1" jsonschema:"One or two sentences that stand by themselves, close to the person's words."`
}

func (a *App) addRule(ctx context.Context, c creator, p ruleParams) (bridge.Result, error) {
	key := session.Parse(c.SessionKey)
	if key.IssuePlan != "" || key.TaskID != "" { // Such a session may have read words from a forge.
		return bridge.Result{}, task.Refuse(task.NotAllowed, "only a PM, in its own conversation, proposes a rule")
	}
	if err := a.turns.of(c.SessionKey).count(1); err != nil {
		return bridge.Result{}, err
	}
	env := &command.Env{Ledger: a.ledger, Projects: a.repos}
	request := command.Request{By: a.config.Agent(c.AgentID), ID: p.Project, Note: p.Rule}
	t, err := command.AddRule(ctx, env, request, c.deliveryContext())
	if err != nil {
		return bridge.Result{}, err
	}
	return bridge.Result{Text: plan.Remembering(&t), Details: map[string]any{"taskId": t.ID, "planId": t.Plan}}, nil
}

// fetchBranches brings in what the projects' remotes have, so that a PM gets their latest rules. A turn waits only a
// moment for that. A slower fetch goes on, and serves the next turn.
func (a *App) fetchBranches(ctx context.Context) {
	const wait = 1500 * time.Millisecond
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Minute)
	var fetches sync.WaitGroup
	for _, p := range a.repos {
		if p.Repo.Remote != "" {
			fetches.Go(func() { _, _ = p.Repo.Tip(ctx) }) // After a failure, what is known will do.
		}
	}
	go func() {
		fetches.Wait()
		cancel()
	}()
	select {
	case <-ctx.Done():
	case <-time.After(wait):
	}
}
