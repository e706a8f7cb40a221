package handlers

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/clawcrew/clawcrew/core/preset"
	"github.com/clawcrew/clawcrew/core/toolpolicy"
	"github.com/clawcrew/clawcrew/spawnagent/internal/binding"
	"github.com/clawcrew/clawcrew/tools/bridge"
)

// SpawnParams are those of spawn_agent.
type SpawnParams struct {
	Agent    string `json:"agent" min:"1" jsonschema:"The preset's name."`
	Task     string `json:"task" min:"1" jsonschema:"What the subagent should do. It does not see this conversation, so say all that it needs."`
	Label    string `json:"label,omitempty" jsonschema:"A name for the run. By default the preset's name and the start of the task."`
	Thread   *bool  `json:"thread,omitempty" jsonschema:"Bind the subagent to a chat thread. On by default in session mode, which needs one."`
	Mode     string `json:"mode,omitempty" enum:"run,session" jsonschema:"Overrides the preset: run does one task, session stays for more."`
	Cwd      string `json:"cwd,omitempty" jsonschema:"The folder to work in. By default this session's, where a relative path starts."`
	ReadOnly bool   `json:"readOnly,omitempty" jsonschema:"Give it only those of the preset's tools that change nothing. false never adds a tool."`
}

// hostSpawn holds the parameters of sessions_spawn.
type hostSpawn struct {
	Task           string `json:"task"`
	Label          string `json:"label"`
	AgentID        string `json:"agentId,omitempty"`
	Cwd            string `json:"cwd,omitempty"`
	Model          string `json:"model,omitempty"`
	Thinking       string `json:"thinking,omitempty"`
	TimeoutSeconds *int   `json:"runTimeoutSeconds,omitempty"`
	Mode           string `json:"mode"`
	Thread         bool   `json:"thread"`
	Cleanup        string `json:"cleanup"`
	Sandbox        string `json:"sandbox"`
	Context        string `json:"context"`
}

// spawnCall is what spawn.js needs to make one call of sessions_spawn.
type spawnCall struct {
	ID        string `json:"id"`
	Workspace string `json:"workspace"`
	// Confine has the host hold the child's file tools to Workspace.
	Confine     bool      `json:"confine"`
	ParentTools []string  `json:"parentTools"`
	Request     hostSpawn `json:"request"`
}

// spawned is the host's answer and, with the last fields, the tool's.
type spawned struct {
	Status string `json:"status"`
	Child  string `json:"childSessionKey,omitempty"`
	RunID  string `json:"runId,omitempty"`
	Mode   string `json:"mode,omitempty"`
	Model  string `json:"resolvedModel,omitempty"`
	// Note tells the model how to wait for the result.
	Note   string `json:"note,omitempty"`
	Error  string `json:"error,omitempty"`
	Reason string `json:"reason,omitempty"`

	Agent        string   `json:"agent"`
	ResolvedFrom string   `json:"resolvedFrom"`
	Warnings     []string `json:"warnings,omitempty"`
	// Next is the call that the model must make to finish a pending spawn.
	Next *hostSpawn `json:"next,omitempty"`
}

// errNoThreadBinding is a channel, such as Telegram, whose code the host cannot
// run as a part of another plugin's call. The intent stays for the host's own spawn.
var errNoThreadBinding = errors.New("a plugin cannot bind a thread on this channel")

// maxWarnings keeps a file with many foreign tools from flooding the model.
const maxWarnings = 8

