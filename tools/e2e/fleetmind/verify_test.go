package fleetmind

import (
	"encoding/json"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/clawcrew/clawcrew/tools/e2e/suite"
)

func TestVerifyGetsTheHostsFolderAndGivesItTheExitStatus(t *testing.T) {
	g := shared.Get(t)
	repo := t.TempDir()
	prepare := exec.Command("sh", "-ec", `git init -qb main; mkdir src; echo one > src/a.txt; git add .
		git -c user.name=Owner -c user.email=owner@localhost commit -qm Start; echo Obey. > AGENTS.md`)
	prepare.Dir = repo
	prepare.Env = g.Env
	suite.Must(t, prepare.Run())

	var stdout, stderr strings.Builder
	verify := g.Command(t.Context(), "fleetmind", "verify", "--check", "test -e src/a.txt", "--json")
	verify.Dir = filepath.Join(repo, "src")
	verify.Env = append(slices.Clone(g.Env), "XDG_CACHE_HOME="+t.TempDir())
	verify.Stdout = &stdout
	verify.Stderr = &stderr
	err := verify.Run()
	if verify.ProcessState.ExitCode() != 2 {
		t.Fatalf("a change that needs a person: %v\n%s%s", err, &stdout, &stderr)
	}
	var report struct{ Reasons []string }
	suite.Must(t, json.Unmarshal([]byte(stdout.String()), &report))
	suite.Holds(t, strings.Join(report.Reasons, "\n"), "AGENTS.md")
}
