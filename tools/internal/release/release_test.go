package release

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/clawcrew/clawcrew/tools/internal/pack"
	"github.com/clawcrew/clawcrew/tools/internal/workspace"
)

func TestOnlyAGoodTagOfACheckedModuleIsPacked(t *testing.T) {
	manifest, err := workspace.ReadManifest("../../../headcrab")
	if err != nil {
		t.Fatal(err)
	}
	good := "headcrab/v" + manifest.Version
	for _, c := range []struct {
		tag     string
		checked error
		want    string
	}{
		{"v1.0.0", nil, "is not <module>/vX.Y.Z"},
		{"headcrab/v1.0", nil, "is not <module>/vX.Y.Z"},
		{"core/v1.0.0", nil, "no plugin module"},
		{"headcrab/v99.0.0", nil, "the tag says 99.0.0 and the manifest of headcrab says " + manifest.Version},
		{good, errors.New("a test failed"), "a test failed"},
	} {
		out := t.TempDir()
		_, err := Build(t.Context(), c.tag, out, pack.Released, func(string) error { return c.checked })
		if written, _ := os.ReadDir(out); err == nil || !strings.Contains(err.Error(), c.want) || len(written) > 0 {
			t.Errorf("%s: %v, and wrote %v", c.tag, err, written)
		}
	}

	out := t.TempDir()
	var checked []string
	archives, err := Build(t.Context(), good, out, []pack.Platform{pack.Native}, func(module string) error {
		checked = append(checked, module)
		return nil
	})
	want := []string{
		"headcrab",
		filepath.Join(out, "headcrab-"+manifest.Version+"-"+pack.Native.OS+"-"+pack.Native.Arch+".tgz"),
	}
	if diff := cmp.Diff(want, append(checked, archives...)); err != nil || diff != "" {
		t.Error(err, diff)
	}
}
