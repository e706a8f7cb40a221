package setup

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/clawcrew/clawcrew/core/propose"
	"github.com/clawcrew/clawcrew/core/text"
	"github.com/clawcrew/clawcrew/tools/bridge"
)

// Gateway is what set-up and doctor know of the host. index.js adds the parts that have a JSON name.
type Gateway struct {
	*bridge.HostConfig `json:"-"`
	// TerminalPath is the PATH that the person has run the host's command with.
	TerminalPath string `json:"-"`
	// Command starts the host's own command line.
	Command bridge.HostCommand `json:"-"`
	// Channels are the accounts of each channel that is turned on.
	Channels map[string][]string `json:"channels"`
	Routes   []Binding           `json:"bindings"`
	// SystemAgent is agents.defaults.systemAgent.agentId, or the agent that is marked as the default.
	SystemAgent string `json:"systemAgent"`
	// SkipBootstrap keeps the host from writing AGENTS.md, SOUL.md and the like into any folder that an agent runs in.
	SkipBootstrap bridge.Switch `json:"skipBootstrap"`
	// DelegationModes are the agents' subagents.delegationMode, and DefaultDelegationMode is the gateway's.
	DelegationModes       map[string]string `json:"delegationModes"`
	DefaultDelegationMode string            `json:"defaultDelegationMode"`
	// Runs says how each agent runs. The empty id is one that has no settings of its own.
	Runs map[string]Agent `json:"runs"`
	// Unpriced lists the models that a task may be given, and for which the host knows no price.
	Unpriced []string `json:"unpriced"`
	// People are the places where the host names a person. It lists them only until the team has an approver.
	People []propose.Mention `json:"people"`
	// Problem says why none of this could be found out.
	Problem string `json:"problem"`
	// OwnModels are the models of the agents that name one.
	OwnModels map[string]any `json:"models"`
	// Settings is the part of the host's config that setup may change. A value that it never changes is null.
	Settings object `json:"settings"`
}

// Binding is one of the host's bindings, which send a chat's messages to an agent.
type Binding struct {
	Type    string         `json:"type,omitempty"`
	AgentID string         `json:"agentId"`
	Match   map[string]any `json:"match"`
}

// ReadGateway returns nil when the binary runs alone.
func ReadGateway(setup *bridge.Setup) (*Gateway, error) {
	if setup.HostConfig == nil {
		return nil, nil
	}
	g := &Gateway{HostConfig: setup.HostConfig, TerminalPath: TerminalPath(setup), Command: setup.HostCommand}
	if len(setup.Extra) == 0 {
		return g, nil
	}
	if err := json.Unmarshal(setup.Extra, g); err != nil {
		return g, fmt.Errorf("read what the host says of its config: %w", err)
	}
	if g.Problem != "" {
		return g, errors.New("the host's config could not be read: " + g.Problem)
	}
	return g, nil
}

// Has reports whether an agent is configured.
func (g *Gateway) Has(agent string) bool { return slices.Contains(g.AgentIDs(), agent) }

// FirstOf returns the first of some agents that is configured, or "".
func (g *Gateway) FirstOf(agents ...string) string {
	if i := slices.IndexFunc(agents, g.Has); i >= 0 {
		return agents[i]
	}
	return ""
}

// DefaultAgent returns the agent that gets the messages which no binding matches, or "".
func (g *Gateway) DefaultAgent() string {
	agents := g.AgentIDs()
	switch {
	case len(agents) == 1:
		return agents[0]
	case g.Has(g.SystemAgent):
		return g.SystemAgent
	}
	return ""
}

// UrgesSubagents reports whether the host's own prompt tells an agent, in its main session, to give coding to subagents.
func (g *Gateway) UrgesSubagents(agent string) bool { return g.DelegationMode(agent) != "suggest" }

// DelegationMode returns the subagents.delegationMode that the config gives an agent, or "".
func (g *Gateway) DelegationMode(agent string) string {
	return cmp.Or(g.DelegationModes[agent], g.DefaultDelegationMode)
}

// ModelGrant returns what the config has at ModelGrantPath.
func (g *Gateway) ModelGrant() bridge.SubagentGrant { return g.Plugins.Entries[pluginID].Subagent }

// agentFor returns the agent that is bound to all of an account's chats, or "".
func (g *Gateway) agentFor(channel, account string) string {
	// A binding that names the account wins over one for every account.
	for _, wanted := range []string{account, "*"} {
		for _, b := range g.Routes {
			if b.coversAccount(channel, wanted) {
				return b.AgentID
			}
		}
	}
	return ""
}

// coversAccount reports whether a binding is for all the chats of an account, and not only for some.
func (b Binding) coversAccount(channel, account string) bool {
	if b.Type == "acp" || b.Match["channel"] != channel {
		return false
	}
	for _, narrowing := range []string{"peer", "guildId", "teamId", "roles"} {
		if b.Match[narrowing] != nil {
			return false
		}
	}
	named, _ := b.Match["accountId"].(string)
	return strings.EqualFold(cmp.Or(named, "default"), account)
}

// Unbound returns the channels that have an account with no agent bound to it.
func (g *Gateway) Unbound() []string {
	var unbound []string
	for _, channel := range slices.Sorted(maps.Keys(g.Channels)) {
		hasNoAgent := func(account string) bool { return g.agentFor(channel, account) == "" }
		if slices.ContainsFunc(g.Channels[channel], hasNoAgent) {
			unbound = append(unbound, channel)
		}
	}
	return unbound
}

// variable is what the host replaces in the strings of its config, unless another $ goes before it.
var variable = regexp.MustCompile(`\$\{[A-Z_][A-Z0-9_]*\}`)

// write makes the changes in one command of the host's, which validates the result and writes all of it or nothing.
func (g *Gateway) write(ctx context.Context, changes []change, out io.Writer) error {
	batch, err := json.Marshal(changes)
	if err != nil {
		return err
	}
	return g.run(ctx, out, "", "config", "set", "--batch-json", escaped(batch))
}

// patch changes the config by a patch in the host's form, where null deletes.
func (g *Gateway) patch(ctx context.Context, patch object, out io.Writer) error {
	return g.run(ctx, out, escaped(text.JSON(patch, "")), "config", "patch", "--stdin")
}

// escaped keeps the host from replacing the variables in a config's strings, such as those in a check.
func escaped(config []byte) string { return variable.ReplaceAllString(string(config), "$$$0") }

// run runs a command of the host's.
func (g *Gateway) run(ctx context.Context, out io.Writer, input string, args ...string) error {
	said, err := g.Command.Change(ctx, input, args...)
	if err != nil {
		return err
	}
	_, err = io.WriteString(out, said)
	return err
}