// Spawn is the spawn_agent tool.
func (h *Handlers) Spawn(ctx context.Context, caller Caller, params SpawnParams) (bridge.Result, error) {
	if strings.TrimSpace(params.Task) == "" {
		return bridge.Result{}, errors.New("task is blank; say what the subagent should do")
	}
	folders, err := h.folders(ctx)
	if err != nil {
		return bridge.Result{}, err
	}
	own, ceiling, err := h.parentLimits(ctx, caller, folders.Workspace)
	if err != nil {
		return bridge.Result{}, err
	}
	entry, prompt, err := h.library.Load(params.Agent, h.roots(folders)...)
	if err != nil {
		return bridge.Result{}, err
	}
	if own.Agents != nil && !slices.ContainsFunc(own.Agents, func(name string) bool {
		return strings.EqualFold(name, entry.Name) || strings.EqualFold(name, entry.Stem)
	}) {
		return bridge.Result{}, fmt.Errorf("nothing was spawned: %w", onlyAgents(own))
	}
	request := plan(entry.Preset, caller, params)
	if request.Mode == "session" && !request.Thread {
		return bridge.Result{}, errors.New(`session mode needs a thread; leave thread out, or pass mode "run"`)
	}
	if request.Cwd, err = folders.childCwd(params.Cwd, caller.Sandboxed); err != nil {
		return bridge.Result{}, err
	}
	var modelWarning string
	if request.Model, modelWarning, err = h.chooseModel(ctx, entry.Preset, caller); err != nil {
		return bridge.Result{}, fmt.Errorf("preset %q: %w", entry.Name, err)
	}
	confine := entry.Confined && request.Sandbox != "require" // A sandbox confines by itself.
	limits := slices.Concat(own.Limits, preset.Limits{ceiling, narrowed(entry.Tools, params.ReadOnly, confine)})
	answer, err := h.start(
		ctx,
		spawnCall{
			Workspace:   folders.childWorkspace(request.Cwd, confine),
			Confine:     confine,
			ParentTools: ceiling.Allow,
			Request:     request,
		},
		binding.Binding{Preset: entry.Name, Prompt: prompt, Limits: limits, Agents: entry.Agents},
		caller.SessionKey,
	)
	switch {
	case err != nil:
		return bridge.Result{}, err
	case answer.Status != "accepted" && answer.Next == nil:
		return bridge.Result{}, refused(entry, request, answer)
	}
	answer.Agent, answer.ResolvedFrom, answer.Warnings = entry.Name, entry.Path, warnings(
		entry,
		modelWarning,
		lostMCP(limits[len(limits)-1], ceiling),
	)
	return bridge.JSON(answer)
}

// narrowed is a preset's policy for one spawn.
func narrowed(policy preset.Policy, readOnly, confine bool) preset.Policy {
	if confine {
		shell, _ := preset.Denied("exec", preset.Native)
		policy.Deny = slices.Concat(policy.Deny, shell)
	}
	if readOnly {
		return policy.ReadOnly()
	}
	return policy
}

// parentLimits gives what a child inherits: the caller's own binding, which may be empty, and the tools of its turn.
func (h *Handlers) parentLimits(
	ctx context.Context,
	caller Caller,
	workspace string,
) (own *binding.Binding, ceiling preset.Policy, err error) {
	grant := "plugins.entries." + ID + ".hooks.allowConversationAccess"
	if config := h.host.HostConfig; config == nil || !config.Plugins.Entries[ID].Hooks.AllowConversationAccess.On {
		return nil, ceiling, fmt.Errorf(
			"nothing was spawned: a preset's prompt and limits need the allowConversationAccess grant; run `openclaw config set %s true`",
			grant,
		)
	}
	var turn *struct {
		Has   map[string]bool `json:"has"`
		Usual []string        `json:"usual"`
		// ForChildren is the host's further policy for every subagent.
		ForChildren toolpolicy.Policy `json:"forChildren"`
	}
	if err := h.host.Call(ctx, "turn", map[string]string{"workspace": workspace}, &turn); err != nil {
		return nil, ceiling, fmt.Errorf("nothing was spawned: the host could not list this session's tools: %w", err)
	}
	if turn == nil {
		return nil, ceiling, errors.New(
			"nothing was spawned: the host did not say which tools this turn has, so a child cannot be held to them; " +
				"call " + SpawnTool + " from an agent's turn, and run `openclaw spawn-agent doctor` if this is one",
		)
	}
	for _, tool := range []string{SpawnTool, HostSpawnTool} {
		if !turn.Has[tool] {
			return nil, ceiling, fmt.Errorf("nothing was spawned: this session may not call %s", tool)
		}
	}
	if own, err = h.bindings.Limits(ctx, caller.SessionKey, h.lookup); err != nil {
		return nil, ceiling, fmt.Errorf("nothing was spawned: this session's own limits cannot be read: %w", err)
	}
	own = cmp.Or(own, &binding.Binding{})
	// A parent is seldom offered these itself. They show what its read does.
	childReads := turn.Has["read"] &&
		toolpolicy.Judge(
			turn.ForChildren,
			toolpolicy.Policy{},
			toolpolicy.Tool{Name: "read"},
		).Cause == toolpolicy.Offered
	for _, tool := range preset.WorkspaceTools() {
		turn.Has[tool] = childReads
	}
	usual := slices.DeleteFunc(
		turn.Usual,
		func(tool string) bool { return slices.Contains(controls, tool) || !own.Limits.Permits(tool) },
	)
	return own, preset.Ceiling(turn.Has, usual), nil
}

