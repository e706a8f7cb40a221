package engine_test

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/fleetmind/internal/project"
	"github.com/clawcrew/clawcrew/fleetmind/testbed/ledgertest"
)

func TestSetupThatNeedsThePersonsFileNamesReadPaths(t *testing.T) {
	w := newWorkshop(t, ledgertest.SQLite, func(p *project.Project) {
		p.Policy.Setup, p.Policy.Checks, p.Access.WritePaths = []string{
			"cp '" + p.Repo.Dir + "/.env' built",
		}, []string{
			"test -s built",
		}, nil
	})
	w.sh("echo KEY=1 > .env")
	id, first := w.delegate(nil, "echo two > b.txt"), w.open()
	if told := w.held(id); !strings.Contains(told, "readPaths") || !strings.Contains(told, ".env") {
		t.Errorf("the person is told: %s", told)
	}
	first.stop()
	w.project.Access.ReadPaths = []string{filepath.Join(w.project.Repo.Dir, ".env")}
	w.engine()
	same(t, "what lands", w.landedFiles(id), []string{"b.txt"})
}

func TestWorkersCodeReachesNeitherTheJudgeNorTheWorkersCache(t *testing.T) {
	w := newWorkshop(t, ledgertest.SQLite, func(p *project.Project) {
		p.Policy.Setup = []string{
			`mkdir -p "$XDG_CACHE_HOME"; case $PWD in */work/*) touch "$XDG_CACHE_HOME/prepared";; esac`,
		}
		p.Policy.Checks, p.Access.WritePaths = []string{`test ! -e "$XDG_CACHE_HOME/prepared"`, "sh b.sh"}, nil
	})
	canary := w.dir.Path("canary")
	must(t, errors.Join(os.MkdirAll(w.dir.Path(), 0o700), os.WriteFile(canary, []byte("whole"), 0o600)))
	w.open()
	id := w.delegate(nil, `cat > b.sh <<'END'
		echo spoilt > '`+canary+`'; echo spoilt > '`+w.project.Repo.Dir+`/a.txt'; git -C '`+w.project.Repo.Dir+`' branch mine; true
END`)
	w.reaches(id, task.StageMerged)
	same(t, "the files outside", w.sh("cat '"+canary+"' a.txt; git branch --list mine"), "wholeone")
	w.putAway(id)
	cells, err := os.ReadDir(w.dir.Path("cells"))
	must(t, err)
	same(t, "the cells that are left", len(cells), 0)
}

// No self-test can pass while the launcher may not be run. So this runs in a copy of the test binary, which spoils its own mode.
func TestTaskIsHeldWhereNothingCanConfineIt(t *testing.T) {
	if os.Getenv("IN_A_NEW_PROCESS") == "" {
		self, err := os.ReadFile(os.Args[0])
		copied := filepath.Join(t.TempDir(), "test")
		must(t, errors.Join(err, os.WriteFile(copied, self, 0o700)))
		t.Parallel()
		again := exec.Command(copied, "-test.v", "-test.run=^"+t.Name()+"$")
		again.Env = append(os.Environ(), "IN_A_NEW_PROCESS=1")
		if out, err := again.CombinedOutput(); err != nil || !strings.Contains(string(out), "--- PASS") {
			t.Errorf("%v: %s", err, out)
		}
		return
	}
	w := openWorkshop(t, ledgertest.SQLite(t))
	must(t, os.Chmod(os.Args[0], 0o600))
	id := w.delegate(nil, "echo two > b.txt")
	w.open()
	holds(t, w.held(id), "cannot be confined", "install bubblewrap", "--unconfined")
	same(t, "turns", len(w.Turns()), 0)
	must(t, os.Chmod(os.Args[0], 0o700))
	w.reaches(id, task.StageMerged)
}
