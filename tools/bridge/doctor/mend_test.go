package doctor

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/clawcrew/clawcrew/core/text"
	"github.com/clawcrew/clawcrew/tools/bridge"
)

var crew = bridge.Info{ID: "crew", Command: "crew"}

func TestOnlyWhatIsNotRefusedHasASetting(t *testing.T) {
	hooks := func(keys string) string {
		return `"tools":{"profile":"full"},"plugins":{"entries":{"crew":{"hooks":{` + keys + `}}}}`
	}
	const granted = `"plugins":{"entries":{"crew":{"hooks":{"allowConversationAccess":true}}}},`
	const ownTools = `,"agents":{"entries":{"main":{"tools":%s}}}`
	for host, want := range map[string][]string{
		hooks(``):                                {`plugins.entries.crew.hooks.allowConversationAccess true`},
		hooks(`"allowConversationAccess":false`): nil,
		hooks(`"allowPromptInjection":false`):    nil,

		granted + `"tools":{"allow":["read"]}`:                       {`tools.allow ["read","crew"]`},
		granted + `"tools":{"profile":"coding","alsoAllow":["tts"]}`: {`tools.alsoAllow ["tts","crew"]`},
		granted + `"tools":{"deny":["crew_*"]}`:                      nil,

		granted + `"tools":{"allow":["read"]}` + fmt.Sprintf(ownTools, `{"deny":["crew"]}`):                     nil,
		granted + `"tools":{"profile":"coding","allow":["crew"]}` + fmt.Sprintf(ownTools, `{"allow":["crew"]}`): nil,
		granted + `"agents":{"entries":{"other":{}}},"tools":{"allow":["read"]}`:                                nil,
	} {
		setup := &bridge.Setup{}
		if err := json.Unmarshal([]byte("{"+host+"}"), &setup.HostConfig); err != nil {
			t.Fatal(err)
		}
		findings := slices.Concat(
			ConversationGrant(setup, crew),
			Agents(setup, "reviewers", "main"),
			Tools(setup, crew, []string{"main"}, bridge.ToolSpec{Name: "crew_merge", Optional: true}),
		)
		var got []string
		for _, finding := range findings {
			if finding.Setting != nil {
				got = append(got, fmt.Sprintf("%s %s", finding.Setting.Path, text.JSON(finding.Setting.Value, "")))
			}
		}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("%s (-want +got):\n%s", host, diff)
		}
		if !slices.ContainsFunc(findings, func(f Finding) bool { return f.Status == Fault }) {
			t.Errorf("%s has no fault", host)
		}
	}
}

// scriptedHost stands for the host's command. It notes each use, and gives its answers in turn.
type scriptedHost struct {
	dir   string
	setup *bridge.Setup
}

// newScriptedHost takes a line of shell for each use.
func newScriptedHost(t *testing.T, answers ...string) scriptedHost {
	t.Helper()
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "answers"), []byte(strings.Join(answers, "\n")), 0o600); err != nil {
		t.Fatal(err)
	}
	const script = `cd "$0"; printf '%s\n' "$*" >> uses; eval "$(sed -n "$(grep -c . uses)p" answers)"`
	return scriptedHost{dir: dir, setup: &bridge.Setup{
		HostConfig:  &bridge.HostConfig{},
		HostCommand: bridge.HostCommand{"sh", "-c", script, dir},
		Args:        []string{"doctor", "--fix", "--workspace", "here"},
	}}
}

func (h scriptedHost) uses() []string {
	content, _ := os.ReadFile(filepath.Join(h.dir, "uses")) // There is no file before the first use.
	return slices.Collect(strings.Lines(string(content)))
}

func (h scriptedHost) finish(t *testing.T, flags Flags, findings ...Finding) (string, error) {
	t.Helper()
	var out strings.Builder
	err := flags.Finish(t.Context(), h.setup, crew, &bridge.Console{Out: &out, Err: &strings.Builder{}}, findings)
	return out.String(), err
}

func reports(findings ...Finding) string {
	return "printf %s " + text.ShellWord(string(text.JSON(Report{Findings: findings}, "")))
}

func lacks(what, path string, value any) Finding {
	return Fail("list", "it lacks "+what, "add "+what).MendedBy(Setting{Path: path, Value: value})
}

func TestFixAddsToOneListInTurnAndReportsWhatRemains(t *testing.T) {
	refused := Fail("grant", "it is refused", "grant it")
	host := newScriptedHost(t,
		"true", reports(lacks("b", "list", []string{"a", "b"}), refused),
		"true", reports(Pass("list", "whole"), refused)+"; exit 1",
	)
	out, err := host.finish(t, Flags{Fix: true},
		lacks("a", "list", []string{"a"}), lacks("b", "list", []string{"b"}), lacks("c", "other", true), refused)

	wantUses := []string{
		`config set --batch-json [{"path":"list","value":["a"]},{"path":"other","value":true}]` + "\n",
		"crew doctor --workspace here --json\n",
		`config set --batch-json [{"path":"list","value":["a","b"]}]` + "\n",
		"crew doctor --workspace here --json\n",
	}
	if diff := cmp.Diff(wantUses, host.uses()); diff != "" {
		t.Errorf("the host's commands (-want +got):\n%s", diff)
	}
	const want = `SET     list: list = ["a"]
SET     list: other = true
SET     list: list = ["a","b"]
OK      list: whole
FAULT   grant: it is refused
        fix: grant it
`
	if diff := cmp.Diff(want, out); diff != "" || !errors.Is(err, bridge.ErrReported) {
		t.Errorf("%v (-want +got):\n%s", err, diff)
	}
}

func TestWithNothingToFixTheHostIsNotRun(t *testing.T) {
	host := newScriptedHost(t)
	for flags, want := range map[Flags]string{
		{Fix: true}:             "Nothing was changed.\nOK      list: whole\n",
		{Fix: true, JSON: true}: `"changes": []`,
	} {
		if out, err := host.finish(t, flags, Pass("list", "whole")); err != nil || !strings.Contains(out, want) {
			t.Errorf("%+v: %v, want %q:\n%s", flags, err, want, out)
		}
	}
	out, _ := host.finish(t, Flags{}, lacks("a", "list", true))
	if !strings.Contains(out, "`openclaw crew doctor --fix` mends this") || host.uses() != nil {
		t.Errorf("without --fix, it ran %q and printed:\n%s", host.uses(), out)
	}
}

func TestFixThatGoesWrongIsAFaultInTheReport(t *testing.T) {
	fault := lacks("a", "list", true)
	for _, c := range []struct {
		name, want string
		answers    []string
		changes    int
	}{
		{"the host refuses", "did not write the changes (exit status 1):\nread-only", []string{"echo read-only; exit 1"}, 0},
		{"the second look fails", "could not be checked: doctor gave no report (exit status 2): broken", []string{"true", "echo broken >&2; exit 2"}, 1},
		{"the setting does not help", fault.Message, []string{"true", reports(fault), "exit 1"}, 1},
	} {
		out, err := newScriptedHost(t, c.answers...).finish(t, Flags{Fix: true, JSON: true}, fault)
		var report Report
		if json.Unmarshal([]byte(out), &report) != nil || !errors.Is(err, bridge.ErrReported) {
			t.Fatalf("%s: %v:\n%s", c.name, err, out)
		}
		last := report.Findings[len(report.Findings)-1]
		if report.OK || len(report.Changes) != c.changes || !strings.Contains(last.Message, c.want) {
			t.Errorf("%s: want %d changes and %q:\n%s", c.name, c.changes, c.want, out)
		}
	}
}
