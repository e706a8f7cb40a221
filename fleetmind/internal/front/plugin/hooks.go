package plugin

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"github.com/clawcrew/clawcrew/core/budget"
	"github.com/clawcrew/clawcrew/core/prompt"
	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/fleetmind/internal/front/chat"
	"github.com/clawcrew/clawcrew/tools/bridge"
)

// refusal blocks a tool call.
type refusal struct {
	Block  bool   `json:"block"`
	Reason string `json:"blockReason"`
}

func refuse(format string, args ...any) *refusal {
	return &refusal{Block: true, Reason: fmt.Sprintf(format, args...)}
}

func hooks() []bridge.Hook[*App] {
	askUser := beforeTools("ask_user", "ask_user")
	askUser.Fallback = refuse("Nobody reads this. Ask with fleetmind_task_block.")
	return []bridge.Hook[*App]{
		bridge.NewHook(bridge.HookSpec{Name: "before_agent_run"}, (*App).admitTurn),
		bridge.NewHook(bridge.HookSpec{Name: "before_prompt_build", Deadline: 10 * time.Second}, (*App).briefPM),
		bridge.NewHook(askUser, (*App).askUser),
		bridge.NewHook(beforeTools("note_turn", toolPrefix+"create", planTool.Name, ruleTool.Name), (*App).noteTurn),
		bridge.NewHook(bridge.HookSpec{Name: "before_dispatch", Deadline: 14 * time.Second}, (*App).intercept),
		bridge.NewHook(bridge.HookSpec{ID: "host_wake"}, (*App).admitHostWake),
		bridge.NewHook(bridge.HookSpec{ID: "spent"}, (*App).count),
		bridge.NewHook(confineHook, (*App).confine),
	}
}

// beforeTools declares a hook that runs before each call of some tools.
func beforeTools(id string, tools ...string) bridge.HookSpec {
	return bridge.HookSpec{Name: "before_tool_call", ID: id, Options: map[string]any{"matcher": tools}}
}

// admitTurn decides on a turn that someone else starts in a task's own session.
func (a *App) admitTurn(ctx context.Context, in oneTask, c caller) (*refusal, error) {
	if a.engine == nil {
		return nil, nil
	}
	mayRun, err := a.engine.MayRun(ctx, in.TaskID, c.AgentID)
	if err != nil || mayRun {
		return nil, err
	}
	return refuse("Work on this task has been stopped."), nil
}

// admitHostWake decides on a wake for the end of a background command. We end a worker's commands when it ships or
// blocks, and that must not set it to work again.
func (a *App) admitHostWake(ctx context.Context, in oneTask, _ struct{}) (*refusal, error) {
	t, err := a.ledger.Get(ctx, in.TaskID)
	if err != nil || t.Stage() == task.StageWorking {
		return nil, err
	}
	return refuse("Task %s is not with its worker.", t.ID), nil
}

// spending is what the gateway has counted for a task outside a run.
type spending struct {
	oneTask
	Reading json.RawMessage `json:"reading"`
}

func (a *App) count(ctx context.Context, in spending, _ struct{}) (*refusal, error) {
	var reading budget.Reading
	if err := json.Unmarshal(in.Reading, &reading); err != nil {
		return nil, fmt.Errorf("read what task %s has spent: %w", in.TaskID, err)
	}
	if a.engine == nil {
		return nil, nil
	}
	return nil, a.engine.Count(ctx, in.TaskID, reading)
}

type promptAddition struct {
	Text string `json:"appendSystemContext"`
}

func (a *App) briefPM(ctx context.Context, _ struct{}, _ struct{}) (*promptAddition, error) {
	a.fetchBranches(ctx)
	brief := prompt.PM{Team: a.ledger.Team, Repos: map[string]prompt.Branch{}}
	for name, p := range a.repos {
		brief.Repos[name] = p.Brief(ctx)
	}
	return &promptAddition{Text: brief.String()}, nil
}

// message is a chat's message, before any agent gets it.
type message struct {
	Content  string `json:"content"`
	Channel  string `json:"channel"`
	SenderID string `json:"senderId"`
}

type handled struct {
	Handled bool   `json:"handled"`
	Text    string `json:"text"`
}

// conversation is where a message was written.
type conversation struct {
	AccountID string `json:"accountId"`
	ID        string `json:"conversationId"`
}

// intercept answers an approver's message that is for us, so that no model gets it: /fleetmind without its slash, or
// the reason for sending work back.
func (a *App) intercept(ctx context.Context, m message, in conversation) (*handled, error) {
	if !a.config.Sender(m.Channel, m.SenderID).Person() {
		return nil, nil
	}
	from := chat.Source{
		Sender: m.SenderID,
		Chat:   task.Route{Provider: m.Channel, Account: in.AccountID, Conversation: in.ID},
	}
	if args, isCommand := chat.Unslashed(m.Content); isCommand && m.Channel == task.Slack {
		return &handled{Handled: true, Text: a.reasons.Command(ctx, from, args)}, nil
	}
	answer, taken := a.reasons.Message(ctx, from, m.Content)
	if !taken {
		return nil, nil
	}
	return &handled{Handled: true, Text: answer}, nil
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

// askUser turns a worker's question, which the host would show to nobody, into a block of its task.
// Either way the call is refused, and the refusal tells the worker what became of the question.
func (a *App) askUser(ctx context.Context, q question, c caller) (*refusal, error) {
	const unheard = "Nobody reads a question that is asked this way. Put it in your reply."
	if !q.Own || len(q.Params.Questions) == 0 {
		return refuse(unheard), nil
	}
	actor := a.config.Agent(c.AgentID)
	block := task.Move{Action: task.Block, Worker: actor.Worker, Note: q.words()}
	if _, err := a.ledger.Do(ctx, actor, q.TaskID, block); err != nil {
		return refuse(unheard), nil
	}
	const passedOn = "Your question has gone to the person, and task %s is blocked until they answer. " +
		"Do not guess. End your turn; you will be woken with the answer."
	return refuse(passedOn, q.TaskID), nil
}

// words returns each question, with its options in a list below it.
func (q question) words() string {
	var lines []string
	for _, asked := range q.Params.Questions {
		lines = append(lines, asked.Question)
		for _, option := range asked.Options {
			lines = append(lines, strings.TrimSuffix("- "+option.Label+": "+option.Description, ": "))
		}
	}
	return strings.Join(lines, "\n")
}
