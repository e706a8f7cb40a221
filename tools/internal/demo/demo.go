// Package demo has a team build a feature through all three plugins, on a real,
// throwaway gateway. Only the model and Telegram's API are played.
package demo

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/clawcrew/clawcrew/tools/internal/gateway"
	"github.com/clawcrew/clawcrew/tools/internal/install"
	"github.com/clawcrew/clawcrew/tools/internal/toolchain"
	"github.com/clawcrew/clawcrew/tools/internal/workspace"
)

// User is the Telegram account that writes to the bot.
const User = "4242"

// Options add to the demo.
type Options struct {
	Forge bool `help:"Go on to take an issue to a merged pull request, on a throwaway Gitea."`
	Board bool `help:"Leave the board open on the result, until Ctrl-C."`
}

// Run sets a gateway up, plays the story on it, and removes it.
func Run(ctx context.Context, out io.Writer, options Options) (err error) {
	plugins, err := workspace.Plugins()
	if err != nil {
		return err
	}
	g, err := gateway.New(ctx)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, g.Close()) }()
	const opening = "A throwaway OpenClaw %s, with one agent and a Telegram chat, is in %s\n"
	fmt.Fprintf(out, opening, toolchain.HostVersion(), g.Dir)
	if err := Prepare(ctx, g); err != nil {
		return err
	}
	var forge *Forge
	if options.Forge {
		forge, err = OpenForge(ctx, g)
		if err != nil {
			return err
		}
		defer forge.Close()
	}
	fmt.Fprintln(out, "\n$ go run ./tools install --yes")
	if err := Installer(ctx, g, out).Install(ctx, plugins); err != nil {
		return err
	}
	if err := SetUp(ctx, out, g); err != nil {
		return err
	}
	fmt.Fprintln(out, "\nStarting the gateway.")
	if err := g.Start(ctx); err != nil {
		return err
	}
	if err := Play(ctx, out, g); err != nil {
		return err
	}
	if forge != nil {
		if err := forge.Play(ctx, out, g); err != nil {
			return err
		}
	}
	fmt.Fprintln(out, "\nEvery step happened.")
	if options.Board {
		err = ServeBoard(ctx, out, g)
	}
	fmt.Fprintln(out, "Removing the gateway.")
	return err
}

// Prepare gives a new gateway what a newcomer has: one agent, a chat, and a repository.
func Prepare(ctx context.Context, g *gateway.Gateway) error {
	if err := g.UseTelegram(User); err != nil {
		return err
	}
	if err := g.Configure(gateway.Config{"tools.profile": "full", "agents.defaults.skipBootstrap": nil}); err != nil {
		return err
	}
	return MakeRepository(ctx, g, Repository(g))
}

// Repository returns the folder of the project that the team works on.
func Repository(g *gateway.Gateway) string { return filepath.Join(g.Dir, project) }

// Installer installs into the gateway without asking.
func Installer(ctx context.Context, g *gateway.Gateway, out io.Writer) install.Installer {
	return install.Installer{
		OpenClaw: func(args ...string) *exec.Cmd { return g.Command(ctx, args...) },
		Yes:      true,
		Out:      out,
	}
}

// SetUp makes the team.
func SetUp(ctx context.Context, out io.Writer, g *gateway.Gateway) error {
	const format = "fleetmind setup --repo %s --approver telegram:%s --branch %s --auto-merge --approve-plans --yes"
	return show(ctx, out, g, fmt.Sprintf(format, project, User, branch))
}

// ServeBoard serves the board until ctx ends.
func ServeBoard(ctx context.Context, out io.Writer, g *gateway.Gateway) error {
	err := show(ctx, out, g, "fleetmind board --port 0")
	if ctx.Err() != nil {
		return nil // Ctrl-C is the way to end it.
	}
	return err
}

// show runs the host's command as if it were typed. No word of the line may have a space in it.
func show(ctx context.Context, out io.Writer, g *gateway.Gateway, line string) error {
	fmt.Fprintln(out, "\n$ openclaw", line)
	words := strings.Fields(line)
	cmd := g.Command(ctx, words...)
	cmd.Stdout = out
	cmd.Stderr = out
	// Asked to end, the host ends the plugin's command too.
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	cmd.WaitDelay = 10 * time.Second
	if err := cmd.Run(); err != nil {
		return fmt.Errorf("openclaw %s %s: %w", words[0], words[1], err)
	}
	return nil
}
