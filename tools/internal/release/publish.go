package release

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/clawcrew/clawcrew/tools/internal/pack"
	"github.com/clawcrew/clawcrew/tools/internal/toolchain"
	"github.com/clawcrew/clawcrew/tools/internal/workspace"
)

// Publisher publishes packages with npm.
type Publisher struct {
	// Registry is the registry's URL. It has no default, so that nothing is published before the owner has named one.
	Registry string
	// Token may be empty. npm then uses the workflow's identity, which it calls trusted publishing, or the user's login.
	Token      string
	Provenance bool
	// Env is the environment of npm.
	Env []string
	// Out is told what has become of each package.
	Out io.Writer
}

// Release publishes the packages that [Build] has written into a folder for a tag. It is safe to run again.
func (p Publisher) Release(ctx context.Context, tag, from string, platforms []pack.Platform) error {
	plugin, err := pluginOf(tag)
	if err != nil {
		return err
	}
	if p.Registry == "" {
		const skipped = "Skipped publishing %s, because NPM_REGISTRY is not set. See \"Publishing\" in docs/contributing.md.\n"
		fmt.Fprintf(p.Out, skipped, tag)
		return nil
	}
	named, err := pack.ReadNPMPackage(plugin.Dir)
	if err != nil {
		return err
	}
	return p.Publish(ctx, named, filepath.Join(from, pack.NPMFolder), platforms)
}

// Publish publishes a plugin's packages from a folder, and skips those that the registry has. The platforms go first,
// so that nobody can install the plugin before its binary is there.
func (p Publisher) Publish(ctx context.Context, plugin pack.NPMPackage, dir string, platforms []pack.Platform) error {
	dir, err := filepath.Abs(dir) // npm would take dist/x.tgz for a repository on GitHub.
	if err != nil {
		return fmt.Errorf("find the packages: %w", err)
	}
	var binaries []pack.NPMPackage
	for _, platform := range platforms {
		binaries = append(binaries, plugin.For(platform))
	}
	if err := checkComplete(ctx, plugin, binaries, dir); err != nil {
		return fmt.Errorf("%w; nothing was published, so run `go run ./tools release` first", err)
	}
	for _, each := range append(binaries, plugin) {
		if err := p.publishOne(ctx, each, dir); err != nil {
			return fmt.Errorf("publish %s: %w", each, err)
		}
	}
	return nil
}

// checkComplete fails unless the plugin was packed for just these platforms, since npm never lets a version be replaced.
func checkComplete(ctx context.Context, plugin pack.NPMPackage, binaries []pack.NPMPackage, dir string) error {
	want := map[string]string{}
	for _, binary := range binaries {
		if _, err := os.Stat(filepath.Join(dir, binary.File())); err != nil {
			return fmt.Errorf("find %s: %w", binary, err)
		}
		want[binary.Name] = binary.Version
	}
	packed, err := workspace.Output(
		workspace.Command(ctx, dir, nil, "tar", "-xzOf", plugin.File(), "package/package.json"),
	)
	if err != nil {
		return err
	}
	var fields struct{ OptionalDependencies map[string]string }
	if err := json.Unmarshal([]byte(packed), &fields); err != nil {
		return fmt.Errorf("read the package.json of %s: %w", plugin, err)
	}
	if !maps.Equal(want, fields.OptionalDependencies) {
		return fmt.Errorf("%s was packed for other platforms than those of a release", plugin)
	}
	return nil
}

func (p Publisher) publishOne(ctx context.Context, each pack.NPMPackage, dir string) error {
	published, err := p.isPublished(ctx, each)
	if err != nil {
		return err
	}
	if published {
		fmt.Fprintf(p.Out, "Skipped %s, which is published already.\n", each)
		return nil
	}
	args := []string{"publish", filepath.Join(dir, each.File()), "--access=public"}
	if p.Provenance {
		args = append(args, "--provenance")
	}
	if _, err := p.npm(ctx, args...); err != nil {
		return err
	}
	fmt.Fprintf(p.Out, "Published %s.\n", each)
	return nil
}

func (p Publisher) isPublished(ctx context.Context, each pack.NPMPackage) (bool, error) {
	out, err := p.npm(ctx, "view", each.String(), "version", "--json", "--prefer-online")
	if err == nil {
		return strings.Contains(out, each.Version), nil
	}
	var answer struct{ Error struct{ Code string } }
	if json.Unmarshal([]byte(out), &answer) == nil && answer.Error.Code == "E404" {
		return false, nil
	}
	return false, err
}

// npm runs npm against the registry, and returns its standard output.
func (p Publisher) npm(ctx context.Context, args ...string) (string, error) {
	registry, err := url.Parse(strings.TrimSuffix(p.Registry, "/") + "/")
	if err != nil || registry.Host == "" {
		return "", fmt.Errorf("the registry %q is not a URL such as https://registry.npmjs.org", p.Registry)
	}
	node, err := toolchain.Node(ctx)
	if err != nil {
		return "", err
	}
	// A registry that an .npmrc names for our scope would win over --registry.
	args = append(args, "--registry="+registry.String(), "--@clawcrew:registry="+registry.String())
	npm := exec.CommandContext(ctx, filepath.Join(node, "npm"), args...)
	npm.Env = append(slices.Clone(p.Env), toolchain.PathWith(node), "npm_config_update_notifier=false")
	if p.Token != "" {
		// In a variable, since an error shows the arguments. npm sends it only to this registry.
		npm.Env = append(npm.Env, "npm_config_//"+registry.Host+registry.Path+":_authToken="+p.Token)
	}
	return workspace.Output(npm)
}
