// Package bridge turns a Go program into an OpenClaw plugin.
//
// A plugin is one [Plugin] value. From it come the manifest, the list of things
// that the JavaScript loader registers, the server that answers the loader on
// stdio, and the command line.
package bridge

import (
	"context"
	"encoding/json"
	"fmt"
	"reflect"
	"time"

	"github.com/google/jsonschema-go/jsonschema"
)

// Plugin declares everything that a plugin offers. S is its state in the
// gateway: Start builds it once per process, and every handler receives it, so
// a handler is usually a method expression such as (*app).get. A state that is
// an io.Closer is closed when the process ends.
type Plugin[S any] struct {
	Info
	// Config comes from [StrictConfig] or [DescribedConfig].
	Config *jsonschema.Schema
	// Start should be quick, and should not fail for what may mend by itself.
	Start        func(context.Context, *Host) (S, error)
	Hooks        []Hook[S]
	Tools        []Tool[S]
	Services     []Service[S]
	ChatCommands []ChatCommand[S]
	// CLI points to a kong grammar. Its Run methods may take a context.Context,
	// a *Setup and a *Console.
	CLI any
}

// Info names a plugin.
type Info struct {
	ID          string `json:"id"`
	Name        string `json:"name"`
	Description string `json:"description"`
	Version     string `json:"version"`
	// Binary is the program's name in the package's bin folder.
	Binary string `json:"binary"`
	// Command is the word after `openclaw` that runs the command line.
	Command string `json:"command"`
	// Private keeps the text of errors and panics, and the process's standard
	// error, away from the host, since any of them can quote a user's words.
	Private bool `json:"private,omitempty"`
	// LiveConfig has a change of the plugin's config restart only its process and
	// its services, which the host allows during a turn. The plugin needs a service.
	LiveConfig bool `json:"liveConfig,omitempty"`
	// Scripts are commands of the binary that `npm run` offers too.
	Scripts []string `json:"-"`
	// Databases are SQLite files, named *.sqlite, that `openclaw backup` must copy
	// consistently, and NoBackup are folders that it leaves out. Both are relative
	// to the host's state folder.
	Databases []string `json:"-"`
	NoBackup  []string `json:"-"`
	// EditsResults are the runtimes on which its index.js may add to what any tool answers.
	EditsResults []string `json:"-"`
}

// handler answers one request from the loader.
type handler[S any] func(state S, ctx context.Context, req request) (any, error)

// request holds the parameters of every message from the loader.
type request struct {
	Input   json.RawMessage `json:"input"`
	Context json.RawMessage `json:"context"`
}

const (
	// A start and a hook together stay inside the 15 s that the host allows a hook.
	hookDeadline = 5 * time.Second
	toolDeadline = time.Minute
)

// HookSpec says when a hook runs, and what happens without its process.
type HookSpec struct {
	// Name is the host's name for the hook, such as "before_tool_call".
	// A hook that has only an ID is not registered with the host, and index.js asks it by that ID.
	Name string `json:"name"`
	// ID tells two handlers of one hook apart. It defaults to Name.
	ID string `json:"id"`
	// Options go to the host's api.on: matcher, priority, requiresToolAuthority.
	Options map[string]any `json:"options,omitempty"`
	// Sessions is a regular expression. A session whose key does not match it
	// never waits for the process. Empty matches all.
	Sessions string `json:"sessions,omitempty"`
	// Fallback is the hook's result when the process gives no answer. Nil steps
	// aside. A handler's own error is not this case: it is thrown to the host.
	Fallback any `json:"fallback,omitempty"`
	// Deadline defaults to five seconds.
	Deadline time.Duration `json:"-"`
}

// Hook is a declared hook.
type Hook[S any] struct {
	HookSpec
	deadline
	Event   shape `json:"event"`
	Context shape `json:"context"`
	run     handler[S]
}

