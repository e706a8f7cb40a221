package engine

import (
	"context"
	"crypto/sha256"
	"fmt"

	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/core/text"
	"github.com/clawcrew/clawcrew/fleetmind/internal/engine/dispatch"
	"github.com/clawcrew/clawcrew/fleetmind/internal/project"
)

// Gate is something that a change must pass, after the checks and before the sign-off.
type Gate struct {
	Name task.Step
	// Settings returns what a project's config says for this gate, or nil if the project does without it.
	// The gate's result holds only while they stay the same.
	Settings func(*project.Project) any
	// Judge returns task.Pass, SendBack, AskPerson or Later. An error holds the task up, and costs it nothing.
	Judge func(context.Context, *dispatch.Job, *project.Project) (task.Outcome, error)
	// Lane is that of the checks, unless it is set.
	Lane func(*task.Task) (name string, width int)
}

// gates lists them, in the order in which a change meets them.
func (e *Engine) gates() []Gate { return []Gate{e.reviewGate()} }

func (e *Engine) gateHandler(g Gate) dispatch.Handler {
	if g.Lane == nil {
		g.Lane = e.checkLane
	}
	return dispatch.Handler{Lane: g.Lane, Do: e.inProject(g.Judge)}
}

func (e *Engine) checkLane(t *task.Task) (string, int) {
	width := 1
	if p := e.Projects[t.Project]; p != nil {
		width = p.Policy.Width()
	}
	return e.lane(t, "check "+t.Project, width)
}

// rules returns what a project asks of a change now. Of one that git has made, it asks only that the checks pass.
func (e *Engine) rules(p *project.Project, c *task.Change) task.Rules {
	rules := task.Rules{Reviewer: p.Reviewer, AutoMerge: p.AutoMerge || c.ByGit, GateDigests: map[task.Step]string{}}
	policy := p.Policy
	// The number of mutants is left out. They run once for a change, so another number would alter no proof.
	settings := []any{
		p.Repo.Branch,
		policy.Setup,
		policy.Checks,
		policy.Tests,
		policy.Protect,
		policy.Results,
		p.AutoMerge,
	}
	if len(policy.Services) > 0 { // So the digest of a project with none is that of earlier releases.
		settings = append(settings, policy.Services)
	}
	for _, gate := range e.Gates {
		own := gate.Settings(p)
		if own == nil || c.ByGit {
			continue
		}
		rules.Gates = append(rules.Gates, gate.Name)
		rules.GateDigests[gate.Name] = digest(own)
		settings = append(settings, gate.Name, own)
	}
	rules.Digest = digest(settings)
	return rules
}

func digest(settings any) string { return fmt.Sprintf("%.8x", sha256.Sum256(text.JSON(settings, ""))) }
