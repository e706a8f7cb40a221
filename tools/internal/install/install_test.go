package install

import (
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/clawcrew/clawcrew/tools/internal/workspace"
)

func TestOnlyAPluginThatIsTurnedOffIsTurnedOn(t *testing.T) {
	plugins, err := workspace.Plugins()
	if err != nil {
		t.Fatal(err)
	}
	const entries = `{"delegate-mode-enforcer": {"enabled": true}, "spawn-agent": {"enabled": false}, "other": {"enabled": false}}`
	var out strings.Builder
	installer := Installer{
		OpenClaw: func(...string) *exec.Cmd { return exec.Command("echo", entries) },
		In:       strings.NewReader("n\n"),
		Out:      &out,
	}
	err = installer.Run(t.Context(), plugins)
	listed := regexp.MustCompile(`\S+\.enabled`).FindAllString(out.String(), -1)
	if diff := cmp.Diff([]string{"plugins.entries.spawn-agent.enabled"}, listed); err == nil || diff != "" {
		t.Errorf("after a no it gave %v, and listed (-want +got):\n%s", err, diff)
	}
}

func TestOnlyAYesIsAYes(t *testing.T) {
	for answer, want := range map[string]bool{"y\n": true, " Yes\r\n": true, "": false, "\n": false, "no\n": false, "yellow\n": false} {
		if got := (Installer{In: strings.NewReader(answer), Out: &strings.Builder{}}).agreed(nil, nil); got != want {
			t.Errorf("%q: %v", answer, got)
		}
	}
}

func TestMissingHostIsNamed(t *testing.T) {
	installer := Installer{
		OpenClaw: func(...string) *exec.Cmd { return exec.Command("no-such-openclaw") },
		Out:      &strings.Builder{},
	}
	if err := installer.Run(t.Context(), nil); err == nil || !strings.Contains(err.Error(), "install OpenClaw first") {
		t.Error(err)
	}
}
