package gateway

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
)

// The models that UseRuntimes puts on each program.
const (
	ClaudeModel = "anthropic/claude-sonnet-5"
	CodexModel  = "openai/gpt-5.4"
)

// UseRuntimes has the real Claude Code and Codex call the stand-in model. The gateway must be on a host that has them.
func (g *Gateway) UseRuntimes() error {
	// Whatever else they would call goes to a proxy that is not there.
	g.Env = append(
		g.Env,
		"OPENAI_API_KEY=synthetic",
		"HTTPS_PROXY=http://127.0.0.1:1",
		"HTTP_PROXY=http://127.0.0.1:1",
		"NO_PROXY=127.0.0.1,localhost",
	)
	if err := g.writeClaudeSettings(); err != nil {
		return fmt.Errorf("write Claude Code's settings: %w", err)
	}

	config, err := g.ReadConfig()
	if err != nil {
		return err
	}
	denied, _ := config.Get("plugins.deny").([]any)
	denied = slices.DeleteFunc(denied, func(id any) bool { return id == "anthropic" || id == "openai" })
	codexArgs := []string{
		"app-server",
		"--listen", "stdio://",
		"-c", "openai_base_url=" + g.Model.URL + "/v1",
		"-c", "chatgpt_base_url=" + g.Model.URL,
		"-c", "features.enable_request_compression=false",
	}
	return g.Configure(Config{
		"plugins.deny":           denied,
		"plugins.entries.codex":  Config{"enabled": true, "config": Config{"appServer": Config{"args": codexArgs}}},
		"memory.search.provider": "none",

		"agents.defaults.models":            Config{ClaudeModel: Config{"agentRuntime": Config{"id": "claude-cli"}}},
		"agents.defaults.modelPolicy.allow": []string{"mock/*", "priced/*", "openai/*", "anthropic/*"},
	})
}

func (g *Gateway) writeClaudeSettings() error {
	settings, err := json.Marshal(Config{
		"apiKeyHelper": "echo synthetic",
		"env":          Config{"ANTHROPIC_BASE_URL": g.Model.URL, "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1"},
	})
	if err != nil {
		return err
	}
	folder := filepath.Join(g.Dir, "home", ".claude")
	if err := os.Mkdir(folder, 0o700); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(folder, "settings.json"), settings, 0o600)
}
