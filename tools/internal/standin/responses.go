package standin

import (
	"encoding/json"
	"fmt"
	"io"
	"strings"
)

// offered is a tool, or a namespace of them.
type offered struct {
	Name, Description string
	Tools             []offered
}

// parseResponses reads a request of Codex's. A tool in a namespace is named NAMESPACE.TOOL.
func parseResponses(body []byte) (Request, error) {
	var sent struct {
		Model        string
		Instructions Content
		Input        []struct {
			Type, Role      string
			Content, Output Content
			Tools           []offered
		}
		Tools []offered
	}
	if err := json.Unmarshal(body, &sent); err != nil {
		return Request{}, err
	}
	request := newRequest(sent.Model, Message{Role: "system", Content: sent.Instructions})
	for _, item := range sent.Input {
		sent.Tools = append(sent.Tools, item.Tools...)
		message := Message{Role: item.Role, Content: item.Content}
		switch {
		case strings.HasSuffix(item.Type, "_output"):
			message = Message{Role: "tool", Content: item.Output}
		case strings.HasSuffix(item.Type, "_call"):
			message = Message{Role: "assistant"}
		}
		request.Messages = append(request.Messages, message)
	}
	for _, tool := range sent.Tools {
		request.Tools[tool.Name] = tool.Description
		for _, inner := range tool.Tools {
			request.Tools[tool.Name+"."+inner.Name] = inner.Description
		}
	}
	return request, nil
}

func streamResponses(w io.Writer, serial int, _ Request, reply Reply) {
	id := fmt.Sprint("resp_", serial)
	event(w, "response.created", object{"response": object{"id": id}})
	if reply.Text != "" {
		event(w, "response.output_item.done", object{"item": object{
			"type":    "message",
			"id":      fmt.Sprint("msg_", serial),
			"role":    "assistant",
			"content": []object{{"type": "output_text", "text": reply.Text}},
		}})
	}
	for i, call := range reply.Calls {
		item := object{
			"type":      "function_call",
			"call_id":   fmt.Sprintf("call_%d_%d", serial, i),
			"name":      call.Name,
			"arguments": call.arguments(),
		}
		if namespace, name, within := strings.Cut(call.Name, "."); within {
			item["namespace"] = namespace
			item["name"] = name
		}
		event(w, "response.output_item.done", object{"item": item})
	}
	usage := object{
		"input_tokens":         max(reply.Tokens-1, 0),
		"input_tokens_details": object{"cached_tokens": reply.Cached},
		"output_tokens":        min(reply.Tokens, 1),
		"total_tokens":         reply.Tokens,
	}
	event(w, "response.completed", object{"response": object{"id": id, "usage": usage}})
}
