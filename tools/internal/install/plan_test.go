package install

import (
	"encoding/json"
	"fmt"
	"os/exec"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/clawcrew/clawcrew/tools/internal/workspace"
)

func TestPlanSetsOnlyWhatIsLacking(t *testing.T) {
	plugins, err := workspace.Plugins("headcrab", "fleetmind")
	if err != nil {
		t.Fatal(err)
	}
	granted := func(config string) string {
		return `{"delegate-mode-enforcer":{"hooks":{"allowConversationAccess":true},"config":` + config + `}}`
	}
	const own = `{"dmScope":"per-peer"}`
	for _, c := range []struct {
		entries, session, bindings string
		want                       []string
	}{
		{"", "", "", []string{"hooks.allowConversationAccess=true", "config.scope=[dm:* session:main]"}},
		{granted(`{}`), own, "", nil},
		{granted(`{"scope":["session:main"]}`), "", "", nil},
		{granted(`{"scope":"mistyped"}`), "", "", nil},
		{granted(`{"scope":["dm:a"]}`), `{"dmScope":"main"}`, "", []string{"config.scope=[dm:a session:main]"}},
		{granted(`{"scope":["dm:a"]}`), "", `[{"session":` + own + `}]`, nil},
		{`{"delegate-mode-enforcer":{"enabled":false}}`, own, "", []string{"enabled=true", "hooks.allowConversationAccess=true"}},
	} {
		settings, err := plan(plugins, func(path string, into any) error {
			if text := map[string]string{"plugins.entries": c.entries, "session": c.session, "bindings": c.bindings}[path]; text != "" {
				return json.Unmarshal([]byte(text), into)
			}
			return nil
		})
		var got []string
		for _, s := range settings {
			got = append(
				got,
				fmt.Sprint(strings.TrimPrefix(s.Path, "plugins.entries.delegate-mode-enforcer."), "=", s.Value),
			)
		}
		if diff := cmp.Diff(c.want, got); err != nil || diff != "" {
			t.Errorf("%+v: %v %s", c, err, diff)
		}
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
