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

// Run installs or upgrades the plugins, and ends with their doctors.
func (i Installer) Run(ctx context.Context, plugins []workspace.Plugin) error {
	if err := i.Install(ctx, plugins); err != nil {
		return err
	}
	return i.doctor(plugins)
}

// Install installs or upgrades the plugins, and sets what they need.
func (i Installer) Install(ctx context.Context, plugins []workspace.Plugin) error {
	fmt.Fprintln(i.Out, "Reading your OpenClaw's config.")
	settings, err := plan(plugins, i.get)
	if err != nil {
		return err
	}
	if !i.agreed(plugins, settings) {
		return errors.New("nothing was changed; answer y, or pass --yes")
	}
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
	return i.set(settings, plugins[0])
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

// agreed says what will be done, and reports whether the user wants it.
func (i Installer) agreed(plugins []workspace.Plugin, settings []setting) bool {
	fmt.Fprintln(i.Out, "This will:")
	for _, plugin := range plugins {
		const line = "  install %s, in place of any plugin with the id %s, and accept its tools and hooks\n"
		fmt.Fprintf(i.Out, line, plugin.Module, plugin.ID)
	}
	for _, setting := range settings {
		value, _ := json.Marshal(setting.Value) // It came from JSON, or is a constant.
		fmt.Fprintf(i.Out, "  set %s to %s\n    %s\n", setting.Path, value, setting.why)
	}
	fmt.Fprintln(i.Out, "The rest of your config stays as it is.")
	if i.Yes {
		return true
	}
	fmt.Fprint(i.Out, "Go ahead? [y/N] ")
	answer, _ := bufio.NewReader(i.In).ReadString('\n') // No answer is a no.
	answer = strings.ToLower(strings.TrimSpace(answer))
	return answer == "y" || answer == "yes"
}

// get reads a value of the host's config, and leaves into alone if it is unset.
func (i Installer) get(path string, into any) error {
	out, err := i.run("config", "get", path, "--json")
	switch {
	case errors.Is(err, exec.ErrNotFound):
		return errors.New("no `openclaw` command is on PATH; install OpenClaw first")
	case err != nil && strings.Contains(out, "unset"): // The host has no exit status of its own for this.
		return nil
	case err != nil:
		return err
	}
	if err := json.Unmarshal([]byte(out), into); err != nil {
		return fmt.Errorf("read %s of your OpenClaw's config: %w", path, err)
	}
	return nil
}

func (i Installer) set(settings []setting, installed workspace.Plugin) error {
	if len(settings) == 0 {
		return nil
	}
	fmt.Fprintln(i.Out, "Writing the config.")
	batch, err := json.Marshal(settings)
	if err != nil {
		return err
	}
	args := []string{"config", "set", "--batch-json", string(batch)}
	_, err = i.run(args...)
	if !isLockedConfig(err) {
		return err
	}
	// Any command that loads plugins lifts the lock.
	if _, err := i.run(installed.Command, "--version"); err != nil {
		return err
	}
	_, err = i.run(args...)
	return err
}

// isLockedConfig reports whether the host has refused to change config that was written before
// its plugin was installed. The host tells that only in words.
func isLockedConfig(err error) bool {
	return err != nil && strings.Contains(err.Error(), "retained config")
}

// run runs the host's command, and returns its standard output.
func (i Installer) run(args ...string) (string, error) { return workspace.Output(i.OpenClaw(args...)) }

// doctor runs each plugin's doctor, whatever the others find.
func (i Installer) doctor(plugins []workspace.Plugin) error {
	var faults []error
	for _, plugin := range plugins {
		fmt.Fprintf(i.Out, "\n$ openclaw %s doctor\n", plugin.Command)
		cmd := i.OpenClaw(plugin.Command, "doctor")
		cmd.Stdout = i.Out
		cmd.Stderr = i.Out
		if err := cmd.Run(); err != nil {
			faults = append(faults, fmt.Errorf("%s is installed, and its doctor found a fault", plugin.Module))
		}
	}
	return errors.Join(faults...)
}
