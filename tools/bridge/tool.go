package bridge

import (
	"context"
	"encoding/json"
	"fmt"
	"reflect"
	"strings"
	"sync"
	"time"

	"github.com/google/jsonschema-go/jsonschema"
)

// ToolSpec describes a tool to the host and the model.
type ToolSpec struct {
	Name        string `json:"name"`
	Label       string `json:"label"`
	Description string `json:"description"`
	// Optional tools are hidden until a profile or an allow list names them.
	// The `full` profile names them all, so this is no protection.
	Optional bool `json:"optional,omitempty"`
	// Direct keeps the tool in the model's plain sight, and not behind tool_call.
	Direct bool `json:"direct,omitempty"`
	// Profiles are the host's tool profiles that include the tool, such as "coding".
	Profiles []string `json:"-"`
	// When lists config keys, one of which must be set. Empty means always.
	When []string `json:"when,omitempty"`
	// Deadline defaults to one minute.
	Deadline time.Duration `json:"-"`
}

// Tool is a declared tool.
type Tool[S any] struct {
	ToolSpec
	deadline
	Parameters *jsonschema.Schema `json:"parameters"`
	Context    shape              `json:"context"`
	run        handler[S]
}

// Result is a tool's answer: Text for the model, and Details for programs.
type Result struct {
	Text string `json:"text"`
	// Note is a second block for the model, so that Text can stay plain JSON.
	Note    string `json:"note,omitempty"`
	Details any    `json:"details,omitempty"`
	// Terminate ends the turn with no further model call, on a runtime that can.
	Terminate bool `json:"terminate,omitempty"`
}

// JSON answers with value, as indented JSON.
func JSON(value any) (Result, error) {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	err := encoder.Encode(value)
	return Result{Text: strings.TrimSuffix(text.String(), "\n"), Details: value}, err
}

// NewTool declares a tool. P gives its parameters (see [StrictConfig] for the
// tags), which are validated before run is called. Unknown ones are ignored, and
// the loader names them in a second block of the answer.
// C names the fields that run wants from the host's tool context, such as
// agentId, sessionKey, workspaceDir and deliveryContext, with toolCallId added.
// The model reads an error's text as a failed result.
func NewTool[S, C, P any](spec ToolSpec, run func(S, context.Context, C, P) (Result, error)) Tool[S] {
	return NewToolWith(spec, ParametersOf(reflect.TypeFor[P]()), run)
}

// ParametersOf returns the schema that [NewTool] gives a type of parameters.
func ParametersOf(params reflect.Type) *jsonschema.Schema {
	schema := schemaOf(params)
	schema.AdditionalProperties = nil
	return schema
}

// NewToolWith is [NewTool] for a tool whose parameters are put together at run time.
func NewToolWith[S, C, P any](
	spec ToolSpec,
	schema *jsonschema.Schema,
	run func(S, context.Context, C, P) (Result, error),
) Tool[S] {
	resolve := sync.OnceValues(func() (*jsonschema.Resolved, error) { return schema.Resolve(nil) })
	return Tool[S]{
		ToolSpec:   spec,
		deadline:   deadlineOr(spec.Deadline, toolDeadline),
		Parameters: schema,
		Context:    shapeOf(reflect.TypeFor[C]()),
		run: func(state S, ctx context.Context, req request) (any, error) {
			resolved, err := resolve()
			if err != nil {
				return nil, fmt.Errorf("resolve the schema of %s: %w", spec.Name, err)
			}
			params, err := validated[P](resolved, req.Input)
			if err != nil {
				return nil, fmt.Errorf("bad parameters for %s: %w", spec.Name, err)
			}
			caller, err := decode[C](req.Context)
			if err != nil {
				return nil, fmt.Errorf("read the caller of %s: %w", spec.Name, err)
			}
			return run(state, ctx, caller, params)
		},
	}
}
