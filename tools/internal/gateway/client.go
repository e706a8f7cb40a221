package gateway

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"strings"

	"github.com/clawcrew/clawcrew/tools/internal/standin"
)

// Turn sends a message to a session, such as "agent:main:main", and returns the
// agent's reply when its turn has ended.
func (g *Gateway) Turn(ctx context.Context, sessionKey, message string) (string, error) {
	agent, _, _ := strings.Cut(strings.TrimPrefix(sessionKey, "agent:"), ":")
	header := http.Header{"X-Openclaw-Session-Key": {sessionKey}}
	chat := Config{"model": "openclaw/" + agent, "messages": []Config{{"role": "user", "content": message}}}
	body, err := g.request(ctx, http.MethodPost, "/v1/chat/completions", header, chat)
	if err != nil {
		return "", err
	}
	var answer struct {
		Choices [1]struct{ Message standin.Message }
	}
	if err := json.Unmarshal(body, &answer); err != nil {
		return "", fmt.Errorf("read the reply in %s: %w", sessionKey, err)
	}
	return string(answer.Choices[0].Message.Content), nil
}

// Play runs one turn in which the model takes the steps, and returns the last
// request of that turn, which has every tool's result. marker is the turn's
// prompt, and must be unique to it.
func (g *Gateway) Play(
	ctx context.Context,
	sessionKey, marker string,
	steps ...standin.Reply,
) (standin.Request, error) {
	g.Model.Script(marker, steps...)
	if _, err := g.Turn(ctx, sessionKey, marker); err != nil {
		return standin.Request{}, err
	}
	requests := g.Model.Requests.All(standin.Prompted(marker))
	if len(requests) == 0 {
		return standin.Request{}, fmt.Errorf("the model never saw %q", marker)
	}
	return requests[len(requests)-1], nil
}

// ToolResult is a tool's answer to [Gateway.Invoke].
type ToolResult struct {
	Text    string
	IsError bool
}

// Invoke calls a tool as a session, with no model, through the host's tool
// policy and hooks. It takes far less time than a turn.
func (g *Gateway) Invoke(ctx context.Context, sessionKey, tool string, args any) (ToolResult, error) {
	call := Config{"tool": tool, "args": args, "sessionKey": sessionKey}
	body, err := g.request(ctx, http.MethodPost, "/tools/invoke", nil, call)
	if err != nil {
		return ToolResult{}, err
	}
	var answer struct {
		Result struct {
			Content standin.Content
			IsError bool
		}
	}
	if err := json.Unmarshal(body, &answer); err != nil {
		return ToolResult{}, fmt.Errorf("read the result of %s: %w", tool, err)
	}
	return ToolResult{Text: string(answer.Result.Content), IsError: answer.Result.IsError}, nil
}

func (g *Gateway) request(ctx context.Context, method, path string, header http.Header, body any) ([]byte, error) {
	var sent bytes.Buffer
	if body != nil {
		if err := json.NewEncoder(&sent).Encode(body); err != nil {
			return nil, err
		}
	}
	request, err := http.NewRequestWithContext(ctx, method, fmt.Sprintf("http://127.0.0.1:%d%s", g.port, path), &sent)
	if err != nil {
		return nil, err
	}
	request.Close = true // A busy gateway drops idle connections just as they are reused.
	request.Header = http.Header{"Authorization": {"Bearer " + token}, "Content-Type": {"application/json"}}
	maps.Copy(request.Header, header)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("%s: %s: %s", path, response.Status, answer)
	}
	return answer, err
}
