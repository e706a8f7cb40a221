package plugin

import (
	"context"
	"encoding/json"
	"maps"
	"reflect"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/clawcrew/clawcrew/core/budget"
	"github.com/clawcrew/clawcrew/core/session"
	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/core/text"
	"github.com/clawcrew/clawcrew/tools/bridge"
)

// moveTool declares the tool for a row of the table of commands, with the parameters that the row calls for.
func moveTool(spec bridge.ToolSpec, command task.Command) bridge.Tool[*App] {
	schema := bridge.ParametersOf(reflect.TypeFor[oneTask]())
	takes := func(name string, property jsonschema.Schema, required bool) {
		property.Type, schema.PropertyOrder = "string", append(schema.PropertyOrder, name)
		if schema.Properties[name] = &property; required {
			schema.Required = append(schema.Required, name)
		}
		if required && property.Enum == nil {
			property.MinLength = new(1)
		}
	}
	if command.Worker == task.OwnWorker {
		takes("worker", jsonschema.Schema{Description: "Your worker id."}, true)
	}
	if command.Verdict {
		takes(
			"verdict",
			jsonschema.Schema{
				Description: "Whether the work meets its definition of done.",
				Enum:        []any{string(task.Approve), string(task.Changes)},
			},
			true,
		)
	}
	if edit := bridge.ParametersOf(reflect.TypeFor[task.Edit]()); command.Edit {
		maps.Copy(schema.Properties, edit.Properties)
		schema.PropertyOrder = append(schema.PropertyOrder, edit.PropertyOrder...)
	}
	if command.Note.Name != "" {
		takes(command.Note.Name, jsonschema.Schema{Description: command.Note.Help}, command.Note.Required)
	}
	if command.TakesNewWorker() {
		takes("worker", jsonschema.Schema{Description: "The new worker's id."}, true)
	}
	return bridge.NewToolWith(
		spec,
		schema,
		func(a *App, ctx context.Context, c caller, params map[string]any) (bridge.Result, error) {
			words := func(name string) (value string) {
				if schema.Properties[name] != nil { // Any other parameter is ignored.
					value, _ = params[name].(string)
				}
				return value
			}
			id, m := words(
				"taskId",
			), task.Move{
				Action:  command.Action,
				Worker:  words("worker"),
				Note:    words(command.Note.Name),
				Verdict: task.Verdict(words("verdict")),
			}
			if command.TakesNewWorker() {
				m.Worker, m.To = "", m.Worker
			}
			if command.Edit {
				if err := json.Unmarshal(text.JSON(params, ""), &m.Edit); err != nil {
					return bridge.Result{}, err
				}
			}
			if key := session.Parse(c.SessionKey); key.TaskID == id {
				m.ShipID = key.ShipID // A review's session is for one ship.
			}
			if err := a.mayMove(ctx, c, id, m.Action); err != nil {
				return bridge.Result{}, err
			}
			if a.engine != nil {
				m.Spent, _ = call[budget.Reading](
					ctx,
					a.gateway,
					"spent",
					map[string]any{"taskId": id, "session": c.SessionKey},
				) // The run's end stores it in any case.
			}
			t, err := a.ledger.Do(ctx, a.config.Agent(c.AgentID), id, m)
			if err != nil {
				return bridge.Result{}, err
			}
			return bridge.Result{
				Text:      a.ledger.Reply(&t, m),
				Details:   map[string]any{"taskId": t.ID, "taskStatus": t.Status},
				Terminate: a.endsTurn(c, m),
			}, nil
		},
	)
}

// endsTurn reports whether a move leaves nothing for its turn to do. It does in a run of ours, unless someone is to read the reply.
func (a *App) endsTurn(c caller, m task.Move) bool {
	if m.Spent.Meter == "" || session.IsChild(c.SessionKey) {
		return false
	}
	return m.Action == task.Review || (m.Action == task.Ship || m.Action == task.Block) && !a.engine.PostReplies
}
