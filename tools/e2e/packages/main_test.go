// Package packages installs the plugins by name, on a real gateway and with npx, from a registry on loopback.
// Neither has Go on its PATH.
package packages

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/clawcrew/clawcrew/tools/e2e/suite"
	"github.com/clawcrew/clawcrew/tools/internal/pack"
	"github.com/clawcrew/clawcrew/tools/internal/registry"
	"github.com/clawcrew/clawcrew/tools/internal/release"
	"github.com/clawcrew/clawcrew/tools/internal/toolchain"
	"github.com/clawcrew/clawcrew/tools/internal/workspace"
)

var (
	native = []pack.Platform{pack.Native}
	// npm has nothing until a test publishes it.
	npm = registry.New()
)

// shared is prepared by the journey.
var shared suite.Shared

func TestMain(m *testing.M) { shared.Main(m) }

// withoutGo returns an environment's PATH, where each folder that has Go is replaced by one with links to the rest.
func withoutGo(env []string, scratch string) (string, error) {
	setting := env[slices.IndexFunc(env, func(each string) bool { return strings.HasPrefix(each, "PATH=") })]
	folders := filepath.SplitList(strings.TrimPrefix(setting, "PATH="))
	for n, folder := range folders {
		if _, err := exec.LookPath(filepath.Join(folder, "go")); err != nil {
			continue
		}
		folders[n] = filepath.Join(scratch, "path"+strconv.Itoa(n))
		link := exec.Command("sh", "-ec", `mkdir "$0"; ln -s "$1"/* "$0"; rm "$0/go"`, folders[n], folder)
		if _, err := workspace.Output(link); err != nil {
			return "", err
		}
	}
	return strings.Join(folders, string(os.PathListSeparator)), nil
}

// publish publishes a plugin's packages from a folder, as a release does.
func publish(t *testing.T, plugin pack.NPMPackage, dir string) {
	t.Helper()
	publisher := release.Publisher{
		Registry: npm.URL,
		Token:    registry.Token,
		Env:      []string{"HOME=" + t.TempDir(), "AWS_EC2_METADATA_DISABLED=true"},
		Out:      io.Discard,
	}
	suite.Must(t, publisher.Publish(t.Context(), plugin, dir, native))
}

// publishCheckout packs the three plugins as they are, and publishes them.
func publishCheckout(t *testing.T) {
	t.Helper()
	plugins, err := workspace.Plugins()
	suite.Must(t, err)
	dist := t.TempDir()
	_, err = pack.Dist(t.Context(), plugins, native, dist)
	suite.Must(t, err)
	for _, plugin := range plugins {
		named, err := pack.ReadNPMPackage(plugin.Dir)
		suite.Must(t, err)
		publish(t, named, filepath.Join(dist, pack.NPMFolder))
	}
}

// fleetMindAs builds FleetMind's folder from this checkout, under another version.
func fleetMindAs(t *testing.T, version string) string {
	t.Helper()
	plugins, err := workspace.Plugins("fleetmind")
	suite.Must(t, err)
	plugin := plugins[0]
	manifest, err := workspace.ReadManifest(plugin.Dir)
	suite.Must(t, err)
	renumber := func(from, to string) {
		text, err := os.ReadFile(from)
		suite.Must(t, err)
		text = bytes.ReplaceAll(text, []byte(strconv.Quote(manifest.Version)), []byte(strconv.Quote(version)))
		suite.Must(t, os.WriteFile(to, text, 0o644))
	}

	// An overlay has Go read our copy of the declaration in place of the checkout's.
	scratch := t.TempDir()
	declaration := filepath.Join(plugin.Dir, "internal", "front", "plugin", "plugin.go")
	copied, overlay := filepath.Join(scratch, "plugin.go"), filepath.Join(scratch, "overlay.json")
	renumber(declaration, copied)
	replacement, err := json.Marshal(map[string]any{"Replace": map[string]string{declaration: copied}})
	suite.Must(t, err)
	suite.Must(t, os.WriteFile(overlay, replacement, 0o644))
	t.Setenv("GOFLAGS", os.Getenv("GOFLAGS")+" -overlay="+overlay)

	folder := filepath.Join(scratch, "package")
	suite.Must(t, pack.Folder(t.Context(), plugin, pack.Native, folder))
	for _, name := range []string{"package.json", "openclaw.plugin.json", "declaration.json"} {
		renumber(filepath.Join(folder, name), filepath.Join(folder, name))
	}
	return folder
}

// archiveFleetMindAs returns an archive with the binary inside.
func archiveFleetMindAs(t *testing.T, version string) string {
	t.Helper()
	folder := fleetMindAs(t, version)
	suite.Must(t, pack.Archive(folder, folder+".tgz", gzip.NoCompression))
	return folder + ".tgz"
}

func publishFleetMindAs(t *testing.T, version string) {
	t.Helper()
	folder, out := fleetMindAs(t, version), t.TempDir()
	_, err := pack.PlatformPackage(folder, pack.Native, out)
	suite.Must(t, err)
	plugin, err := pack.PluginPackage(folder, native, out)
	suite.Must(t, err)
	publish(t, plugin, out)
}

// newRepository returns the folder of a git repository with one commit.
func newRepository(t *testing.T) string {
	t.Helper()
	const script = `git init -qb main; echo one > a.txt; git add .
		git -c user.name=Owner -c user.email=owner@localhost commit -qm Start`
	dir := t.TempDir()
	_, err := workspace.Output(workspace.Command(t.Context(), dir, nil, "sh", "-ec", script))
	suite.Must(t, err)
	return dir
}

// newTerminal returns the environment of a person who has Node, and neither Go nor OpenClaw.
func newTerminal(t *testing.T) []string {
	t.Helper()
	node, err := toolchain.Node(t.Context())
	suite.Must(t, err)
	path, err := withoutGo([]string{toolchain.PathWith(node)}, t.TempDir())
	suite.Must(t, err)
	return []string{
		"PATH=" + path,
		"HOME=" + t.TempDir(),
		"npm_config_registry=" + npm.URL,
		"npm_config_update_notifier=false",
		"AWS_EC2_METADATA_DISABLED=true",
	}
}
