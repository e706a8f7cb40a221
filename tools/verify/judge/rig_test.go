package judge_test

import (
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/clawcrew/clawcrew/core/proof"
	"github.com/clawcrew/clawcrew/tools/verify/gitstore"
	"github.com/clawcrew/clawcrew/tools/verify/judge"
	"github.com/clawcrew/clawcrew/tools/verify/sandbox"
)

func TestMain(m *testing.M) {
	sandbox.RunIfLauncher()
	// The tests' repositories are not to depend on the git config of whoever runs them.
	for name, value := range map[string]string{
		"GIT_CONFIG_GLOBAL":   os.DevNull,
		"GIT_CONFIG_NOSYSTEM": "1",
		"GIT_AUTHOR_NAME":     "Owner",
		"GIT_AUTHOR_EMAIL":    "owner@localhost",
		"GIT_COMMITTER_NAME":  "Owner",
		"GIT_COMMITTER_EMAIL": "owner@localhost",
	} {
		if err := os.Setenv(name, value); err != nil {
			panic(err)
		}
	}
	os.Exit(m.Run())
}

// bench is a real repository with a judge.
type bench struct {
	*judge.Judge
	t testing.TB
}

// newBench commits what a script makes to the main branch of a new repository.
func newBench(t testing.TB, script string, checks ...string) *bench {
	home, checkout := t.TempDir(), t.TempDir()
	b := &bench{t: t, Judge: &judge.Judge{
		Store:    gitstore.Store{Home: home, Project: "demo", Repo: gitstore.Repository{Dir: checkout}},
		Home:     home,
		Checkout: checkout,
		Policy:   judge.Policy{Checks: checks, Timeout: 2 * time.Minute},
		Activity: &judge.Activity{},
	}}
	t.Cleanup(func() {
		b.Activity.Wait()
		must(t, sandbox.RemoveAll(home))
	})
	b.sh("git init -q -b main\n" + script + "\ngit add -A; git commit -qm Start")
	return b
}

// sh runs a script in the repository.
func (b *bench) sh(script string) string {
	b.t.Helper()
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir = b.Checkout
	out, err := cmd.CombinedOutput()
	if err != nil {
		b.t.Fatalf("%s: %v: %s", script, err, out)
	}
	return strings.TrimSpace(string(out))
}

// request commits what a script does to main on another branch, and asks for its proof.
func (b *bench) request(script string) judge.Request {
	b.t.Helper()
	b.sh("git checkout -q -B change main\n" + script + "\ngit add -A; git commit -qm Change --allow-empty")
	b.sh("git checkout -q main")
	main := gitstore.Line{Store: b.Store, Branch: "main"}
	tip, err := main.Tip(b.t.Context())
	must(b.t, err)
	commit, err := main.TipOf(b.t.Context(), "change")
	must(b.t, err)
	change := judge.Change{ID: "change", Subject: "Change", Base: tip, Commit: commit}
	return judge.Request{Change: change, Branch: "main", Tip: tip}
}

func (b *bench) prove(r judge.Request) proof.Proof {
	b.t.Helper()
	p, err := b.Prove(b.t.Context(), r)
	must(b.t, err)
	return p
}

// verdictOf puts a proof in a few words: why it failed, why it needs a person, or "pass".
func verdictOf(p proof.Proof) string {
	if !p.Passed {
		return "fail: " + p.Problem
	}
	if len(p.Flags) == 0 {
		return "pass"
	}
	var reasons []string
	for _, flag := range p.Flags {
		reasons = append(reasons, flag.Path+" "+flag.Reason)
	}
	return "ask: " + strings.Join(reasons, "; ")
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func same[T any](t testing.TB, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func holds(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("no %q in:\n%s", part, text)
		}
	}
}
