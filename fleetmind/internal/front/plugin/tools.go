package plugin

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/fleetmind/internal/config"
	"github.com/clawcrew/clawcrew/fleetmind/internal/ledger"
	"github.com/clawcrew/clawcrew/tools/bridge"
)

const toolPrefix = "fleetmind_task_"

// caller is what the host says of whoever calls a tool.
type caller struct {
	AgentID    string `json:"agentId"`
	SessionKey string `json:"sessionKey"`
}

type oneTask struct {
	TaskID string `json:"taskId" pattern:"^[0-9a-f]{8}$" jsonschema:"The task's id."`
}

type asWorker struct {
	oneTask
	Worker string `json:"worker" min:"1" jsonschema:"Your worker id."`
}

type (
	listParams struct {
		Project  string `json:"project,omitempty" min:"1" jsonschema:"Only this project's tasks."`
		Limit    int    `json:"limit,omitempty" min:"1" max:"100" default:"20" jsonschema:"At most this many."`
		Worker   string `json:"worker,omitempty" min:"1" jsonschema:"Only this worker's tasks."`
		Status   string `json:"status,omitempty" enum:"delegated,accepted,shipped,signed_off,blocked,merged,abandoned" jsonschema:"Only tasks in this status."`
		Finished bool   `json:"finished,omitempty" jsonschema:"Lists merged and abandoned tasks too."`
	}
	shipParams struct {
		asWorker
		Summary string `json:"summary,omitempty" jsonschema:"What you did, and where to find it. Describe the whole change, also when you ship again: in a repository this becomes its commit message."`
	}
	blockParams struct {
		asWorker
		Reason string `json:"reason,omitempty" jsonschema:"What stops you, and what would help."`
	}
	withReason struct {
		oneTask
		Reason string `json:"reason,omitempty" jsonschema:"Why."`
	}
	reworkParams struct {
		oneTask
		Reason string `json:"reason" min:"1" jsonschema:"What the worker must change."`
	}
	reassignParams struct {
		withReason
		Worker string `json:"worker" min:"1" jsonschema:"The new worker's id."`
	}
	reviewParams struct {
		oneTask
		Verdict string `json:"verdict" enum:"approve,changes" jsonschema:"Whether the work meets its definition of done."`
		Notes   string `json:"notes,omitempty" jsonschema:"What you found. With changes, what the worker must do."`
	}
)

func tools() []bridge.Tool[*App] {
	spec := func(verb task.Action, description string) bridge.ToolSpec {
		return bridge.ToolSpec{Name: toolPrefix + string(verb), Label: "FleetMind: " + strings.ReplaceAll(string(verb), "_", " "), Description: description}
	}
	usual := func(verb task.Action, description string, when ...string) bridge.ToolSpec {
		s := spec(verb, description)
		s.Profiles, s.When = []string{"coding", "messaging"}, when
		return s
	}
	optional := func(verb task.Action, description string, when ...string) bridge.ToolSpec {
		s := spec(verb, description)
		s.Optional, s.When = true, when
		return s
	}
	const withPM = string(task.AsPM)
	return []bridge.Tool[*App]{
		bridge.NewTool(usual("get", "Read a delegated task by its id."), (*App).get),
		bridge.NewTool(usual("list_active", "List the tasks that are not yet merged or abandoned, newest first, each with its stage and the reason for it."), (*App).listActive),
		moveTool(usual(task.Ack, "Accept a task that is delegated to you, before you start on it."),
			func(p asWorker) (string, task.Move) { return p.TaskID, task.Move{Worker: p.Worker} }),
		moveTool(usual(task.Ship, "Report that your accepted task meets its definition of done."),
			func(p shipParams) (string, task.Move) { return p.TaskID, task.Move{Worker: p.Worker, Note: p.Summary} }),
		moveTool(usual(task.Block, "Report that you cannot go on with your task."),
			func(p blockParams) (string, task.Move) { return p.TaskID, task.Move{Worker: p.Worker, Note: p.Reason} }),
		moveTool(optional(task.Signoff, "Sign off a shipped task, on a person's authority. For reviewers."), oneTask.move),
		moveTool(optional(task.Merge, "Mark finished work as merged, which is final. For reviewers."), oneTask.move),
		bridge.NewTool(optional(task.Create, "Delegate a task to a worker. Word of its shipping or blocking comes back to this conversation.", withPM), (*App).create),
		moveTool(optional(task.Unblock, "Give a blocked task back to its worker, who is woken with the reason.", withPM), withReason.move),
		moveTool(optional(task.Rework, "Send shipped or signed-off work back to its worker, who is woken with the reason.", withPM),
			func(p reworkParams) (string, task.Move) { return p.TaskID, task.Move{Note: p.Reason} }),
		moveTool(optional(task.Reassign, "Delegate an open task to another worker.", withPM),
			func(p reassignParams) (string, task.Move) { return p.TaskID, task.Move{To: p.Worker, Note: p.Reason} }),
		moveTool(optional(task.Abandon, "Give up an open task, which is final.", withPM), withReason.move),
		moveTool(usual(task.Review, "Give your verdict on work that you were asked to review.", "projects"),
			func(p reviewParams) (string, task.Move) {
				return p.TaskID, task.Move{Verdict: task.Verdict(p.Verdict), Note: p.Notes}
			}),
	}
}

