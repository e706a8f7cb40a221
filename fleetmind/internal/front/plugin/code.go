package plugin

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/clawcrew/clawcrew/core/session"
	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/fleetmind/internal/project"
	"github.com/clawcrew/clawcrew/tools/bridge"
	"github.com/clawcrew/clawcrew/tools/verify/gitstore"
)

var codeTool = bridge.ToolSpec{
	Name:        "fleetmind_code_read",
	Label:       "FleetMind: read code",
	Profiles:    []string{"coding", "messaging"},
	When:        []string{"projects"},
	Deadline:    5 * time.Minute,
	Description: "Read or search a project's code, as the team's branch has it. A reviewer gets it with the change in it.",
}

type codeParams struct {
	Project  string `json:"project,omitempty" jsonschema:"The project, if there are several."`
	PlanID   string `json:"planId,omitempty" jsonschema:"Reads this plan's own branch, in a project with pull requests."`
	Path     string `json:"path,omitempty" jsonschema:"A file to read, or a folder to list, from the top of the repository. Without it, all of it."`
	Search   string `json:"search,omitempty" jsonschema:"A POSIX extended regular expression. Gives the lines below path that match."`
	FromLine int    `json:"fromLine,omitempty" min:"1" jsonschema:"Where to go on, in a long answer."`
}

func (a *App) readCode(ctx context.Context, c caller, params codeParams) (bridge.Result, error) {
	p, tree, err := a.codeFor(ctx, c, params.Project, params.PlanID)
	if err != nil {
		return bridge.Result{}, err
	}
	text, err := p.Repo.Browse(ctx, tree, params.Path, params.Search, params.FromLine)
	return bridge.Result{Text: text}, err
}

// codeFor returns the files that a caller may read.
func (a *App) codeFor(
	ctx context.Context,
	c caller,
	name, planID string,
) (p *project.Project, tree gitstore.Tree, err error) {
	if key := session.Parse(c.SessionKey); key.ShipID != "" && a.engine != nil {
		return a.engine.UnderReview(ctx, key)
	} else if key.TaskID != "" || !slices.Contains(a.config.PMAgentIDs, c.AgentID) {
		return nil, "", task.Refuse(task.NotAllowed, "only a PM, or a reviewer in its review, reads code this way")
	}
	var branch string
	if issue, err := a.issueOf(ctx, c.SessionKey); err != nil {
		return nil, "", err
	} else if issue != nil {
		name = issue.Project
	} else if planID != "" {
		v, err := a.ledger.Plan(ctx, planID)
		if err == nil && v.Issue != nil { // No maintainer has accepted that work yet.
			err = task.Refuse(task.NotAllowed, "%s comes from an issue, so its branch is not for this session", planID)
		}
		if name, branch = v.Project, v.Branch; err != nil {
			return nil, "", err
		}
	}
	names := slices.Sorted(maps.Keys(a.repos))
	if name == "" && len(names) == 1 {
		name = names[0]
	}
	if p = a.repos[name]; p == nil {
		return nil, "", task.Refuse(
			task.BadInput,
			"name a project that has a repository on this gateway, which are: %q",
			names,
		)
	}
	tip, err := p.ForPlanBranch(branch).Repo.Tip(ctx)
	return p, tip.Tree(), err
}
