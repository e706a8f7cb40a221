package plugin

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/clawcrew/clawcrew/core/session"
	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/core/text"
	"github.com/clawcrew/clawcrew/tools/bridge"
)

// moveTool declares the tool for a row of the table of commands.
func moveTool(spec bridge.ToolSpec, command task.Command) bridge.Tool[*App] {
	run := func(a *App, ctx context.Context, c caller, params map[string]any) (bridge.Result, error) {
		move, err := readMove(command, params)
		if err != nil {
			return bridge.Result{}, err
		}
		taskID, _ := params["taskId"].(string) // The schema requires it.
		return a.move(ctx, c, taskID, move)
	}
	return bridge.NewToolWith(spec, moveSchema(command), run)
}

// moveSchema returns the parameters that a command's row calls for.
func moveSchema(command task.Command) *jsonschema.Schema {
	schema := bridge.ParametersOf(reflect.TypeFor[oneTask]())
	optional := func(name string, property *jsonschema.Schema) {
		schema.Properties[name] = property
		schema.PropertyOrder = append(schema.PropertyOrder, name)
	}
	required := func(name string, property *jsonschema.Schema) {
		optional(name, property)
		schema.Required = append(schema.Required, name)
	}
	if command.Worker == task.OwnWorker {
		required("worker", nonEmptyString("Your worker id."))
	}
	if command.Verdict {
		required("verdict", &jsonschema.Schema{
			Type:        "string",
			Description: "Whether the work meets its definition of done.",
			Enum:        []any{string(task.Approve), string(task.Changes)},
		})
	}
	if command.Edit {
		edit := bridge.ParametersOf(reflect.TypeFor[task.Edit]())
		maps.Copy(schema.Properties, edit.Properties)
		schema.PropertyOrder = append(schema.PropertyOrder, edit.PropertyOrder...)
	}
	switch note := command.Note; {
	case note.Name != "" && note.Required:
		required(note.Name, nonEmptyString(note.Help))
	case note.Name != "":
		optional(note.Name, &jsonschema.Schema{Type: "string", Description: note.Help})
	}
	if command.Title {
		optional("title", &jsonschema.Schema{Type: "string", Description: task.ShipTitleHelp})
	}
	if command.TakesNewWorker() {
		required("worker", nonEmptyString("The new worker's id."))
	}
	return schema
}

func nonEmptyString(description string) *jsonschema.Schema {
	return &jsonschema.Schema{Type: "string", Description: description, MinLength: new(1)}
}

// readMove reads the parameters that moveSchema declares, and ignores any other.
func readMove(command task.Command, params map[string]any) (task.Move, error) {
	param := func(name string) string {
		value, _ := params[name].(string)
		return value
	}
	move := task.Move{Action: command.Action}
	switch {
	case command.TakesNewWorker():
		move.To = param("worker")
	case command.Worker == task.OwnWorker:
		move.Worker = param("worker")
	}
	if command.Verdict {
		move.Verdict = task.Verdict(param("verdict"))
	}
	if command.Title {
		move.Title = param("title")
	}
	if command.Note.Name != "" {
		move.Note = param(command.Note.Name)
	}
	if command.Edit {
		if err := json.Unmarshal(text.JSON(params, ""), &move.Edit); err != nil {
			return task.Move{}, fmt.Errorf("read the changes to the task: %w", err)
		}
	}
	return move, nil
}

// move makes an agent's move on a task.
func (a *App) move(ctx context.Context, c caller, taskID string, m task.Move) (bridge.Result, error) {
	if err := a.mayMove(ctx, c, taskID, m.Action); err != nil {
		return bridge.Result{}, err
	}
	if key := session.Parse(c.SessionKey); key.TaskID == taskID {
		m.ShipID = key.ShipID // A review's session is for one ship.
	}
	if a.engine != nil {
		m.Spent, _ = a.gateway.spent(ctx, taskID, c.SessionKey) // The run's end stores it in any case.
	}
	if a.engine != nil && task.CheckID(taskID) == nil {
		m.Refused = a.engine.Refused(taskID)
	}
	t, err := a.ledger.Do(ctx, a.config.Agent(c.AgentID), taskID, m)
	if err != nil {
		return bridge.Result{}, err
	}
	t = shown(t, c)
	return bridge.Result{
		Text:      a.ledger.Reply(&t, m),
		Details:   map[string]any{"taskId": t.ID, "taskStatus": t.Status},
		Terminate: a.endsTurn(c, m),
	}, nil
}

// endsTurn reports whether a move leaves nothing for its turn to do, so that no model call is spent on a goodbye.
func (a *App) endsTurn(c caller, m task.Move) bool {
	inOurRun := m.Spent.Meter != ""
	if !inOurRun || session.IsChild(c.SessionKey) {
		return false
	}
	switch m.Action {
	case task.Review:
		return true
	case task.Ship, task.Block:
		return !a.engine.PostReplies // Otherwise someone is to read the reply.
	}
	return false
}
