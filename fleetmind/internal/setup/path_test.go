package setup

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	gocmp "github.com/google/go-cmp/cmp"
)

// folderWith makes a folder with one program, which passes.
func folderWith(t *testing.T, program string) string {
	dir := t.TempDir()
	must(t, os.Symlink("/usr/bin/true", filepath.Join(dir, program)))
	return dir
}

func TestASecondSetupMendsOnlyAPathInTheHostsOrder(t *testing.T) {
	repository := newRepository(t)
	node, tools := folderWith(t, "node"), folderWith(t, "cmp")
	t.Setenv("PATH", tools+":.:"+os.Getenv("PATH"))
	for stored, mended := range map[string]bool{
		node + ":/usr/bin:/bin:" + tools:         true,
		node + "/removed:/usr/bin:/bin:" + tools: true,
		tools + ":/usr/bin:/bin":                 false,
		node + ":" + tools + ":/usr/bin:/bin":    false,
	} {
		a := wholeTeam(repository)
		a.config = strings.Replace(a.config, `["false"]`, fmt.Sprintf(`["cd . && cmp"], "path": %q`, stored), 1)
		out, got, err := a.run(t)
		must(t, err)
		tried := strings.Contains(out, ", with "+tools+"/cmp\n")
		if slices.Equal(got, []string{`.projects.sums.path = "PATH"`}) != mended || tried != mended {
			t.Errorf("with %q, it wrote %q:\n%s", stored, got, out)
		}
	}
}

func TestOnlyProgramsThatAreLookedUpOnTheProjectsPathAreNamed(t *testing.T) {
	for line, want := range map[string][]string{
		"pytest -q":                             {"pytest"},
		`PYTHONPATH=src A="b c" python3 -m x`:   {"python3"},
		"(cd web && npm ci) || npm test 2>&1":   {"cd", "npm"},
		`make | grep 'a; b'`:                    {"make", "grep"},
		".venv/bin/pytest; $TOOL; bin/x":        nil,
		"PATH=/opt/bin pytest":                  nil,
		"uv sync; . .venv/bin/activate; pytest": {"uv"},
	} {
		if diff := gocmp.Diff(want, programsIn(line)); diff != "" {
			t.Errorf("%s (-want +got):\n%s", line, diff)
		}
	}
}
