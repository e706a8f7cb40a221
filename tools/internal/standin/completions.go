package standin

import (
	"encoding/json"
	"fmt"
	"io"
)

// parseChat reads a request of OpenAI's chat API, which the host's own runtime uses.
func parseChat(body []byte) (Request, error) {
	var sent struct {
		Model    string
		Messages []Message
		Tools    []struct {
			Function struct{ Name, Description string }
		}
	}
	if err := json.Unmarshal(body, &sent); err != nil {
		return Request{}, err
	}
	request := newRequest(sent.Model, sent.Messages...)
	for _, tool := range sent.Tools {
		request.Tools[tool.Function.Name] = tool.Function.Description
	}
	return request, nil
}

func streamChat(w io.Writer, serial int, _ Request, reply Reply) {
	var calls []object
	for i, call := range reply.Calls {
		calls = append(calls, object{
			"index":    i,
			"id":       fmt.Sprintf("call_%d_%d", serial, i),
			"type":     "function",
			"function": object{"name": call.Name, "arguments": call.arguments()},
		})
	}
	delta := object{"role": "assistant", "content": reply.Text}
	if calls != nil {
		delta["tool_calls"] = calls
	}

	chunks := []object{
		{"choices": []object{{"index": 0, "delta": delta}}},
		{"choices": []object{{"index": 0, "delta": object{}, "finish_reason": finishReason(reply)}}},
	}
	if reply.Tokens > 0 {
		usage := object{
			"prompt_tokens":         reply.Tokens - 1,
			"completion_tokens":     1,
			"total_tokens":          reply.Tokens,
			"prompt_tokens_details": object{"cached_tokens": reply.Cached},
		}
		chunks = append(chunks, object{"choices": []object{}, "usage": usage})
	}
	for _, chunk := range chunks {
		chunk["id"] = fmt.Sprint("reply-", serial)
		chunk["object"] = "chat.completion.chunk"
		text, _ := json.Marshal(chunk) // Scripts hold plain data.
		fmt.Fprintf(w, "data: %s\n\n", text)
	}
	fmt.Fprint(w, "data: [DONE]\n\n")
}

func finishReason(reply Reply) string {
	switch {
	case len(reply.Calls) > 0:
		return "tool_calls"
	case reply.CutOff:
		return "length"
	}
	return "stop"
}