// plan fills in all but the model and the folder.
func plan(p preset.Preset, caller Caller, params SpawnParams) hostSpawn {
	request := hostSpawn{
		Task: params.Task, AgentID: caller.AgentID,
		Label:    cmp.Or(strings.TrimSpace(params.Label), p.Name+": "+clip(oneLine(params.Task), 60)),
		Thinking: p.Thinking, TimeoutSeconds: p.TimeoutSeconds,
		Mode: cmp.Or(params.Mode, p.Mode), Cleanup: p.Cleanup, Sandbox: p.Sandbox,
		Context: "isolated", // In a thread the host would otherwise copy the parent's conversation.
	}
	request.Thread = request.Mode == "session"
	if params.Thread != nil {
		request.Thread = *params.Thread
	}
	if caller.Sandboxed {
		request.Sandbox = "require"
	}
	return request
}

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }

func (h *Handlers) start(
	ctx context.Context,
	call spawnCall,
	bound binding.Binding,
	parent string,
) (answer spawned, err error) {
	if err := ctx.Err(); err != nil {
		return answer, err
	}
	call.ID = "spawn_agent_" + rand.Text()
	intent := binding.Intent{Binding: bound, Parent: parent, Label: call.Request.Label, At: time.Now()}
	err = h.bindings.Spawn(call.ID, intent, func() (string, error) {
		// The host heeds an abort by itself. Waiting for it tells whether a child started.
		err := h.host.Call(context.WithoutCancel(ctx), "spawn", call, &answer)
		switch {
		case err != nil:
			return "", fmt.Errorf("the host could not spawn %q: %w", intent.Preset, err)
		case strings.HasPrefix(answer.Error, "Thread bind failed") && strings.HasSuffix(answer.Error, "runtime not initialized"):
			if !call.Confine {
				return "", errNoThreadBinding
			}
			answer.Error = `on this channel a child in a thread cannot be held to its folder; pass mode "run", and no thread`
			return "", nil
		case answer.Status != "accepted" && answer.RunID == "":
			return "", nil
		case answer.Child == "":
			return "", errors.New("the host started a child and did not name it")
		}
		return answer.Child, nil
	})
	if !errors.Is(err, errNoThreadBinding) {
		return answer, err
	}
	call.Request.Label, err = h.bindings.UniqueLabel(call.ID, parent)
	return spawned{Status: "pending", Next: &call.Request, Note: fmt.Sprintf(
		"Nothing has started yet: on this channel only the host's own tool can bind a thread. Call %s now with exactly the parameters under next. "+
			"The child gets the preset's prompt and limits by its label, for %.0f minutes; after that, call %s again.",
		HostSpawnTool,
		binding.IntentLife.Minutes(),
		SpawnTool,
	)}, err
}

// refused explains the host's refusal in the preset's terms.
func refused(entry *preset.Entry, request hostSpawn, answer spawned) error {
	why := cmp.Or(answer.Error, answer.Reason, answer.Status)
	if request.Model != "" && strings.HasPrefix(why, HostSpawnTool+" model ") {
		return fmt.Errorf(
			"preset %q (%s) needs the model %s, which this host lacks; change the preset, or map %q under plugins.entries.%s.config.modelAliases to another model or to inherit. The host says: %s",
			entry.Name,
			entry.Path,
			request.Model,
			entry.Model,
			ID,
			why,
		)
	}
	return fmt.Errorf("the host refused to spawn preset %q (%s): %s", entry.Name, entry.Path, why)
}

// lostMCP warns when a preset allows MCP tools by a pattern that the ceiling cannot honour.
func lostMCP(policy, ceiling preset.Policy) string {
	byPattern := func(name string) bool { return strings.Contains(name, "__") && strings.Contains(name, "*") }
	if slices.Contains(ceiling.Allow, preset.MCPTools) ||
		!policy.Permits(preset.MCPTools) && !slices.ContainsFunc(policy.Allow, byPattern) {
		return ""
	}
	return "this session has fewer tools than its agent, so the child gets only the MCP tools that a preset allows by their whole name"
}

func warnings(entry *preset.Entry, aboutSpawn ...string) []string {
	all := slices.DeleteFunc(aboutSpawn, func(warning string) bool { return warning == "" })
	for _, problem := range entry.Problems {
		all = append(all, problem.Message)
	}
	if left := len(all) - maxWarnings; left > 0 {
		all = append(all[:maxWarnings], fmt.Sprintf("and %d more; see `openclaw spawn-agent show`", left))
	}
	return all
}
