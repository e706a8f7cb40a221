package standin

import (
	"encoding/json"
	"fmt"
	"io"
)

// parseMessages reads a request of Claude Code's. It sends a tool's result, with any notes of its own, in the user's role.
func parseMessages(body []byte) (Request, error) {
	var sent struct {
		Model    string
		System   Content
		Messages []struct {
			Role    string
			Content json.RawMessage
		}
		Tools []struct{ Name, Description string }
	}
	if err := json.Unmarshal(body, &sent); err != nil {
		return Request{}, err
	}
	request := newRequest(sent.Model, Message{Role: "system", Content: sent.System})
	for _, tool := range sent.Tools {
		request.Tools[tool.Name] = tool.Description
	}
	for _, message := range sent.Messages {
		if results := toolResults(message.Content); results != nil {
			request.Messages = append(request.Messages, results...)
			continue
		}
		var text Content
		_ = json.Unmarshal(message.Content, &text) // A message may have no content.
		request.Messages = append(request.Messages, Message{Role: message.Role, Content: text})
	}
	return request, nil
}

// toolResults returns the results of tools in a message's content, each as a message of its own.
func toolResults(content json.RawMessage) []Message {
	var parts []struct {
		Type    string
		Content Content
	}
	_ = json.Unmarshal(content, &parts) // Plain text has no parts.
	var results []Message
	for _, part := range parts {
		if part.Type == "tool_result" {
			results = append(results, Message{Role: "tool", Content: part.Content})
		}
	}
	return results
}

// event writes a named event of a stream.
func event(w io.Writer, name string, fields object) {
	fields["type"] = name
	text, _ := json.Marshal(fields) // Scripts hold plain data.
	fmt.Fprintf(w, "event: %s\ndata: %s\n\n", name, text)
}

func streamMessages(w io.Writer, serial int, request Request, reply Reply) {
	usage := object{
		"input_tokens":                max(reply.Tokens-reply.Cached-1, 0),
		"cache_read_input_tokens":     reply.Cached,
		"cache_creation_input_tokens": 0,
		"output_tokens":               0,
	}
	event(w, "message_start", object{"message": object{
		"id":      fmt.Sprint("msg_", serial),
		"type":    "message",
		"role":    "assistant",
		"model":   request.Model,
		"content": []any{},
		"usage":   usage,
	}})
	index := 0
	block := func(start, delta object) {
		event(w, "content_block_start", object{"index": index, "content_block": start})
		event(w, "content_block_delta", object{"index": index, "delta": delta})
		event(w, "content_block_stop", object{"index": index})
		index++
	}
	if reply.Text != "" {
		block(object{"type": "text", "text": ""}, object{"type": "text_delta", "text": reply.Text})
	}
	stopReason := "end_turn"
	for i, call := range reply.Calls {
		stopReason = "tool_use"
		id := fmt.Sprintf("toolu_%d_%d", serial, i)
		start := object{"type": "tool_use", "id": id, "name": call.Name, "input": object{}}
		block(start, object{"type": "input_json_delta", "partial_json": call.arguments()})
	}
	event(w, "message_delta", object{
		"delta": object{"stop_reason": stopReason},
		"usage": object{"output_tokens": min(reply.Tokens, 1)},
	})
	event(w, "message_stop", object{})
}
