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
	err := json.Unmarshal(body, &sent)
	request := Request{Model: sent.Model, Messages: []Message{{"system", sent.System}}, Tools: map[string]string{}}
	for _, tool := range sent.Tools {
		request.Tools[tool.Name] = tool.Description
	}
	for _, message := range sent.Messages {
		var text Content
		var parts []struct {
			Type    string
			Content Content
		}
		_, _ = json.Unmarshal(
			message.Content,
			&text,
		), json.Unmarshal(
			message.Content,
			&parts,
		) // Plain text has no parts.
		before := len(request.Messages)
		for _, part := range parts {
			if part.Type == "tool_result" {
				request.Messages = append(request.Messages, Message{"tool", part.Content})
			}
		}
		if len(request.Messages) == before {
			request.Messages = append(request.Messages, Message{message.Role, text})
		}
	}
	return request, err
}

// event writes one of a stream whose events are named.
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
		"id": fmt.Sprint(
			"msg_",
			serial,
		),
		"type":    "message",
		"role":    "assistant",
		"model":   request.Model,
		"content": []any{},
		"usage":   usage,
	}})
	index, stop := 0, "end_turn"
	block := func(start, delta object) {
		event(w, "content_block_start", object{"index": index, "content_block": start})
		event(w, "content_block_delta", object{"index": index, "delta": delta})
		event(w, "content_block_stop", object{"index": index})
		index++
	}
	if reply.Text != "" {
		block(object{"type": "text", "text": ""}, object{"type": "text_delta", "text": reply.Text})
	}
	for i, call := range reply.Calls {
		args, _ := json.Marshal(call.Args)
		stop = "tool_use"
		block(
			object{
				"type":  "tool_use",
				"id":    fmt.Sprintf("toolu_%d_%d", serial, i),
				"name":  call.Name,
				"input": object{},
			},
			object{"type": "input_json_delta", "partial_json": string(args)},
		)
	}
	event(
		w,
		"message_delta",
		object{"delta": object{"stop_reason": stop}, "usage": object{"output_tokens": min(reply.Tokens, 1)}},
	)
	event(w, "message_stop", object{})
}
