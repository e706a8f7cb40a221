package pack

import (
	"crypto/sha256"
	"debug/buildinfo"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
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
	forNPM := must(readFolder(filepath.Join(first, NPMFolder)))
	if again := must(
		readFolder(filepath.Join(second, NPMFolder)),
	); len(forNPM) != 2 ||
		!reflect.DeepEqual(forNPM, again) {
		t.Errorf("the packages for npm differ, or are not two: %v", slices.Sorted(maps.Keys(forNPM)))
	}

	files := strings.Fields(
		`LICENSE README.md bin/headcrab binary.js child.js command.js copies.js declaration.json index.js
		loader.js openclaw.plugin.json package.js package.json run.js setup.js tool.js`,
	)
	for _, page := range must(os.ReadDir(filepath.Dir(headcrab[0].Manual))) {
		files = append(files, "docs/"+page.Name())
	}
	slices.Sort(files)
	packed := strings.ReplaceAll(must(workspace.Output(exec.Command("tar", "-tzf", archive))), "package/", "")
	repository := filepath.Join(first, "headcrab.git")
	committed := must(
		workspace.Output(exec.Command("git", "--git-dir", repository, "ls-tree", "-r", "--name-only", "HEAD")),
	)
	if diff := cmp.Diff(files, strings.Fields(packed)); diff != "" {
		t.Errorf("the archive: %s", diff)
	}
	if diff := cmp.Diff(files, strings.Fields(committed)); diff != "" {
		t.Errorf("the repository: %s", diff)
	}
	built := must(buildinfo.ReadFile(filepath.Join(first, "headcrab", "bin", "headcrab"))).String()
	if !strings.Contains(built, "CGO_ENABLED=0") || !strings.Contains(built, "-trimpath=true") {
		t.Errorf("the binary is not static, or knows where it was built:\n%s", built)
	}
}

func TestPackageHasEveryFileThatItsJavaScriptImports(t *testing.T) {
	relativeImport := regexp.MustCompile(`from "(\.[^"]+)"`)
	for _, plugin := range must(workspace.Plugins()) {
		dir := t.TempDir()
		if err := Loader(dir); err != nil {
			t.Fatal(err)
		}
		if err := copySources(plugin, dir); err != nil {
			t.Fatal(err)
		}
		err := filepath.WalkDir(dir, func(path string, _ fs.DirEntry, err error) error {
			if err != nil || filepath.Ext(path) != ".js" {
				return err
			}
			for _, match := range relativeImport.FindAllStringSubmatch(string(must(os.ReadFile(path))), -1) {
				if !exists(filepath.Join(filepath.Dir(path), match[1])) {
					t.Errorf("%s: %s imports %s, which is not packed", plugin.Module, filepath.Base(path), match[1])
				}
			}
			return nil
		})
		if err != nil {
			t.Fatal(err)
		}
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
