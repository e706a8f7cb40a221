package doctor

import (
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/clawcrew/clawcrew/tools/bridge"
)

func TestChecksOnTheHost(t *testing.T) {
	info := bridge.Info{ID: "crew", Command: "crew"}
	const granted = `"plugins":{"entries":{"crew":{"hooks":{"allowConversationAccess":true}}}},`
	for _, c := range []struct{ version, host, fault string }{
		{TestedHost, granted + `"tools":{"profile":"full"}`, ""},
		{TestedHost + "-1", granted + `"tools":{"profile":"minimal","alsoAllow":["crew"]}`, ""},
		{TestedHost, granted + `"tools":{"allow":["Crew_*"]}`, ""},
		{"2026.8.30", granted + `"tools":{"profile":"full"}`, "outside the tested range"},
		{TestedHost, `"tools":{"profile":"full"}`, "allowConversationAccess is not granted"},
		{TestedHost, strings.Replace(granted, "true", `true,"allowPromptInjection":false`, 1) + `"tools":{}`, "allowPromptInjection"},
		{TestedHost, granted + `"tools":{}`, "cannot see crew_merge: optional"},
		{TestedHost, granted + `"tools":{"profile":"coding"}`, "cannot see crew_merge: hidden by the coding profile"},
		{TestedHost, granted + `"tools":{"profile":"coding","alsoAllow":["it's"]}`, `fix: openclaw config set tools.alsoAllow '["it'\''s","crew"]'`},
		{TestedHost, granted + `"tools":{"profile":"coding","allow":["crew"]}`, "set agents.entries.main.tools.alsoAllow"},
		{TestedHost, granted + `"tools":{"profile":"coding","allow":["crew"]},"agents":{"entries":{"main":{"tools":{"allow":["crew"]}}}}`, "set agents.entries.main.tools.profile"},
		{TestedHost, granted + `"tools":{"allow":["read"]}`, "crew_get, crew_merge: not in tools.allow"},
		{TestedHost, granted + `"agents":{"entries":{"main":{"tools":{"deny":["group:plugins"]}}}}`, "denied by agents.entries.main.tools.deny"},
		{TestedHost, granted + `"agents":{"entries":{"other":{}}}`, `reviewers names "main", which is not a configured agent`},
	} {
		setup := &bridge.Setup{HostVersion: c.version}
		if err := json.Unmarshal([]byte("{"+c.host+"}"), &setup.HostConfig); err != nil {
			t.Fatal(err)
		}
		get := bridge.ToolSpec{Name: "crew_get", Profiles: []string{"coding"}}
		merge := bridge.ToolSpec{Name: "crew_merge", Optional: true}
		findings := slices.Concat(
			Host(setup, info),
			ConversationGrant(setup, info),
			Agents(setup, "reviewers", "main"),
			Tools(setup, info, []string{"main"}, get, merge),
		)
		var out strings.Builder
		err := Flags{}.Finish(t.Context(), setup, info, &bridge.Console{Out: &out}, findings)
		faulty := c.fault != ""
		if errors.Is(err, bridge.ErrReported) != faulty || strings.Contains(out.String(), "fix: ") != faulty ||
			!strings.Contains(out.String(), c.fault) {
			t.Errorf("%s: %v, want %q:\n%s", c.host, err, c.fault, &out)
		}
	}
}

func TestJSONReport(t *testing.T) {
	var out strings.Builder
	console := &bridge.Console{Out: &out}
	err := Flags{
		JSON: true,
	}.Finish(
		t.Context(),
		&bridge.Setup{},
		bridge.Info{},
		console,
		[]Finding{Fail("c", "m", "f")},
	)
	const want = `{"findings":[{"check":"c","status":"fault","message":"m","fix":"f"}],"ok":false}`
	if got := strings.Join(strings.Fields(out.String()), ""); err == nil || got != want {
		t.Errorf("%v: %s", err, got)
	}
}

func TestNewerHostIsAFaultOnlyIfItLacksSomething(t *testing.T) {
	setup := &bridge.Setup{HostVersion: "2026.10.1", HostConfig: &bridge.HostConfig{}}
	if got := Host(setup, bridge.Info{})[0]; got.Status != Warning {
		t.Errorf("with all that we call: %+v", got)
	}
	setup.Missing = []string{"runtime.subagent.run"}
	if got := Host(setup, bridge.Info{})[0]; got.Status != Fault ||
		!strings.Contains(got.Message, "runtime.subagent.run") {
		t.Errorf("without: %+v", got)
	}
}
