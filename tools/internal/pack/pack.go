// Package pack builds a plugin into the packages that OpenClaw installs.
package pack

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/clawcrew/clawcrew/tools/bridge"
	"github.com/clawcrew/clawcrew/tools/internal/workspace"
)

// Platform is an operating system and a processor, in Go's words.
type Platform struct{ OS, Arch string }

func (p Platform) String() string { return p.OS + "/" + p.Arch }

var (
	// Native is this machine's platform.
	Native = Platform{OS: runtime.GOOS, Arch: runtime.GOARCH}
	// Released are the platforms that a release has packages for.
	Released = []Platform{
		{OS: "linux", Arch: "amd64"},
		{OS: "linux", Arch: "arm64"},
		{OS: "darwin", Arch: "amd64"},
		{OS: "darwin", Arch: "arm64"},
		{OS: "windows", Arch: "amd64"},
	}
)

// ParsePlatforms reads names such as "linux/arm64" or "linux-arm64", and "all".
func ParsePlatforms(names []string) ([]Platform, error) {
	var platforms []Platform
	for _, name := range names {
		if name == "all" {
			return Released, nil
		}
		system, arch, _ := strings.Cut(strings.Replace(name, "-", "/", 1), "/")
		platform := Platform{OS: system, Arch: arch}
		if !slices.Contains(Released, platform) {
			return nil, fmt.Errorf("unknown platform %q; choose from %v, or all", name, Released)
		}
		if !slices.Contains(platforms, platform) {
			platforms = append(platforms, platform)
		}
	}
	return platforms, nil
}

// Folder builds a plugin's package in dir, which must not exist.
func Folder(ctx context.Context, plugin workspace.Plugin, platform Platform, dir string) error {
	if err := Loader(dir); err != nil {
		return err
	}
	if err := copySources(plugin, dir); err != nil {
		return fmt.Errorf("copy the files of %s: %w", plugin.Module, err)
	}
	// Each package has the whole manual, since its pages link to each other.
	if err := os.CopyFS(filepath.Join(dir, "docs"), os.DirFS(filepath.Dir(plugin.Manual))); err != nil {
		return fmt.Errorf("copy the manual of %s: %w", plugin.Module, err)
	}
	return Binary(ctx, filepath.Join(plugin.Dir, "cmd", plugin.Binary), platform, dir)
}

// copySources copies the files that go into a package as they are.
func copySources(plugin workspace.Plugin, dir string) error {
	files, err := filepath.Glob(filepath.Join(plugin.Dir, "*.js"))
	if err != nil {
		return err
	}
	for _, name := range []string{"package.json", "openclaw.plugin.json", "declaration.json", "README.md", "../LICENSE"} {
		files = append(files, filepath.Join(plugin.Dir, name))
	}
	for _, file := range files {
		if err := copyFile(file, dir); err != nil {
			return err
		}
	}

	// Only some plugins have a folder of JavaScript, or of presets.
	for _, name := range []string{"js", "subagents"} {
		source := filepath.Join(plugin.Dir, name)
		if !exists(source) {
			continue
		}
		if err := os.CopyFS(filepath.Join(dir, name), os.DirFS(source)); err != nil {
			return err
		}
	}
	return nil
}

// Loader writes the shared JavaScript into a package's folder.
func Loader(dir string) error {
	scripts, err := fs.Sub(bridge.Loader, "js")
	if err != nil {
		return err
	}
	if err := os.CopyFS(dir, scripts); err != nil {
		return fmt.Errorf("write the loader: %w", err)
	}
	return nil
}

// Binary builds the main package in source into the bin folder of a package:
// static, and the same bytes wherever and whenever one Go release builds it.
func Binary(ctx context.Context, source string, platform Platform, dir string) error {
	bin, err := filepath.Abs(filepath.Join(dir, "bin"))
	if err != nil {
		return err
	}
	env := append(workspace.BuildEnv(), "GOOS="+platform.OS, "GOARCH="+platform.Arch, "GOAMD64=v1", "GOARM64=v8.0")
	args := []string{"build", "-ldflags=-s -w -buildid=", "-o", bin + string(filepath.Separator), "."}
	_, err = workspace.Output(workspace.Command(ctx, source, env, "go", args...))
	return err
}

func copyFile(file, dir string) error {
	content, err := os.ReadFile(file)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(dir, filepath.Base(file)), content, 0o644)
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
