// Package install builds plugins and installs them through the user's own `openclaw` command.
package install

import (
	"bufio"
	"compress/gzip"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/clawcrew/clawcrew/tools/bridge"
	"github.com/clawcrew/clawcrew/tools/bridge/doctor"
	"github.com/clawcrew/clawcrew/tools/internal/pack"
	"github.com/clawcrew/clawcrew/tools/internal/workspace"
)

// Installer is one run of the install command.
type Installer struct {
	// OpenClaw prepares the host's command.
	OpenClaw func(args ...string) *exec.Cmd
	// Yes goes ahead without asking on In.
	Yes bool
	In  io.Reader
	Out io.Writer
}

// Run installs or upgrades the plugins, and ends with what their doctors find.
func (i Installer) Run(ctx context.Context, plugins []workspace.Plugin) error {
	reports, err := i.installAndMend(ctx, plugins)
	if err != nil {
		return err
	}
	var faults []error
	for n, plugin := range plugins {
		fmt.Fprintf(i.Out, "\n$ openclaw %s doctor\n", plugin.Command)
		reports[n].PrintFindings(i.Out, plugin.Command)
		if !reports[n].OK {
			faults = append(faults, fmt.Errorf("%s is installed, and its doctor found a fault", plugin.Module))
		}
	}
	return errors.Join(faults...)
}

// Install is Run without the doctors' findings.
func (i Installer) Install(ctx context.Context, plugins []workspace.Plugin) error {
	_, err := i.installAndMend(ctx, plugins)
	return err
}

// installAndMend asks, installs the plugins, and has each one's doctor set what it needs.
func (i Installer) installAndMend(ctx context.Context, plugins []workspace.Plugin) ([]doctor.Report, error) {
	fmt.Fprintln(i.Out, "Reading your OpenClaw's config.")
	off, err := i.turnedOff(plugins)
	if err != nil {
		return nil, err
	}
	if !i.agreed(plugins, off) {
		return nil, errors.New("nothing was changed; answer y, or pass --yes")
	}
	if err := i.install(ctx, plugins); err != nil {
		return nil, err
	}
	// A plugin that is turned off has no command, so its doctor cannot do this.
	for _, plugin := range off {
		fmt.Fprintf(i.Out, "Turning %s on.\n", plugin.Module)
		if _, err := i.run("plugins", "enable", plugin.ID, "--accept-capabilities"); err != nil {
			return nil, err
		}
	}
	var reports []doctor.Report
	for _, plugin := range plugins {
		fmt.Fprintf(i.Out, "Running `openclaw %s doctor --fix`.\n", plugin.Command)
		report, err := doctor.Read(i.OpenClaw(plugin.Command, "doctor", "--fix", "--json"))
		if err != nil {
			return nil, fmt.Errorf("%s is installed, but its %w", plugin.Module, err)
		}
		report.PrintChanges(i.Out)
		reports = append(reports, report)
	}
	return reports, nil
}

func (i Installer) install(ctx context.Context, plugins []workspace.Plugin) error {
	dir, err := os.MkdirTemp("", "clawcrew-install-")
	if err != nil {
		return fmt.Errorf("make a folder to build in: %w", err)
	}
	defer os.RemoveAll(dir)
	fmt.Fprintln(i.Out, "Building.")
	archives, err := build(ctx, plugins, dir)
	if err != nil {
		return err
	}
	for n, archive := range archives {
		fmt.Fprintf(i.Out, "Installing %s.\n", plugins[n].Module)
		if _, err := i.run("plugins", "install", archive, "--force", "--accept-capabilities"); err != nil {
			return err
		}
	}
	return nil
}

// build packs the plugins for this machine. The archives go no further, so they are not compressed.
func build(ctx context.Context, plugins []workspace.Plugin, dir string) (archives []string, err error) {
	for _, plugin := range plugins {
		folder := filepath.Join(dir, plugin.Module)
		if err := pack.Folder(ctx, plugin, pack.Native, folder); err != nil {
			return nil, err
		}
		if err := pack.Archive(folder, folder+".tgz", gzip.NoCompression); err != nil {
			return nil, err
		}
		archives = append(archives, folder+".tgz")
	}
	return archives, nil
}

const whatDoctorSets = `  run each plugin's doctor --fix, which sets what the plugin lacks and prints each change, such as:
    hooks.allowConversationAccess, the grant that lets a plugin see conversations and add to prompts
    session:main in Headcrab's scope, if your host sends everyone's direct messages to the main session
    the plugin's own tools in a list of allowed tools
A grant that your config refuses stays refused, and the rest of your config stays as it is.`

// agreed says what will be done, and reports whether the user wants it.
func (i Installer) agreed(plugins, off []workspace.Plugin) bool {
	fmt.Fprintln(i.Out, "This will:")
	for _, plugin := range plugins {
		const line = "  install %s, in place of any plugin with the id %s, and accept its tools and hooks\n"
		fmt.Fprintf(i.Out, line, plugin.Module, plugin.ID)
	}
	for _, plugin := range off {
		fmt.Fprintf(i.Out, "  set plugins.entries.%s.enabled to true, since it is turned off now\n", plugin.ID)
	}
	fmt.Fprintln(i.Out, whatDoctorSets)
	if i.Yes {
		return true
	}
	fmt.Fprint(i.Out, "Go ahead? [y/N] ")
	answer, _ := bufio.NewReader(i.In).ReadString('\n') // No answer is a no.
	answer = strings.ToLower(strings.TrimSpace(answer))
	return answer == "y" || answer == "yes"
}

// turnedOff returns those of the plugins that the host's config has turned off.
func (i Installer) turnedOff(plugins []workspace.Plugin) (off []workspace.Plugin, err error) {
	out, err := i.run("config", "get", "plugins.entries", "--json")
	switch {
	case errors.Is(err, exec.ErrNotFound):
		return nil, errors.New("no `openclaw` command is on PATH; install OpenClaw first")
	case err != nil && strings.Contains(out, "unset"): // The host has no exit status of its own for this.
		return nil, nil
	case err != nil:
		return nil, err
	}
	var entries map[string]struct{ Enabled bridge.Switch }
	if err := json.Unmarshal([]byte(out), &entries); err != nil {
		return nil, fmt.Errorf("read plugins.entries of your OpenClaw's config: %w", err)
	}
	for _, plugin := range plugins {
		if entries[plugin.ID].Enabled.Off {
			off = append(off, plugin)
		}
	}
	return off, nil
}

// run runs the host's command, and returns its standard output.
func (i Installer) run(args ...string) (string, error) { return workspace.Output(i.OpenClaw(args...)) }
