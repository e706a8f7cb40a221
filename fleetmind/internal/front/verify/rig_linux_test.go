package verify_test

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/clawcrew/clawcrew/core/proof"
	"github.com/clawcrew/clawcrew/fleetmind/internal/front/plugin"
	"github.com/clawcrew/clawcrew/tools/bridge"
	"github.com/clawcrew/clawcrew/tools/verify/sandbox"
)

// asProgram is the variable that makes the test binary act as fleetmind-delegation.
const asProgram = "VERIFY_TEST_AS_PROGRAM"

func TestMain(m *testing.M) {
	sandbox.RunIfLauncher()
	if os.Getenv(asProgram) != "" {
		bridge.Main(plugin.New())
	}
	os.Exit(m.Run())
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// person has a home folder with a repository in it, and no gateway.
type person struct {
	t       testing.TB
	program string
	home    string
	// dir is where their commands run.
	dir string
	env []string
}

// newPerson commits what a script makes to the main branch of a new repository.
func newPerson(t testing.TB, script string) person {
	program, err := os.Executable()
	must(t, err)
	home := t.TempDir()
	t.Cleanup(func() { must(t, sandbox.RemoveAll(home)) })
	p := person{t: t, program: program, home: home, dir: home, env: []string{
		asProgram + "=1", "HOME=" + home, "PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1",
		"AWS_EC2_METADATA_DISABLED=true", "GORACE=atexit_sleep_ms=0",
	}}
	p.sh("git config --global user.name Owner; git config --global user.email owner@localhost; git init -qb main repo")
	p = p.in("repo")
	p.sh(script + "\ngit add -A; git commit -qm Start")
	return p
}

// in returns the person in a folder below their home.
func (p person) in(dir string) person {
	p.dir = filepath.Join(p.home, dir)
	return p
}

func (p person) command(program string, args ...string) *exec.Cmd {
	cmd := exec.Command(program, args...)
	cmd.Dir = p.dir
	cmd.Env = p.env
	return cmd
}

func (p person) sh(script string) string {
	p.t.Helper()
	out, err := p.command("sh", "-ec", script).CombinedOutput()
	if err != nil {
		p.t.Fatalf("%s: %v: %s", script, err, out)
	}
	return string(out)
}

// branch commits what a script does to a new branch off main, and goes back to main.
func (p person) branch(name, script string) {
	p.t.Helper()
	p.sh(fmt.Sprintf("git switch -qc %s main\n%s\ngit add -A; git commit -qm Change; git switch -q main", name, script))
}

// run is one run of the command.
type run struct {
	t              testing.TB
	cmd            *exec.Cmd
	stdout, stderr strings.Builder
}

func (p person) start(args ...string) *run {
	p.t.Helper()
	r := &run{t: p.t, cmd: p.command(p.program, append([]string{"verify"}, args...)...)}
	r.cmd.Stdout = &r.stdout
	r.cmd.Stderr = &r.stderr
	must(p.t, r.cmd.Start())
	return r
}

// teamWords mean nothing to someone who has no team.
var teamWords = regexp.MustCompile(`\b(tasks?|ship|gateway|workers?|project's|readPaths|writePaths|passEnv)\b`)

// ends waits for a run, and fails unless it exits with a status and has printed some words.
func (r *run) ends(status int, words ...string) *run {
	r.t.Helper()
	err := r.cmd.Wait()
	if _, exited := errors.AsType[*exec.ExitError](err); !exited {
		must(r.t, err)
	}
	printed := r.stdout.String() + r.stderr.String()
	if got := r.cmd.ProcessState.ExitCode(); got != status {
		r.t.Errorf("%q exited with %d, and not %d:\n%s", r.cmd.Args[1:], got, status, printed)
	}
	for _, word := range words {
		if !strings.Contains(printed, word) {
			r.t.Errorf("%q does not say %q:\n%s", r.cmd.Args[1:], word, printed)
		}
	}
	if word := teamWords.FindString(printed); word != "" {
		r.t.Errorf("%q speaks of %q:\n%s", r.cmd.Args[1:], word, printed)
	}
	return r
}

// document is the part of the JSON that scripts are promised.
type document struct {
	Verdict, Error string
	Reasons        []string
	Tests          counts
	Mutants        proof.Mutants
}

type counts struct{ Passed, New, FailWithout int }

func (r *run) json() (d document) {
	r.t.Helper()
	must(r.t, json.Unmarshal([]byte(r.stdout.String()), &d))
	if d.Reasons == nil || d.Mutants.Survivors == nil || strings.Contains(r.stdout.String(), ": null") {
		r.t.Errorf("a list is missing or null: %s", &r.stdout)
	}
	return d
}

// contents returns a digest of each file below a folder, with its time.
func (p person) contents(dir string) map[string]string {
	p.t.Helper()
	found := map[string]string{}
	must(p.t, filepath.WalkDir(filepath.Join(p.home, dir), func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			found[path] = ""
			return err
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		content, err := os.ReadFile(path)
		found[path] = fmt.Sprintf("%.8x %s", sha256.Sum256(content), info.ModTime())
		return err
	}))
	return found
}

// leftovers returns the copies and cells that are in the person's cache.
func (p person) leftovers() (found []string) {
	p.t.Helper()
	for _, pattern := range []string{"checks/*", "cells/*", "base"} {
		matches, err := filepath.Glob(filepath.Join(p.home, ".cache/clawcrew/verify/v1/*/*", pattern))
		must(p.t, err)
		found = append(found, matches...)
	}
	return found
}

// goModule makes a module with one function and its test.
const goModule = `
printf 'module calc\n\ngo 1.26\n' > go.mod
printf 'package calc\n\nfunc Add(a, b int) int { return a + b }\n' > add.go
cat > add_test.go <<END
package calc

import "testing"

func TestAdd(t *testing.T) {
	if Add(1, 2) != 3 {
		t.Fail()
	}
}
END`

// goChange adds a function, with a test that misses one of its branches.
const goChange = `
cat > clamp.go <<END
package calc

func Clamp(n, limit int) int {
	if n > limit {
		return limit
	}
	return n
}

func Sign(n int) int {
	if n < 0 {
		return -1
	}
	return 1
}
END
cat > clamp_test.go <<END
package calc

import "testing"

func TestClamp(t *testing.T) {
	if Clamp(5, 3) != 3 || Clamp(2, 3) != 2 {
		t.Fail()
	}
}
END`
