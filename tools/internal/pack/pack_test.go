package pack

import (
	"crypto/sha256"
	"debug/buildinfo"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/clawcrew/clawcrew/tools/internal/workspace"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestPackingIsCompleteAndReproducible(t *testing.T) {
	headcrab := must(workspace.Plugins("headcrab"))
	first, second := t.TempDir(), t.TempDir()
	archive := must(Dist(t.Context(), headcrab, []Platform{Native}, first))[0]
	for range 2 { // The second time over its own output.
		must(Dist(t.Context(), headcrab, []Platform{Native}, second))
	}
	want := fmt.Sprintf("%x  %s\n", sha256.Sum256(must(os.ReadFile(archive))), filepath.Base(archive))
	if got := string(must(os.ReadFile(filepath.Join(second, Checksums)))); got != want {
		t.Errorf("another folder's checksums are %q, want %q", got, want)
	}

	files := strings.Fields(
		"LICENSE README.md bin/headcrab child.js declaration.json docs/headcrab.md index.js loader.js openclaw.plugin.json package.js package.json run.js",
	)
	packed := strings.ReplaceAll(must(workspace.Output(exec.Command("tar", "-tzf", archive))), "package/", "")
	committed := must(
		workspace.Output(
			exec.Command(
				"git",
				"--git-dir",
				filepath.Join(first, "headcrab.git"),
				"ls-tree",
				"-r",
				"--name-only",
				"HEAD",
			),
		),
	)
	if diff := cmp.Diff(
		[][]string{files, files},
		[][]string{strings.Fields(packed), strings.Fields(committed)},
	); diff != "" {
		t.Error(diff)
	}
	built := must(buildinfo.ReadFile(filepath.Join(first, "headcrab", "bin", "headcrab"))).String()
	if !strings.Contains(built, "CGO_ENABLED=0") || !strings.Contains(built, "-trimpath=true") {
		t.Errorf("the binary is not static, or knows where it was built:\n%s", built)
	}
}

func TestFolderThatIsNotAPackageIsNeverReplaced(t *testing.T) {
	out := t.TempDir()
	if err := os.Mkdir(filepath.Join(out, "headcrab"), 0o755); err != nil {
		t.Fatal(err)
	}
	if _, err := Dist(t.Context(), must(workspace.Plugins("headcrab")), []Platform{Native}, out); err == nil {
		t.Error("packed over it")
	}
}

func TestPlatformNames(t *testing.T) {
	got := must(ParsePlatforms([]string{"darwin/arm64", "windows-amd64"}))
	if diff := cmp.Diff([]Platform{{"darwin", "arm64"}, {"windows", "amd64"}}, got); diff != "" {
		t.Error(diff)
	}
	if _, err := ParsePlatforms([]string{"windows/arm64"}); err == nil {
		t.Error("a platform that is not released was accepted")
	}
}
