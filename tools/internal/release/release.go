// Package release turns a tag into the packages of one plugin.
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
	parts := tagPattern.FindStringSubmatch(tag)
	if parts == nil {
		return nil, fmt.Errorf("the tag %q is not <module>/vX.Y.Z", tag)
	}
	module, version := parts[1], parts[2]
	plugins, err := workspace.Plugins(module)
	if err != nil {
		return nil, err
	}
	manifest, err := workspace.ReadManifest(plugins[0].Dir)
	if err != nil {
		return nil, err
	}
	if manifest.Version != version {
		const advice = "set Version in its declaration, run `go run ./tools gen`, and tag that commit"
		return nil, fmt.Errorf(
			"the tag says %s and the manifest of %s says %s; %s",
			version,
			module,
			manifest.Version,
			advice,
		)
	}
	if err := check(module); err != nil {
		return nil, err
	}
	return pack.Dist(ctx, plugins, platforms, out)
}