// NewHook declares a hook. Only the fields that E and C name cross the bridge,
// so a transcript that the handler does not read costs nothing. A nil result
// leaves the event as it is.
func NewHook[S, E, C, R any](spec HookSpec, run func(S, context.Context, E, C) (*R, error)) Hook[S] {
	if spec.ID == "" {
		spec.ID = spec.Name
	}
	return Hook[S]{
		HookSpec: spec,
		deadline: deadlineOr(spec.Deadline, hookDeadline),
		Event:    shapeOf(reflect.TypeFor[E]()),
		Context:  shapeOf(reflect.TypeFor[C]()),
		run: func(state S, ctx context.Context, req request) (any, error) {
			event, err := decode[E](req.Input)
			if err != nil {
				return nil, fmt.Errorf("read the event of the hook %s: %w", spec.ID, err)
			}
			hookContext, err := decode[C](req.Context)
			if err != nil {
				return nil, fmt.Errorf("read the context of the hook %s: %w", spec.ID, err)
			}
			return run(state, ctx, event, hookContext)
		},
	}
}

// Service is work that runs for as long as the gateway does. Run's context ends
// when the host stops the service. If Run fails or its process dies, it is run
// again after a back-off; if it returns nil, it is done.
type Service[S any] struct {
	ID string `json:"id"`
	// When lists config keys, one of which must be set. Empty means always.
	When []string                       `json:"when,omitempty"`
	Run  func(S, context.Context) error `json:"-"`
}

// ChatCommand is a slash command, which the host runs for authorized senders
// with no model in between. The sender reads the answer, or the error's text.
type ChatCommand[S any] struct {
	Name        string `json:"name"`
	Description string `json:"description"`
	// When lists config keys, one of which must be set. Empty means always.
	When []string `json:"when,omitempty"`
	// Buttons lists the channels on which a button whose value is "NAME:ARGS" runs the command.
	Buttons []string                                              `json:"buttons,omitempty"`
	Run     func(S, context.Context, ChatRequest) (string, error) `json:"-"`
}

// ChatRequest is one use of a chat command.
type ChatRequest struct {
	Args               string `json:"args"`
	Channel            string `json:"channel"`
	AccountID          string `json:"accountId"`
	SenderID           string `json:"senderId"`
	AgentID            string `json:"agentId"`
	IsAuthorizedSender bool   `json:"isAuthorizedSender"`
	// Press is set if a button has run the command.
	Press *Press `json:"press"`
}

// Press says where a button was pressed.
type Press struct {
	ConversationID string `json:"conversationId"`
	ThreadID       string `json:"threadId"`
}

type deadline struct {
	DeadlineMS int64 `json:"deadlineMs"`
}

func deadlineOr(chosen, usual time.Duration) deadline {
	if chosen == 0 {
		chosen = usual
	}
	return deadline{DeadlineMS: chosen.Milliseconds()}
}

// handlers lists the plugin's handlers by the method that the loader calls.
func (p Plugin[S]) handlers() map[string]handler[S] {
	all := map[string]handler[S]{}
	for _, hook := range p.Hooks {
		all["hook/"+hook.ID] = hook.run
	}
	for _, tool := range p.Tools {
		all["tool/"+tool.Name] = tool.run
	}
	for _, service := range p.Services {
		all["service/"+service.ID] = func(state S, ctx context.Context, _ request) (any, error) {
			return nil, service.Run(state, ctx)
		}
	}
	for _, command := range p.ChatCommands {
		all["chat/"+command.Name] = func(state S, ctx context.Context, req request) (any, error) {
			use, err := decode[ChatRequest](req.Context)
			if err != nil {
				return nil, fmt.Errorf("read the use of /%s: %w", command.Name, err)
			}
			return command.Run(state, ctx, use)
		}
	}
	return all
}

// decode reads a value that may be absent.
func decode[T any](raw json.RawMessage) (value T, err error) {
	if len(raw) > 0 {
		err = json.Unmarshal(raw, &value)
	}
	return value, err
}
