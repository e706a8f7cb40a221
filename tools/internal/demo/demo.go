// Package demo runs one delegation through all three plugins on a real,
// throwaway gateway. Only the model and Telegram's API are played.
package demo

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"

	"github.com/clawcrew/clawcrew/tools/internal/gateway"
	"github.com/clawcrew/clawcrew/tools/internal/pack"
	"github.com/clawcrew/clawcrew/tools/internal/toolchain"
	"github.com/clawcrew/clawcrew/tools/internal/workspace"
)

// user is the Telegram account that writes to the bot.
const user = "4242"

// Run sets a gateway up, plays the story on it, and removes it.
func Run(ctx context.Context, out io.Writer) (err error) {
	g, err := gateway.New(ctx)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, g.Close()) }()
	if err := Prepare(ctx, out, g); err != nil {
		return err
	}
	fmt.Fprintf(out, "Starting OpenClaw %s in %s\n", toolchain.HostVersion(), g.Dir)
	if err := g.Start(ctx); err != nil {
		return err
	}
	if err := Play(ctx, out, g); err != nil {
		return err
	}
	fmt.Fprintln(out, "\nEvery step happened. Removing the gateway.")
	return nil
}

// Prepare packs the plugins, installs them as a user would, and configures a team of three agents.
func Prepare(ctx context.Context, out io.Writer, g *gateway.Gateway) error {
	plugins, err := workspace.Plugins()
	if err != nil {
		return err
	}
	fmt.Fprintln(out, "Building the three packages")
	archives, err := pack.Dist(ctx, plugins, []pack.Platform{pack.Native}, packages(g))
	if err != nil {
		return err
	}
	for _, archive := range archives {
		fmt.Fprintln(out, "Installing", filepath.Base(archive))
		if err := g.Install(ctx, archive); err != nil {
			return err
		}
	}
	type block = gateway.Config
	return errors.Join(g.UseTelegram(user), g.Configure(block{
		"agents.ownership": "explicit",
		"agents.entries":   block{"main": block{"workspace": g.Workspace}, "builder": block{}, "approver": block{}},
		"bindings":         []block{{"agentId": "main", "match": block{"channel": "telegram"}}},
		"tools.profile":    "full",

		"plugins.entries.delegate-mode-enforcer.hooks.allowConversationAccess": true,
		"plugins.entries.delegate-mode-enforcer.config.scope":                  []string{"dm:*", "session:main"},
		"plugins.entries.spawn-agent.hooks.allowConversationAccess":            true,
		"plugins.entries.fleetmind-delegation.config": block{
			"pmAgentIds":       []string{"main"},
			"workerAgentIds":   block{"builder": "builder"},
			"reviewerAgentIds": []string{"approver"},
			"delegationEvents": block{"agentId": "builder"},
			"terminalEvents":   block{},
		},
	}))
}

func packages(g *gateway.Gateway) string { return filepath.Join(g.Dir, "dist") }