// toolsByAgent returns, for each agent that the config names, the tools that its roles call for.
func toolsByAgent(c *config.Config) map[string][]bridge.ToolSpec {
	roles := map[string][]task.Role{}
	for _, agent := range slices.Concat(slices.Collect(maps.Keys(c.WorkerAgentIDs)), c.ReviewerAgentIDs, c.PMAgentIDs) {
		roles[agent] = c.Agent(agent).Roles
	}
	for _, p := range c.Projects {
		if p.Reviewer != "" {
			roles[p.Reviewer] = append(roles[p.Reviewer], task.AsProjectReviewer)
		}
	}
	byAgent := map[string][]bridge.ToolSpec{}
	for _, tool := range tools() {
		// An agent that a tool is only also open to can do without it.
		meantFor := task.AgentRoles(task.Action(strings.TrimPrefix(tool.Name, toolPrefix)))
		for agent, held := range roles {
			if len(meantFor) == 0 || slices.Contains(held, meantFor[0]) {
				byAgent[agent] = append(byAgent[agent], tool.ToolSpec)
			}
		}
	}
	return byAgent
}

func (p oneTask) move() (string, task.Move)    { return p.TaskID, task.Move{} }
func (p withReason) move() (string, task.Move) { return p.TaskID, task.Move{Note: p.Reason} }

// moveTool declares the tool for the move that it is named after. read turns its parameters into that move.
func moveTool[P any](spec bridge.ToolSpec, read func(P) (id string, m task.Move)) bridge.Tool[*App] {
	return bridge.NewTool(spec, func(a *App, ctx context.Context, c caller, params P) (bridge.Result, error) {
		id, m := read(params)
		m.Action = task.Action(strings.TrimPrefix(spec.Name, toolPrefix))
		if _, ship, found := strings.Cut(c.SessionKey, ":fleetmind:"+id+":review:"); found {
			m.ShipID = ship // A review's session is for one ship.
		}
		t, err := a.ledger.Do(ctx, a.config.Agent(c.AgentID), id, m)
		if err != nil {
			return bridge.Result{}, err
		}
		text := t.Standing()
		if m.Action == task.Reassign {
			text = strings.TrimSpace(text + " " + a.ledger.Team.WorkerDoubt(t.Worker))
		}
		return bridge.Result{Text: text, Details: map[string]any{"taskId": t.ID, "taskStatus": t.Status}}, nil
	})
}

func (a *App) get(ctx context.Context, _ struct{}, p oneTask) (bridge.Result, error) {
	t, err := a.ledger.Get(ctx, p.TaskID)
	switch {
	case errors.Is(err, task.NoSuchTask):
		return bridge.Result{Text: err.Error()}, nil
	case err != nil:
		return bridge.Result{}, err
	}
	return asJSON("task", t.Report(a.ledger.Now())), nil
}

func (a *App) listActive(ctx context.Context, _ struct{}, p listParams) (bridge.Result, error) {
	q := ledger.Query{Project: p.Project, Worker: p.Worker, Limit: p.Limit + 1} // One more tells whether there are more.
	if p.Status != "" {
		q.Statuses = []task.Status{task.Status(p.Status)}
	} else if p.Finished {
		q.Statuses = task.Statuses()
	}
	tasks, err := a.ledger.List(ctx, q)
	if err != nil {
		return bridge.Result{}, err
	}
	rows := make([]task.Row, min(len(tasks), p.Limit))
	for i := range rows {
		rows[i] = tasks[i].Row(a.ledger.Now())
	}
	result := asJSON("tasks", rows)
	if len(tasks) > p.Limit {
		result.Note = fmt.Sprintf("These are the newest %d, and more are left out. Raise limit, or narrow it by project, worker or status.", p.Limit)
	}
	return result, nil
}

// asJSON nests the details under a name, because the host reads a status at their top as the call's own.
func asJSON(name string, value any) bridge.Result {
	return bridge.Result{Text: string(task.JSON(value, "  ")), Details: map[string]any{name: value}}
}
