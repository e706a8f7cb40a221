package plugin

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/clawcrew/clawcrew/tools/bridge/doctor"
)

func TestFixWidensAWrittenScopeOnlyIfItCanMatchNothing(t *testing.T) {
	const perPeer = `"session":{"dmScope":"per-peer"}`
	const someArePerPeer = `"bindings":[{"agentId":"main",` + perPeer + `}]`
	for _, c := range []struct{ config, host, want string }{
		{`{}`, ``, "scope = [dm:* session:main]"},
		{`{}`, someArePerPeer, "scope = [dm:* session:main]"},
		{`{}`, perPeer, ""},
		{`{}`, `"session":{"scope":"global"}`, ""},
		{`{"scope":["dm:canary"]}`, ``, "scope[1] = session:main"},
		{`{"scope":["dm:canary"]}`, someArePerPeer, ""},
		{`{"scope":["session:main"]}`, perPeer, ""},
		{`{"scope":["session:dashboard","dm:*"]}`, ``, ""},
		{`{"scope":"mistyped"}`, ``, ""},
	} {
		t.Setenv("CLAWCREW_SETUP", `{"config":`+c.config+`,"hostConfig":{`+c.host+`}}`)
		out, _ := run(t, "doctor", "--json")
		var report doctor.Report
		if err := json.Unmarshal([]byte(out), &report); err != nil || strings.Contains(out, "canary") {
			t.Fatalf("%v, or an id:\n%s", err, out)
		}
		got := ""
		for _, finding := range report.Findings {
			if finding.Check == "scope" && finding.Setting != nil {
				got = fmt.Sprint(strings.TrimPrefix(finding.Setting.Path, configPath+"."), " = ", finding.Setting.Value)
			}
		}
		if diff := cmp.Diff(c.want, got); diff != "" {
			t.Errorf("%+v (-want +got):\n%s", c, diff)
		}
	}
}
