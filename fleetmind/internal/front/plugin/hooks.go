package plugin

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/tools/bridge"
)

// refusal blocks a tool call.
type refusal struct {
	Block  bool   `json:"block"`
	Reason string `json:"blockReason"`
}

func refuse(format string, args ...any) *refusal { return &refusal{true, fmt.Sprintf(format, args...)} }

func hooks() []bridge.Hook[*App] {
	onTool := func(id, tool string, fallback any) bridge.HookSpec {
		return bridge.HookSpec{Name: "before_tool_call", ID: id, Options: map[string]any{"matcher": []string{tool}}, Fallback: fallback}
	}
	return []bridge.Hook[*App]{
		bridge.NewHook(bridge.HookSpec{Name: "before_agent_run"}, (*App).admitTurn),
		bridge.NewHook(bridge.HookSpec{Name: "before_prompt_build"}, (*App).briefPM),
		bridge.NewHook(onTool("ask_user", "ask_user", refuse("Nobody reads this. Ask with fleetmind_task_block.")), (*App).askUser),
		bridge.NewHook(onTool("count_creates", toolPrefix+"create", nil), (*App).countCreates),
	}
}

// admitTurn is asked, by runs.js, about a turn that someone else starts in a task's own session.
func (a *App) admitTurn(ctx context.Context, in oneTask, c caller) (*refusal, error) {
	if a.engine == nil {
		return nil, nil
	}
	if may, err := a.engine.MayRun(ctx, in.TaskID, c.AgentID); may || err != nil {
		return nil, err
	}
	return refuse("Work on this task has been stopped."), nil
}

type promptAddition struct {
	Text string `json:"appendSystemContext"`
}

// briefPM tells a PM of its team. The host keeps most tools out of sight, so it names those too.
func (a *App) briefPM(_ context.Context, _ struct{}, _ struct{}) (*promptAddition, error) {
	team := a.ledger.Team
	var b strings.Builder
	b.WriteString("## Your FleetMind team\nYou plan work for a team. Work for the team, and any change to one of its projects, is handed off with " +
		"fleetmind_task_create: one task for each piece, with a definition of done. For that work, this is how you delegate, in place of any subagent.\n")
	if len(team.Workers) > 0 {
		fmt.Fprintf(&b, "Workers: %s. Leave worker out, and the least busy one gets the task.\n", strings.Join(slices.Sorted(maps.Keys(team.Workers)), ", "))
	}
	for _, name := range slices.Sorted(maps.Keys(team.Projects)) {
		fmt.Fprintf(&b, "Project %s", name)
		if p := team.Projects[name]; p.Repo != "" {
			fmt.Fprintf(&b, ": the repository %s. Each task gets a folder of its own there, and is checked before it lands", p.Repo)
		}
		b.WriteString(".\n")
	}
	b.WriteString("Give each task a key, and name in after the keys of the tasks that it builds on. Results are posted to this chat by themselves, so do not poll.\n" +
		"Your other tools are fleetmind_task_list_active, _get, _unblock, _rework, _reassign and _abandon. If one is not in sight, call it by name with tool_call.")
	return &promptAddition{b.String()}, nil
}

// question is a call of the host's ask_user, with what index.js adds.
type question struct {
	oneTask
	// Own is false for a child of the task's session.
	Own    bool `json:"own"`
	Params struct {
		Questions []struct {
			Question string `json:"question"`
			Options  []struct {
				Label       string `json:"label"`
				Description string `json:"description"`
			} `json:"options"`
		} `json:"questions"`
	} `json:"params"`
}

// askUser makes a block of a worker's question, which the host would show to nobody.
func (a *App) askUser(ctx context.Context, q question, c caller) (*refusal, error) {
	var lines []string
	for _, asked := range q.Params.Questions {
		lines = append(lines, asked.Question)
		for _, option := range asked.Options {
			lines = append(lines, strings.TrimSuffix("- "+option.Label+": "+option.Description, ": "))
		}
	}
	if actor := a.config.Agent(c.AgentID); q.Own && len(lines) > 0 {
		if _, err := a.ledger.Do(ctx, actor, q.TaskID, task.Move{Action: task.Block, Worker: actor.Worker, Note: strings.Join(lines, "\n")}); err == nil {
			return refuse("Your question has gone to the person, and task %s is blocked until they answer. Do not guess. End your turn; you will be woken with the answer.", q.TaskID), nil
		}
	}
	return refuse("Nobody reads a question that is asked this way. Put it in your reply."), nil
}

// maxCreates is how many tasks one turn may create.
const maxCreates = 100

// creates counts the tasks that recent turns have created.
type creates struct {
	mu    sync.Mutex
	turns map[string]turnCount
}

type turnCount struct {
	count int
	last  time.Time
}

type inTurn struct {
	RunID string `json:"runId"`
}

// countCreates stops a PM that loops. A tool is not told which turn it is in, and this hook is.
func (a *App) countCreates(_ context.Context, _ struct{}, turn inTurn) (*refusal, error) {
	if turn.RunID == "" {
		return nil, nil
	}
	a.creates.mu.Lock()
	defer a.creates.mu.Unlock()
	maps.DeleteFunc(a.creates.turns, func(_ string, t turnCount) bool { return time.Since(t.last) > 24*time.Hour })
	count := a.creates.turns[turn.RunID].count + 1
	if a.creates.turns[turn.RunID] = (turnCount{count, time.Now()}); count > maxCreates {
		return refuse("too large: one turn may create %d tasks, and this one has asked for more. End your turn, and tell the person what is left.", maxCreates), nil
	}
	return nil, nil
}
