// Package pack builds a plugin into the packages that OpenClaw installs.
package pack

import (
	"context"
	"errors"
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
	Native = Platform{runtime.GOOS, runtime.GOARCH}
	// Released are the platforms that a release has packages for.
	Released = []Platform{
		{"linux", "amd64"},
		{"linux", "arm64"},
		{"darwin", "amd64"},
		{"darwin", "arm64"},
		{"windows", "amd64"},
	}
)

// ParsePlatforms reads names such as "linux/arm64" or "linux-arm64", and "all".
func ParsePlatforms(names []string) ([]Platform, error) {
	var platforms []Platform
	for _, name := range names {
		if name == "all" {
			return Released, nil
		}
		i := slices.IndexFunc(
			Released,
			func(p Platform) bool { return p.String() == strings.Replace(name, "-", "/", 1) },
		)
		if i < 0 {
			return nil, fmt.Errorf("unknown platform %q; choose from %v, or all", name, Released)
		}
		platforms = append(platforms, Released[i])
	}
	return platforms, nil
}

// Folder builds a plugin's package in dir, which must not exist.
func Folder(ctx context.Context, plugin workspace.Plugin, platform Platform, dir string) error {
	if err := Loader(dir); err != nil {
		return err
	}
	files, err := filepath.Glob(filepath.Join(plugin.Dir, "*.js"))
	if err != nil {
		return err
	}
	for _, name := range []string{"package.json", "openclaw.plugin.json", "declaration.json", "README.md", "../LICENSE"} {
		files = append(files, filepath.Join(plugin.Dir, name))
	}
	for _, file := range files {
		err = errors.Join(err, copyFile(file, dir))
	}
	err = errors.Join(err, copyFile(plugin.Manual, filepath.Join(dir, "docs")))
	for _, picture := range plugin.Pictures {
		err = errors.Join(
			err,
			copyFile(filepath.Join(filepath.Dir(plugin.Manual), picture), filepath.Join(dir, "docs")),
		)
	}
	for _, name := range []string{"js", "subagents"} {
		if source := filepath.Join(plugin.Dir, name); exists(source) {
			err = errors.Join(err, os.CopyFS(filepath.Join(dir, name), os.DirFS(source)))
		}
	}
	if err != nil {
		return err
	}
	return Binary(ctx, filepath.Join(plugin.Dir, "cmd", plugin.Binary), platform, dir)
}

// Loader writes the shared JavaScript into a package's folder.
func Loader(dir string) error {
	scripts, err := fs.Sub(bridge.Loader, "js")
	if err != nil {
		return err
	}
	return os.CopyFS(dir, scripts)
}

// Binary builds the main package in source into the bin folder of a package:
// static, and the same bytes wherever and whenever one Go release builds it.
func Binary(ctx context.Context, source string, platform Platform, dir string) error {
	bin, err := filepath.Abs(filepath.Join(dir, "bin"))
	if err != nil {
		return err
	}
	env := append(workspace.BuildEnv(), "GOOS="+platform.OS, "GOARCH="+platform.Arch, "GOAMD64=v1", "GOARM64=v8.0")
	_, err = workspace.Output(workspace.Command(ctx, source, env,
		"go", "build", "-ldflags=-s -w -buildid=", "-o", bin+string(filepath.Separator), "."))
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
