// Package release turns a tag into the packages of one plugin, and publishes them.
package release

import (
	"context"
	"fmt"
	"regexp"

	"github.com/clawcrew/clawcrew/tools/internal/pack"
	"github.com/clawcrew/clawcrew/tools/internal/workspace"
)

var tagPattern = regexp.MustCompile(`^([a-z]+)/v(\d+\.\d+\.\d+)$`)

// Build checks the module that a tag names, then packs it for each platform
// into out. It returns the archives' paths.
func Build(
	ctx context.Context,
	tag, out string,
	platforms []pack.Platform,
	check func(module string) error,
) ([]string, error) {
	plugin, err := pluginOf(tag)
	if err != nil {
		return nil, err
	}
	if err := check(plugin.Module); err != nil {
		return nil, err
	}
	return pack.Dist(ctx, []workspace.Plugin{plugin}, platforms, out)
}

// pluginOf returns the plugin that a tag names, if that plugin has the tag's version.
func pluginOf(tag string) (workspace.Plugin, error) {
	parts := tagPattern.FindStringSubmatch(tag)
	if parts == nil {
		return workspace.Plugin{}, fmt.Errorf("the tag %q is not <module>/vX.Y.Z", tag)
	}
	module, version := parts[1], parts[2]
	plugins, err := workspace.Plugins(module)
	if err != nil {
		return workspace.Plugin{}, err
	}
	manifest, err := workspace.ReadManifest(plugins[0].Dir)
	if err != nil {
		return workspace.Plugin{}, err
	}
	if manifest.Version != version {
		const advice = "set Version in its declaration, run `go run ./tools gen`, and tag that commit"
		return workspace.Plugin{}, fmt.Errorf(
			"the tag says %s and the manifest of %s says %s; %s",
			version,
			module,
			manifest.Version,
			advice,
		)
	}
	return plugins[0], nil
}
