//go:build !windows

package judge_test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/clawcrew/clawcrew/core/proof"
	"github.com/clawcrew/clawcrew/tools/verify/gitstore"
	"github.com/clawcrew/clawcrew/tools/verify/judge"
)

// run runs a line in a folder, within a time limit.
func run(t *testing.T, folder string, limit time.Duration, line string) proof.CommandRun {
	t.Helper()
	ran, err := openShell(t, folder, judge.Policy{Timeout: limit}).Run(t.Context(), line)
	if err != nil {
		t.Fatal(err)
	}
	return ran
}

func openShell(t testing.TB, folder string, policy judge.Policy) *judge.Shell {
	t.Helper()
	home := t.TempDir()
	j := judge.Judge{Store: gitstore.Store{Home: home}, Home: home, Policy: policy}
	shell, err := j.OpenShell(t.Context(), judge.ChecksCache, folder)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(shell.Close)
	return shell
}

func TestCommandSeesNoSecretOfTheGateway(t *testing.T) {
	t.Setenv("OPENAI_API_KEY", "synthetic")
	t.Setenv("CLAWCREW_SETUP", "synthetic")
	if c := run(t, t.TempDir(), time.Minute, `! env | grep synthetic && test -n "$PATH" -a "$CI" = true`); c.Exit != 0 {
		t.Errorf("%+v", c)
	}
}

func TestNothingThatACommandStartsOutlivesIt(t *testing.T) {
	for ending, exit := range map[string]int{"sleep 600": -1, "true": 0, "exit 3": 3} {
		folder := t.TempDir()
		if err := syscall.Mkfifo(filepath.Join(folder, "alive"), 0o600); err != nil {
			t.Fatal(err)
		}
		// The read ends when the last process that has the pipe is gone.
		gone := make(chan error)
		go func() {
			_, err := os.ReadFile(filepath.Join(folder, "alive"))
			gone <- err
		}()
		c := run(
			t,
			folder,
			map[bool]time.Duration{true: 2 * time.Second, false: time.Minute}[exit < 0],
			"exec 4> alive; (trap '' TERM; sleep 600) & "+ending,
		)
		if err := <-gone; err != nil || c.Exit != exit || exit < 0 && !strings.Contains(c.Output, "time limit of 2s") {
			t.Errorf("%+v: %v", c, err)
		}
	}
}

func TestOutputIsBoundedToItsEnd(t *testing.T) {
	const line = `head -c 20000000 /dev/zero | tr '\0' x; printf '\n\033[31mthe cause\033[0m\377'; exit 2`
	c := run(t, t.TempDir(), time.Minute, line)
	if c.Exit != 2 || len(c.Output) > 4100 || !strings.HasSuffix(c.Output, "\nthe cause") {
		t.Errorf("status %d, and %d bytes that end in %q", c.Exit, len(c.Output), c.Output[len(c.Output)-20:])
	}
}

func TestMissingProgramIsFoundWithoutRunningAnything(t *testing.T) {
	marker := filepath.Join(t.TempDir(), "ran")
	for line, want := range map[string]string{
		"no-such-tool test": "no-such-tool", "CI=1 no-such-tool": "no-such-tool", "/no/such tool": "/no/such",
		"touch " + marker: "", "./scripts/test": "", "cd web && npm test": "", "$(touch " + marker + ")": "",
	} {
		if got := new(judge.Access).MissingProgram(t.Context(), line); got != want {
			t.Errorf("%s: got %q, want %q", line, got, want)
		}
	}
	if _, err := os.Stat(marker); !errors.Is(err, os.ErrNotExist) {
		t.Error("a command was run")
	}
}
