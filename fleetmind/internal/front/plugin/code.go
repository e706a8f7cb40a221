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
	p, tree, err := a.codeFor(ctx, c, params)
	if err != nil {
		return bridge.Result{}, err
	}
	text, err := p.Repo.Browse(ctx, tree, params.Path, params.Search, params.FromLine)
	return bridge.Result{Text: text}, err
}

// codeFor returns the files that a caller may read.
func (a *App) codeFor(ctx context.Context, c caller, params codeParams) (*project.Project, gitstore.Tree, error) {
	key := session.Parse(c.SessionKey)
	if key.ShipID != "" && a.engine != nil {
		return a.engine.UnderReview(ctx, key)
	}
	if key.TaskID != "" || !slices.Contains(a.config.PMAgentIDs, c.AgentID) {
		return nil, "", task.Refuse(task.NotAllowed, "only a PM, or a reviewer in its review, reads code this way")
	}
	name, planBranch, err := a.branchForPM(ctx, c, params)
	if err != nil {
		return nil, "", err
	}
	p, err := a.projectNamed(name)
	if err != nil {
		return nil, "", err
	}
	tip, err := p.ForPlanBranch(planBranch).Repo.Tip(ctx)
	if err != nil {
		return nil, "", err
	}
	return p, tip.Tree(), nil
}

// branchForPM returns the project that a PM reads, and the plan's own branch if it asks for one.
// The session of an issue reads that issue's project, whatever it asks for.
func (a *App) branchForPM(ctx context.Context, c caller, params codeParams) (name, planBranch string, err error) {
	issue, err := a.issueOf(ctx, c.SessionKey)
	if err != nil {
		return "", "", err
	}
	if issue != nil {
		return issue.Project, "", nil
	}
	if params.PlanID == "" {
		return params.Project, "", nil
	}
	v, err := a.ledger.Plan(ctx, params.PlanID)
	if err != nil {
		return "", "", err
	}
	if v.Issue != nil { // No maintainer has accepted that work yet.
		const format = "%s comes from an issue, so its branch is not for this session"
		return "", "", task.Refuse(task.NotAllowed, format, params.PlanID)
	}
	return v.Project, v.Branch, nil
}

// projectNamed returns a project that has a repository. If there is only one, the name may be empty.
func (a *App) projectNamed(name string) (*project.Project, error) {
	names := slices.Sorted(maps.Keys(a.repos))
	if name == "" && len(names) == 1 {
		name = names[0]
	}
	if p, ok := a.repos[name]; ok {
		return p, nil
	}
	return nil, task.Refuse(task.BadInput, "name a project that has a repository on this gateway, which are: %q", names)
}
