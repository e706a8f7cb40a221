package standin

import (
	"encoding/json"
	"slices"
	"strings"
)

// Request is what the gateway sent the model.
type Request struct {
	Model    string
	Messages []Message
	// Tools are the descriptions of the tools in plain sight, by name.
	Tools map[string]string
	// Body is the request as it came.
	Body []byte
	// Gone is closed when the gateway hangs up.
	Gone <-chan struct{}
}

// Message is one message of a conversation.
type Message struct {
	Role    string  `json:"role"`
	Content Content `json:"content"`
}

// Content is a message's text, which comes whole or in parts.
type Content string

// UnmarshalJSON joins the parts.
func (c *Content) UnmarshalJSON(raw []byte) error {
	if raw[0] != '[' {
		return json.Unmarshal(raw, (*string)(c))
	}
	var parts []struct{ Text Content }
	err := json.Unmarshal(raw, &parts)
	for _, part := range parts {
		*c += part.Text
	}
	return err
}

func newRequest(model string, messages ...Message) Request {
	return Request{Model: model, Messages: messages, Tools: map[string]string{}}
}

// Prompted matches the requests of a turn whose prompt holds marker. It leaves
// out the turn in which a parent hears of its child, which quotes the child's task.
func Prompted(marker string) func(Request) bool {
	return func(r Request) bool { return strings.Contains(r.Prompt(), marker) && !Announced(marker)(r) }
}

// Announced matches the requests of a turn in which a parent hears of a child
// whose task, label or result holds marker.
func Announced(marker string) func(Request) bool {
	return func(r Request) bool {
		prompt := r.Prompt()
		return strings.Contains(prompt, announcement) && strings.Contains(prompt, marker)
	}
}

// System returns the system prompt.
func (r Request) System() string {
	return strings.Join(texts(r.Messages, "system", "developer"), "\n")
}

// Prompt returns what started the current turn.
func (r Request) Prompt() string { return strings.Join(texts(r.turn(), "user"), "\n") }

// Step counts the model's replies so far in the current turn.
func (r Request) Step() int { return len(texts(r.turn(), "assistant")) }

// Results returns the answers of the tools called so far in the current turn.
func (r Request) Results() []string { return texts(r.turn(), "tool") }

// turn returns the messages from the last prompt on. The host's own notes also come
// in the user's role, and do not start a turn.
func (r Request) turn() []Message {
	messages := slices.DeleteFunc(slices.Clone(r.Messages), func(m Message) bool {
		return m.Role == "user" && strings.HasPrefix(string(m.Content), runtimeNote)
	})
	for i, message := range slices.Backward(messages) {
		// A prompt may come as several messages in a row.
		followsUser := i > 0 && messages[i-1].Role == "user"
		if message.Role == "user" && !followsUser {
			return messages[i:]
		}
	}
	return nil
}

const (
	runtimeNote  = "<<<BEGIN_OPENCLAW_INTERNAL_CONTEXT>>>"
	announcement = "type: subagent task"
)

func texts(messages []Message, roles ...string) (found []string) {
	for _, message := range messages {
		if slices.Contains(roles, message.Role) {
			found = append(found, string(message.Content))
		}
	}
	return found
}

// directIfInSight makes a call the way that a model would, if it can see the tool. The host refuses any other way then.
func (r Request) directIfInSight(call Call) Call {
	// Codex has the tools that are in plain sight in a namespace of their own.
	direct := Call{Name: strings.Replace(call.Name, "openclaw.", "openclaw_direct.", 1), Args: call.Args}
	if deferred, ok := call.Args.(map[string]any); ok && call.Name == "tool_call" {
		direct = Call{Name: text(deferred["id"]), Args: deferred["args"]}
	}
	if _, seen := r.Tools[direct.Name]; seen {
		return direct
	}
	return call
}
