package release

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"

	"github.com/clawcrew/clawcrew/tools/internal/pack"
	"github.com/clawcrew/clawcrew/tools/internal/registry"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

var platforms = []pack.Platform{{OS: "darwin", Arch: "arm64"}, {OS: "windows", Arch: "amd64"}}

// rig has Headcrab's packages, with a few words for a binary, and a registry for them.
type rig struct {
	Publisher
	registry          *registry.Registry
	said              *strings.Builder
	plugin            pack.NPMPackage
	tag, source, dist string
}

func newRig(t *testing.T) *rig {
	t.Parallel()
	r := &rig{registry: registry.New(), said: &strings.Builder{}, source: t.TempDir(), dist: t.TempDir()}
	t.Cleanup(r.registry.Close)
	r.Publisher = Publisher{
		Registry: r.registry.URL,
		Token:    registry.Token,
		Env:      []string{"HOME=" + t.TempDir(), "AWS_EC2_METADATA_DISABLED=true"},
		Out:      r.said,
	}
	files := fstest.MapFS{
		"package.json": {Data: must(os.ReadFile("../../../headcrab/package.json"))},
		"bin/headcrab": {Data: []byte("a binary")},
	}
	if err := os.CopyFS(r.source, files); err != nil {
		t.Fatal(err)
	}
	for _, platform := range platforms {
		must(pack.PlatformPackage(r.source, platform, r.packages()))
	}
	r.plugin = must(pack.PluginPackage(r.source, platforms, r.packages()))
	r.tag = "headcrab/v" + r.plugin.Version
	return r
}

func (r *rig) packages() string { return filepath.Join(r.dist, pack.NPMFolder) }

func (r *rig) release(t *testing.T) error { return r.Release(t.Context(), r.tag, r.dist, platforms) }

func TestPlatformsGoFirstAndASecondRunFinishesTheJob(t *testing.T) {
	r := newRig(t)
	version := "@" + r.plugin.Version
	all := []string{
		"@clawcrew/headcrab-darwin-arm64" + version,
		"@clawcrew/headcrab-win32-x64" + version,
		"@clawcrew/headcrab" + version,
	}

	r.registry.Refuse("@clawcrew/headcrab-win32-x64")
	err := r.release(t)
	if err == nil || !strings.Contains(err.Error(), all[1]) || strings.Contains(err.Error(), registry.Token) {
		t.Errorf("want an error with the refused package and without the token: %v", err)
	}
	if diff := cmp.Diff(all[:1], r.registry.Published()); diff != "" {
		t.Errorf("after a platform was refused: %s", diff)
	}

	r.registry.Refuse("")
	r.said.Reset()
	if err := r.release(t); err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(all, r.registry.Published()); diff != "" {
		t.Errorf("after the second run: %s", diff)
	}
	want := "Skipped " + all[0] + ", which is published already.\nPublished " + all[1] + ".\nPublished " + all[2] + ".\n"
	if diff := cmp.Diff(want, r.said.String()); diff != "" {
		t.Error(diff)
	}
}

func TestPublishingIsSkippedUntilARegistryIsNamed(t *testing.T) {
	r := newRig(t)
	r.Registry = ""
	if err := r.release(t); err != nil || !strings.Contains(r.said.String(), "NPM_REGISTRY is not set") {
		t.Errorf("%v, and it said %q", err, r.said)
	}
}

func TestNothingIsPublishedOfAFaultyRelease(t *testing.T) {
	for want, spoil := range map[string]func(*testing.T, *rig){
		"the tag says 99.0.0": func(_ *testing.T, r *rig) { r.tag = "headcrab/v99.0.0" },
		"is not a URL":        func(_ *testing.T, r *rig) { r.Registry = "true" },
		"ENEEDAUTH":           func(_ *testing.T, r *rig) { r.Token = "" },
		// npm can attest nothing outside CI, so its refusal shows that it was asked to.
		"provenance generation": func(_ *testing.T, r *rig) { r.Provenance = true },
		"packed for other platforms": func(_ *testing.T, r *rig) {
			must(pack.PluginPackage(r.source, platforms[:1], r.packages()))
		},
		"find @clawcrew/headcrab-win32-x64": func(t *testing.T, r *rig) {
			if err := os.Remove(filepath.Join(r.packages(), r.plugin.For(platforms[1]).File())); err != nil {
				t.Fatal(err)
			}
		},
	} {
		t.Run(want, func(t *testing.T) {
			r := newRig(t)
			spoil(t, r)
			err := r.release(t)
			if err == nil || !strings.Contains(err.Error(), want) || r.registry.Published() != nil {
				t.Errorf("%v, and it published %v", err, r.registry.Published())
			}
		})
	}
}
