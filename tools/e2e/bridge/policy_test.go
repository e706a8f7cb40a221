package bridge

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"sync"
	"testing"

	"github.com/clawcrew/clawcrew/core/toolpolicy"
	"github.com/clawcrew/clawcrew/tools/e2e/suite"
	"github.com/clawcrew/clawcrew/tools/internal/gateway"
)

// Each of the gateway's policies is tried with each agent's.
var (
	gatewayPolicies = []string{
		`{}`,
		`{"profile": "coding", "alsoAllow": ["probe_optional", "agents_list"], "deny": ["Web_*"]}`,
		`{"allow": ["group:openclaw", "write", "probe"]}`,
	}
	agentPolicies = map[string]string{
		"main":           `{}`,
		"no-plugins":     `{"alsoAllow": ["read"], "deny": ["group:plugins", "bash"]}`,
		"no-host":        `{"profile": "full", "deny": ["group:openclaw"]}`,
		"only-host":      `{"allow": ["group:openclaw", "probe_o*"]}`,
		"only-plugins":   `{"allow": ["group:plugins", "write"]}`,
		"minimal-and-fs": `{"profile": "minimal", "alsoAllow": ["group:fs", "probe"]}`,
		"messaging":      `{"profile": "messaging", "deny": ["cron"]}`,
	}
	// The host's tools among these are there whatever the model and the channel.
	watchedTools = []toolpolicy.Tool{
		{
			Name: "read",
		},
		{Name: "ls"},
		{Name: "write"},
		{Name: "apply_patch"},
		{Name: "exec"},
		{Name: "process"},
		{Name: "web_fetch"},
		{
			Name: "sessions_spawn",
		},
		{Name: "sessions_list"},
		{Name: "session_status"},
		{Name: "agents_list"},
		{Name: "get_goal"},
		{Name: "probe_hasty", Plugin: "probe"},
		{Name: "probe_optional", Plugin: "probe", Optional: true},
		{Name: "probe_coding", Plugin: "probe", Profiles: []string{"coding"}},
	}
)

func policyAgents() gateway.Config {
	// With no tool search, every tool that an agent has is in the model's request.
	config := gateway.Config{"agents.ownership": "explicit", "tools.toolSearch": false}
	for agent, policy := range agentPolicies {
		config["agents.entries."+agent+".tools"] = json.RawMessage(policy)
	}
	return config
}

func checkToolPolicies(t *testing.T, g *gateway.Gateway) {
	for i, text := range gatewayPolicies {
		var all toolpolicy.Policy
		suite.Must(t, json.Unmarshal([]byte(text), &all))
		if i > 0 {
			reload(t, g, gateway.Config{"tools": json.RawMessage(text), "tools.toolSearch": false})
		}
		var turns sync.WaitGroup
		for _, agent := range slices.Sorted(maps.Keys(agentPolicies)) {
			var own toolpolicy.Policy
			suite.Must(t, json.Unmarshal([]byte(agentPolicies[agent]), &own))
			turns.Go(func() {
				request, err := g.Play(t.Context(), "agent:"+agent+":policy", fmt.Sprintf("policy %d of %s.", i, agent))
				if err != nil {
					t.Errorf("%s under %s: %v", agent, text, err)
					return
				}
				for _, tool := range watchedTools {
					_, offered := request.Tools[tool.Name]
					if verdict := toolpolicy.Judge(all, own, tool); offered != (verdict.Cause == toolpolicy.Offered) {
						t.Errorf(
							"with %s under %s the host offers %s: %t, and our verdict is %+v",
							agentPolicies[agent],
							text,
							tool.Name,
							offered,
							verdict,
						)
					}
				}
			})
		}
		turns.Wait()
	}
}
